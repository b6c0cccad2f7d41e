; RUN CHECK: --passes=walk-order --triple=nvptx64-nvidia-cuda
; The addresses ask for another order, but a matrix instruction needs each thread in its own lane.

; CHECK-LABEL: @columns(
; CHECK-NOT: urem
; CHECK: ret void

declare i32 @gridlift.local.id(i32)

define void @columns(ptr addrspace(1) %a, i32 %n) "gridlift-kernel"="256" {
  %id = call i32 @gridlift.local.id(i32 0)
  %x = and i32 %id, 15
  %y = lshr i32 %id, 4
  %row = mul i32 %x, %n
  %index = add i32 %row, %y
  %cell = getelementptr double, ptr addrspace(1) %a, i32 %index
  %term = load double, ptr addrspace(1) %cell
  %sums = call { double, double } @llvm.nvvm.mma.m8n8k4.row.col.f64(double %term, double %term, double 0.0, double 0.0)
  %sum = extractvalue { double, double } %sums, 0
  store double %sum, ptr addrspace(1) %cell
  ret void
}
