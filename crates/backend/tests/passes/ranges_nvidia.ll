; RUN CHECK: --passes=ranges
target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @exact(
; CHECK-NEXT: call range(i32 0, 20) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
; CHECK-NEXT: call range(i32 0, 1) i32 @llvm.nvvm.read.ptx.sreg.tid.y()
; CHECK-NEXT: call range(i32 20, 21) i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
; CHECK-NEXT: call range(i32 4, 20) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
; CHECK-NEXT: call i32 @llvm.nvvm.read.ptx.sreg.laneid()
; CHECK-NEXT: call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctaid.x()
define ptx_kernel void @exact() "nvvm.reqntid"="20" {
  call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  call range(i32 4, 100) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctaid.x()
  call void @helper()
  ret void
}

; CHECK-LABEL: @product(
; CHECK-NEXT: call range(i32 0, 96) i32 @llvm.nvvm.read.ptx.sreg.tid.y()
; CHECK-NEXT: call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
; CHECK-NEXT: call range(i32 2, 3) i32 @llvm.nvvm.read.ptx.sreg.cluster.nctaid.y()
; CHECK-NEXT: call range(i32 0, 8) i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()
define ptx_kernel void @product() "nvvm.maxntid"="32,1,3" "nvvm.cluster_dim"="4,2" {
  call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  call i32 @llvm.nvvm.read.ptx.sreg.cluster.nctaid.y()
  call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()
  call void @helper()
  ret void
}

; CHECK-LABEL: define internal void @helper(
; CHECK-NEXT: call range(i32 0, 96) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define internal void @helper() {
  call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  ret void
}

; The product does not fit 32 bits.
; CHECK-LABEL: @huge(
; CHECK-NEXT: call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
define ptx_kernel void @huge() "nvvm.maxntid"="65536,65536" {
  call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  ret void
}
