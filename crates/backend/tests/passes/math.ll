; RUN NV: --passes=math --triple=nvptx64-nvidia-cuda
; RUN AMD: --passes=math --triple=amdgcn-amd-amdhsa
; RUN CLC: --passes=math<libclc> --triple=amdgcn-amd-amdhsa
; RUN SPIR: --passes=math --triple=spirv64-unknown-unknown

declare float @expf(float)
declare float @logf(float)
declare double @sqrt(double)
declare fp128 @sinl(fp128)
declare i32 @tan(i32)

; NV: long_double: declined: 'sinl' computes in long double, which no GPU has; use double

; NV-LABEL: @chain(
; NV-NEXT: [[E:%.*]] = call float @__nv_expf(float %x)
; NV-NEXT: [[C:%.*]] = call float @__nv_cosf(float [[E]])
; NV-NEXT: call float @__nv_logf(float [[C]])
; AMD: @__ocml_exp_f32(float %x)
; AMD-NEXT: @__ocml_cos_f32(
; AMD-NEXT: @__ocml_log_f32(
; CLC: call float @_Z3cosf(
; SPIR: call spir_func float @_Z3expf(float %x)
define float @chain(float %x) {
  %e = call float @expf(float %x)
  %c = call float @llvm.cos.f32(float %e)
  %l = call float @logf(float %c)
  ret float %l
}

; NV-LABEL: @native(
; NV-NEXT: call double @llvm.sqrt.f64(double %x)
define double @native(double %x) {
  %root = call double @sqrt(double %x)
  ret double %root
}

; NV-LABEL: @vector(
; NV-COUNT-2: call double @__nv_pow(
define <2 x double> @vector(<2 x double> %x) {
  %power = call <2 x double> @llvm.pow.v2f64(<2 x double> %x, <2 x double> %x)
  ret <2 x double> %power
}

; NV-LABEL: @half(
; NV-NEXT: fpext half
; NV-NEXT: @__nv_sinf(
; NV-NEXT: fptrunc float
define half @half(half %x) {
  %sine = call half @llvm.sin.f16(half %x)
  ret half %sine
}

; NV-LABEL: @long_double(
; NV-NEXT: call fp128 @sinl(
define fp128 @long_double(fp128 %x) {
  %sine = call fp128 @sinl(fp128 %x)
  ret fp128 %sine
}

; NV-LABEL: @users_own(
; NV-NEXT: call i32 @tan(
define i32 @users_own(i32 %x) {
  %y = call i32 @tan(i32 %x)
  ret i32 %y
}
