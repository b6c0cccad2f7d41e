; RUN NV: --passes=ids --triple=nvptx64-nvidia-cuda
; RUN AMD: --passes=ids --triple=amdgcn-amd-amdhsa
; RUN SPIR: --passes=ids --triple=spirv64-unknown-unknown
; Each register in use is read once, at entry. The group's size and its y ID are constants.

; NV: define ptx_kernel void @kernel
; NV-NEXT: entry:
; NV-NEXT: [[X:%.*]] = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
; NV-NEXT: [[G:%.*]] = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
; NV-NOT: sreg
; NV: call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
; NV-NEXT: call void @use(i32 [[X]], i32 [[G]], i32 128, i32 0)
; NV-NOT: @gridlift
; NV: "nvvm.reqntid"="128,1,1"

; AMD: define amdgpu_kernel void @kernel{{.*}} !reqd_work_group_size
; AMD-NEXT: entry:
; AMD-NEXT: [[X:%.*]] = call i32 @llvm.amdgcn.workitem.id.x()
; AMD-NEXT: [[G:%.*]] = call i32 @llvm.amdgcn.workgroup.id.y()
; AMD: fence syncscope("workgroup") release
; AMD-NEXT: call void @llvm.amdgcn.s.barrier()
; AMD-NEXT: fence syncscope("workgroup") acquire
; AMD-NEXT: call void @use(i32 [[X]], i32 [[G]], i32 128, i32 0)
; AMD: "amdgpu-flat-work-group-size"="128,128"

; SPIR: define spir_kernel void @kernel{{.*}} !reqd_work_group_size
; SPIR-NEXT: entry:
; SPIR-NEXT: call spir_func i64 @_Z12get_local_idj(i32 0)
; SPIR: call spir_func i64 @_Z12get_group_idj(i32 1)
; SPIR-NEXT: br label
; SPIR-NOT: get_local_id
; SPIR: call spir_func void @_Z7barrierj(i32 3)

declare i32 @gridlift.local.id(i32)
declare i32 @gridlift.group.id(i32)
declare i32 @gridlift.local.size(i32)
declare void @gridlift.barrier()
declare void @use(i32, i32, i32, i32)

define void @kernel() "gridlift-kernel"="128" {
entry:
  %first = call i32 @gridlift.local.id(i32 0)
  br label %later
later:
  %x = call i32 @gridlift.local.id(i32 0)
  %group = call i32 @gridlift.group.id(i32 1)
  %size = call i32 @gridlift.local.size(i32 0)
  %y = call i32 @gridlift.local.id(i32 1)
  call void @gridlift.barrier()
  call void @use(i32 %x, i32 %group, i32 %size, i32 %y)
  ret void
}
