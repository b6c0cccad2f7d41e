; RUN NV: --passes=ids --triple=nvptx64-nvidia-cuda
; RUN AMD: --passes=ids --triple=amdgcn-amd-amdhsa
; OpenCL's names on foreign IR.

declare i64 @_Z13get_global_idj(i32)
declare i64 @_Z14get_num_groupsj(i32)
declare i64 @_Z12get_local_idj(i32)
declare i32 @_Z16get_sub_group_idv()

; NV-LABEL: @global(
; NV-DAG: ctaid.z()
; NV-DAG: sreg.ntid.z()
; NV-DAG: sreg.tid.z()
; NV: mul i64
; NV-NEXT: [[ID:%.*]] = add i64
; NV-NEXT: ret i64 [[ID]]
; AMD-LABEL: @global(
; AMD: workgroup.id.z()
; AMD: getelementptr inbounds i8, ptr addrspace(4) {{.*}}, i64 8
; AMD-NEXT: load i16
; AMD: workitem.id.z()
; AMD: implicitarg.ptr()
; AMD-NEXT: i64 56
define i64 @global() {
  %id = call i64 @_Z13get_global_idj(i32 2)
  ret i64 %id
}

; NV-LABEL: @fourth_dimension(
; NV-NEXT: ret i64 1
define i64 @fourth_dimension() {
  %count = call i64 @_Z14get_num_groupsj(i32 3)
  ret i64 %count
}

; NV-LABEL: @any_dimension(
; NV: sreg.tid.x()
; NV: select i1 {{.*}}, i64 0
; NV: sreg.tid.z()
; NV: icmp eq i32 %axis, 2
define i64 @any_dimension(i32 %axis) {
  %id = call i64 @_Z12get_local_idj(i32 %axis)
  ret i64 %id
}

; NV-LABEL: @not_understood(
; NV-NEXT: call i32 @_Z16get_sub_group_idv()
define i32 @not_understood() {
  %id = call i32 @_Z16get_sub_group_idv()
  ret i32 %id
}
