; RUN CHECK: --passes=implicit-inputs<chip=gfx90a>
; Every launch that reaches the helper has one thread in z, but not in y.
target triple = "amdgcn-amd-amdhsa"

; CHECK: define internal i32 @helper() [[NEEDS:#[0-9]+]]
; CHECK-NEXT: %y = call i32 @llvm.amdgcn.workitem.id.y()
; CHECK-NEXT: add i32 %y, 0
; CHECK: [[NEEDS]] = { {{.*}} "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-z" }
define internal i32 @helper() {
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %sum = add i32 %y, %z
  ret i32 %sum
}

define amdgpu_kernel void @line() !reqd_work_group_size !{i32 64, i32 1, i32 1} {
  call i32 @helper()
  ret void
}

define amdgpu_kernel void @square() !reqd_work_group_size !{i32 8, i32 8, i32 1} {
  call i32 @helper()
  ret void
}
