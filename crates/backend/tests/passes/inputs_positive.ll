; RUN CHECK: --passes=implicit-inputs<positive;chip=fiji>
target triple = "amdgcn-amd-amdhsa"

; The hardware gives a kernel its x IDs, but a callable function must ask.
; CHECK: @kernel() [[KERNEL:#[0-9]+]]
; CHECK: @reads_x() [[X:#[0-9]+]]
; CHECK: @caller() [[CALLER:#[0-9]+]]
; CHECK: @even() [[CYCLE:#[0-9]+]]
; CHECK: @odd(ptr addrspace(3) %p) [[CYCLE]]
; CHECK: @indirect(ptr %f) [[ALL:#[0-9]+]]
; CHECK-DAG: [[KERNEL]] = { "amdgpu-work-item-id-y" }
; CHECK-DAG: [[X]] = { "amdgpu-work-group-id-x" "amdgpu-work-item-id-x" }
; CHECK-DAG: [[CALLER]] = { "amdgpu-flat-scratch" "amdgpu-work-group-id-x" "amdgpu-work-item-id-x" }
; CHECK-DAG: [[CYCLE]] = { "amdgpu-dispatch-id" "amdgpu-queue-ptr" }
; CHECK-DAG: [[ALL]] = { "amdgpu-dispatch-id" "amdgpu-dispatch-ptr" "amdgpu-implicitarg-ptr" {{.*}} "amdgpu-work-item-id-z" }

define amdgpu_kernel void @kernel() {
  call i32 @llvm.amdgcn.workitem.id.x()
  call i32 @llvm.amdgcn.workitem.id.y()
  ret void
}

define void @reads_x() {
  call i32 @llvm.amdgcn.workitem.id.x()
  call i32 @llvm.amdgcn.workgroup.id.x()
  ret void
}

define amdgpu_kernel void @caller() {
  call void @reads_x()
  ret void
}

define void @even() {
  call void @odd(ptr addrspace(3) null)
  call i64 @llvm.amdgcn.dispatch.id()
  ret void
}

define void @odd(ptr addrspace(3) %p) {
  call void @even()
  %flat = addrspacecast ptr addrspace(3) %p to ptr
  ret void
}

define void @indirect(ptr %f) {
  call void %f()
  ret void
}
