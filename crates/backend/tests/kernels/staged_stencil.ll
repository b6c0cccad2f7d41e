; A group stages a tile of 18 by 34 with its halo. Most of the staging loop's guards are true for every local ID.

@tile = internal addrspace(3) global [612 x i32] undef, align 4

declare i32 @gridlift.group.id(i32)
declare i32 @gridlift.local.id(i32)
declare void @gridlift.barrier() convergent

define void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out) "gridlift-kernel"="128" {
entry:
  %group = call i32 @gridlift.group.id(i32 0)
  %local = call i32 @gridlift.local.id(i32 0)
  br label %stage
stage:
  %round = phi i32 [ 0, %entry ], [ %round.next, %staged ]
  %start = mul i32 %round, 128
  %cell = add i32 %start, %local
  %inside = icmp ult i32 %cell, 612
  br i1 %inside, label %copy, label %staged
copy:
  %row = udiv i32 %cell, 34
  %column = urem i32 %cell, 34
  %from = getelementptr [20 x [64 x i32]], ptr addrspace(1) %in, i32 %group, i32 %row, i32 %column
  %word = load i32, ptr addrspace(1) %from
  %slot = getelementptr i32, ptr addrspace(3) @tile, i32 %cell
  store i32 %word, ptr addrspace(3) %slot
  br label %staged
staged:
  %round.next = add i32 %round, 1
  %more = icmp ult i32 %round.next, 5
  br i1 %more, label %stage, label %compute, !llvm.loop !0
compute:
  call void @gridlift.barrier()
  %x = urem i32 %local, 32
  %y = udiv i32 %local, 32
  %corner = getelementptr [4 x [34 x i32]], ptr addrspace(3) @tile, i32 %y, i32 0, i32 %x
  %opposite = getelementptr [34 x i32], ptr addrspace(3) %corner, i32 5, i32 2
  %first = load i32, ptr addrspace(3) %corner
  %second = load i32, ptr addrspace(3) %opposite
  %difference = sub i32 %first, %second
  %to = getelementptr [4 x [32 x i32]], ptr addrspace(1) %out, i32 %group, i32 %y, i32 %x
  store i32 %difference, ptr addrspace(1) %to
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.full"}
