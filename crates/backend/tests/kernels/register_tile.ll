; A tile of sums that unrolling turns into registers, inside a loop with barriers. Nothing here may be fused.

@panel = internal addrspace(3) global [128 x float] undef, align 16

declare i32 @gridlift.group.id(i32)
declare i32 @gridlift.local.id(i32)
declare void @gridlift.barrier() convergent

define void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out) "gridlift-kernel"="128" {
entry:
  %sums = alloca [8 x float], align 16
  store <8 x float> zeroinitializer, ptr %sums, align 16
  %group = call i32 @gridlift.group.id(i32 0)
  %local = call i32 @gridlift.local.id(i32 0)
  %mine = getelementptr float, ptr addrspace(3) @panel, i32 %local
  br label %stage
stage:
  %k = phi i32 [ 0, %entry ], [ %k.next, %staged ]
  %row = add i32 %k, %group
  %from = getelementptr [128 x i32], ptr addrspace(1) %in, i32 %row, i32 %local
  %word = load i32, ptr addrspace(1) %from
  %real = sitofp i32 %word to float
  %root.of = call float @llvm.fabs.f32(float %real)
  %root = call float @llvm.sqrt.f32(float %root.of)
  %value = fdiv float %real, %root
  store float %value, ptr addrspace(3) %mine
  call void @gridlift.barrier()
  br label %tile
tile:
  %j = phi i32 [ 0, %stage ], [ %j.next, %tile ]
  %factor.at = getelementptr float, ptr addrspace(3) @panel, i32 %j
  %factor = load float, ptr addrspace(3) %factor.at
  %sum.at = getelementptr float, ptr %sums, i32 %j
  %sum = load float, ptr %sum.at
  %product = fmul float %factor, %value
  %new = fadd float %sum, %product
  store float %new, ptr %sum.at
  %j.next = add i32 %j, 1
  %more.j = icmp ult i32 %j.next, 8
  br i1 %more.j, label %tile, label %staged, !llvm.loop !0
staged:
  call void @gridlift.barrier()
  %k.next = add i32 %k, 1
  %more.k = icmp ult i32 %k, %group
  br i1 %more.k, label %stage, label %done
done:
  %all = load <8 x float>, ptr %sums, align 16
  %to = getelementptr [128 x <8 x float>], ptr addrspace(1) %out, i32 %group, i32 %local
  store <8 x float> %all, ptr addrspace(1) %to, align 16
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.full"}
