; RUN CHECK: --passes=walk-order
; RUN CHECK: --passes=ids,walk-order --triple=nvptx64-nvidia-cuda
; RUN CHECK: --passes=walk-order<lanes=32>,ids --triple=amdgcn-amd-amdhsa
; In a transpose, columns of four doubles fill whole sectors on one side, and rows do on the other.

; CHECK: rows: layout=X order=XYZ
; CHECK-NEXT: columns: layout=X order=YXZ
; CHECK-NEXT: transpose: layout=TileY order=YXZ
; CHECK-LABEL: @rows(
; CHECK-NOT: urem
; CHECK-LABEL: @columns(
; CHECK: urem i32 {{.*}}, 16

declare i32 @gridlift.local.id(i32)

define void @rows(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %n) "gridlift-kernel"="256" {
  %id = call i32 @gridlift.local.id(i32 0)
  %x = and i32 %id, 15
  %y = lshr i32 %id, 4
  %from.row = mul i32 %y, %n
  %from.index = add i32 %from.row, %x
  %from = getelementptr double, ptr addrspace(1) %a, i32 %from.index
  %value = load double, ptr addrspace(1) %from
  %to.row = mul i32 %y, %n
  %to.index = add i32 %to.row, %x
  %to = getelementptr double, ptr addrspace(1) %b, i32 %to.index
  store double %value, ptr addrspace(1) %to
  ret void
}

define void @columns(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %n) "gridlift-kernel"="256" {
  %id = call i32 @gridlift.local.id(i32 0)
  %x = and i32 %id, 15
  %y = lshr i32 %id, 4
  %from.row = mul i32 %x, %n
  %from.index = add i32 %from.row, %y
  %from = getelementptr double, ptr addrspace(1) %a, i32 %from.index
  %value = load double, ptr addrspace(1) %from
  %to.row = mul i32 %x, %n
  %to.index = add i32 %to.row, %y
  %to = getelementptr double, ptr addrspace(1) %b, i32 %to.index
  store double %value, ptr addrspace(1) %to
  ret void
}

define void @transpose(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %n) "gridlift-kernel"="256" {
  %id = call i32 @gridlift.local.id(i32 0)
  %x = and i32 %id, 15
  %y = lshr i32 %id, 4
  %from.row = mul i32 %y, %n
  %from.index = add i32 %from.row, %x
  %from = getelementptr double, ptr addrspace(1) %a, i32 %from.index
  %value = load double, ptr addrspace(1) %from
  %to.row = mul i32 %x, %n
  %to.index = add i32 %to.row, %y
  %to = getelementptr double, ptr addrspace(1) %b, i32 %to.index
  store double %value, ptr addrspace(1) %to
  ret void
}
