; RUN ERROR: --passes=ranges
; ERROR: malformed launch bound on 'kernel': "nvvm.maxntid"="0" must be one to three positive integers
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel() "nvvm.maxntid"="0" {
  ret void
}
