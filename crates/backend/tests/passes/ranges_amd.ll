; RUN CHECK: --passes=ranges
target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: @exact(
; CHECK-NEXT: call range(i32 0, 4) i32 @llvm.amdgcn.workitem.id.y()
; CHECK-NEXT: call i32 @llvm.amdgcn.workgroup.id.x()
; CHECK: load i16, {{.*}} !range [[SIZE:![0-9]+]]
define amdgpu_kernel void @exact() !reqd_work_group_size !0 {
  call i32 @llvm.amdgcn.workitem.id.y()
  call i32 @llvm.amdgcn.workgroup.id.x()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %at = getelementptr i8, ptr addrspace(4) %packet, i64 4
  %size = load i16, ptr addrspace(4) %at
  ret void
}

; CHECK-LABEL: @flat(
; CHECK-NEXT: call range(i32 0, 256) i32 @llvm.amdgcn.workitem.id.z()
; CHECK-NEXT: call range(i32 0, 7) i32 @llvm.amdgcn.workgroup.id.y()
define amdgpu_kernel void @flat() "amdgpu-flat-work-group-size"="1,256" "amdgpu-max-num-workgroups"="9,7,1" {
  call i32 @llvm.amdgcn.workitem.id.z()
  call i32 @llvm.amdgcn.workgroup.id.y()
  ret void
}

; CHECK: [[SIZE]] = !{i16 16, i16 17}
!0 = !{i32 16, i32 4, i32 1}
