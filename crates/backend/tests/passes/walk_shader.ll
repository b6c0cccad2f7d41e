; RUN CHECK: --passes=walk-order
; A shader in IGC's own form: typed pointers, no triple, and a local ID that comes as a float from a helper.

; CHECK: {{^}}main: layout=TileY order=YXZ hardware-ids=on{{$}}
; CHECK-NOT: row: layout
; CHECK: !gridlift.walk.order = !{!0}
; CHECK: !0 = !{ptr @main, !"TileY", !"YXZ", i32 3, i1 true}

@ThreadGroupSize_X = constant i32 8
@ThreadGroupSize_Y = constant i32 8
@ThreadGroupSize_Z = constant i32 1

declare float @llvm.genx.GenISA.DCL.SystemValue.f32(i32)
declare <4 x float> @llvm.genx.GenISA.ldptr.v4f32.p196608i8(i32, i32, i32, i32, i8 addrspace(196608)*)

define i32 @row() {
  %bits = call float @llvm.genx.GenISA.DCL.SystemValue.f32(i32 18)
  %row = bitcast float %bits to i32
  ret i32 %row
}

define void @main() {
  %row = call i32 @row()
  %texel = call <4 x float> @llvm.genx.GenISA.ldptr.v4f32.p196608i8(i32 1, i32 %row, i32 0, i32 0, i8 addrspace(196608)* null)
  store <4 x float> %texel, <4 x float> addrspace(131072)* null
  ret void
}
