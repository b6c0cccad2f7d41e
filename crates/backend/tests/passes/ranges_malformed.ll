; RUN ERROR: --passes=ranges
; ERROR: malformed launch bound on 'kernel': "nvvm.reqntid"="32,many" must be one to three positive integers
target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @kernel() "nvvm.reqntid"="32,many" {
  ret void
}
