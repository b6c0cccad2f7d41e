; RUN CHECK: --passes=walk-order
target triple = "spir64-unknown-unknown"

; CHECK: free: layout=TileY order=YXZ hardware-ids=on
; CHECK-NEXT: stated: layout=X order=YXZ hardware-ids=on
; CHECK-NEXT: odd: layout=X order=XYZ hardware-ids=off
; CHECK-NOT: unsized: layout

define spir_kernel void @free() !reqd_work_group_size !{i32 16, i32 8, i32 1} {
  ret void
}

define spir_kernel void @stated() !reqd_work_group_size !{i32 16, i32 8, i32 1} !intel_reqd_workgroup_walk_order !{i32 1, i32 0} {
  ret void
}

define spir_kernel void @odd() !reqd_work_group_size !{i32 6, i32 8, i32 1} !intel_reqd_workgroup_walk_order !{i32 0, i32 1, i32 2} {
  ret void
}

define spir_kernel void @unsized() {
  ret void
}
