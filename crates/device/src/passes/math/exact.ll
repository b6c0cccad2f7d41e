; Maths functions that must give the host's bits, where a device library has no such function or takes liberties.
;
; A template for one precision. $REAL is the type and $WORD the integer of its width, $WIDTH. $FRACTION is the number of
; stored fraction bits, $TOP and $BOTTOM are the exponents of the largest and smallest normal numbers, and $T is the
; suffix of names. $NARROW and $WIDEN convert between $WORD and i32, and $ILOGB_ZERO and $ILOGB_NAN are the host's.
; Further results come back in a structure, as from LLVM's intrinsics.

define linkonce_odr i1 @gridlift.is_finite_nonzero.$T($REAL %x) {
  %size = call $REAL @llvm.fabs.$T($REAL %x)
  %finite = fcmp olt $REAL %size, 0x7FF0000000000000
  %nonzero = fcmp one $REAL %x, 0.0
  %both = and i1 %finite, %nonzero
  ret i1 %both
}

; Of a finite number that is not zero.
define linkonce_odr i32 @gridlift.exponent.$T($REAL %x) {
  %size = call $REAL @llvm.fabs.$T($REAL %x)
  %bits = bitcast $REAL %size to $WORD
  %field = lshr $WORD %bits, $FRACTION
  %zeros = call $WORD @llvm.ctlz.$WORD($WORD %bits, i1 false)
  %spare = sub $WORD $WIDTH, $FRACTION
  %subnormal = sub $WORD %spare, %zeros
  %is.subnormal = icmp eq $WORD %field, 0
  %biased = select i1 %is.subnormal, $WORD %subnormal, $WORD %field
  %wide = sub $WORD %biased, $TOP
  %exponent = $NARROW $WORD %wide to i32
  ret i32 %exponent
}

; Multiplies by two to the n, for a normal exponent n.
define linkonce_odr $REAL @gridlift.scale.$T($REAL %x, i32 %n) {
  %biased = add i32 %n, $TOP
  %wide = $WIDEN i32 %biased to $WORD
  %bits = shl $WORD %wide, $FRACTION
  %factor = bitcast $WORD %bits to $REAL
  %scaled = fmul $REAL %x, %factor
  ret $REAL %scaled
}

; The part of a scaling to do ahead of the last step. Downwards it stops short of the subnormals, so that only the last
; step rounds.
define linkonce_odr i32 @gridlift.stride.$T(i32 %n) {
  %above = icmp sgt i32 %n, $TOP
  %below = icmp slt i32 %n, $BOTTOM
  %margin = add i32 $FRACTION, 1
  %down = add i32 %margin, $BOTTOM
  %low = select i1 %below, i32 %down, i32 0
  %stride = select i1 %above, i32 $TOP, i32 %low
  ret i32 %stride
}

define linkonce_odr $REAL @gridlift.ldexp.$T($REAL %x, i32 %n) {
  %first = call i32 @gridlift.stride.$T(i32 %n)
  %x1 = call $REAL @gridlift.scale.$T($REAL %x, i32 %first)
  %n1 = sub i32 %n, %first
  %second = call i32 @gridlift.stride.$T(i32 %n1)
  %x2 = call $REAL @gridlift.scale.$T($REAL %x1, i32 %second)
  %n2 = sub i32 %n1, %second
  %capped = call i32 @llvm.smin.i32(i32 %n2, i32 $TOP)
  %last = call i32 @llvm.smax.i32(i32 %capped, i32 $BOTTOM)
  %result = call $REAL @gridlift.scale.$T($REAL %x2, i32 %last)
  ret $REAL %result
}

define linkonce_odr { $REAL, i32 } @gridlift.frexp.$T($REAL %x) {
  %ordinary = call i1 @gridlift.is_finite_nonzero.$T($REAL %x)
  %exponent = call i32 @gridlift.exponent.$T($REAL %x)
  %above = add i32 %exponent, 1
  %n = select i1 %ordinary, i32 %above, i32 0
  %back = sub i32 0, %n
  %fraction = call $REAL @gridlift.ldexp.$T($REAL %x, i32 %back)
  %half = insertvalue { $REAL, i32 } poison, $REAL %fraction, 0
  %both = insertvalue { $REAL, i32 } %half, i32 %n, 1
  ret { $REAL, i32 } %both
}

define linkonce_odr i32 @gridlift.ilogb.$T($REAL %x) {
  %ordinary = call i1 @gridlift.is_finite_nonzero.$T($REAL %x)
  %exponent = call i32 @gridlift.exponent.$T($REAL %x)
  %zero = fcmp oeq $REAL %x, 0.0
  %nan = fcmp uno $REAL %x, 0.0
  %large = select i1 %nan, i32 $ILOGB_NAN, i32 2147483647
  %special = select i1 %zero, i32 $ILOGB_ZERO, i32 %large
  %result = select i1 %ordinary, i32 %exponent, i32 %special
  ret i32 %result
}

define linkonce_odr $REAL @gridlift.logb.$T($REAL %x) {
  %ordinary = call i1 @gridlift.is_finite_nonzero.$T($REAL %x)
  %exponent = call i32 @gridlift.exponent.$T($REAL %x)
  %real = sitofp i32 %exponent to $REAL
  %zero = fcmp oeq $REAL %x, 0.0
  %size = call $REAL @llvm.fabs.$T($REAL %x)
  %special = select i1 %zero, $REAL 0xFFF0000000000000, $REAL %size
  %result = select i1 %ordinary, $REAL %real, $REAL %special
  ret $REAL %result
}

define linkonce_odr { $REAL, $REAL } @gridlift.modf.$T($REAL %x) {
  %whole = call $REAL @llvm.trunc.$T($REAL %x)
  %is.whole = fcmp oeq $REAL %x, %whole
  %difference = fsub $REAL %x, %whole
  %rest = select i1 %is.whole, $REAL 0.0, $REAL %difference
  %fraction = call $REAL @llvm.copysign.$T($REAL %rest, $REAL %x)
  %half = insertvalue { $REAL, $REAL } poison, $REAL %fraction, 0
  %both = insertvalue { $REAL, $REAL } %half, $REAL %whole, 1
  ret { $REAL, $REAL } %both
}

define linkonce_odr $REAL @gridlift.fdim.$T($REAL %x, $REAL %y) {
  %none = fcmp ole $REAL %x, %y
  %difference = fsub $REAL %x, %y
  %result = select i1 %none, $REAL 0.0, $REAL %difference
  ret $REAL %result
}

define linkonce_odr $REAL @gridlift.nextafter.$T($REAL %x, $REAL %y) {
  %zero = fcmp oeq $REAL %x, 0.0
  %zero.towards = call $REAL @llvm.copysign.$T($REAL 0.0, $REAL %y)
  %from = select i1 %zero, $REAL %zero.towards, $REAL %x
  %bits = bitcast $REAL %from to $WORD
  %negative = icmp slt $WORD %bits, 0
  %up = fcmp olt $REAL %x, %y
  %outwards = xor i1 %up, %negative
  %step = select i1 %outwards, $WORD 1, $WORD -1
  %next.bits = add $WORD %bits, %step
  %next = bitcast $WORD %next.bits to $REAL
  %differ = fcmp one $REAL %x, %y
  %nan = fcmp uno $REAL %x, 0.0
  %unmoved = select i1 %nan, $REAL %x, $REAL %y
  %result = select i1 %differ, $REAL %next, $REAL %unmoved
  ret $REAL %result
}

; Long division of |x| by |y|, a bit a step: the remainder, or NaN, and the low bits of the quotient.
define linkonce_odr { $REAL, i32 } @gridlift.divide.$T($REAL %x, $REAL %y) {
entry:
  %a = call $REAL @llvm.fabs.$T($REAL %x)
  %b = call $REAL @llvm.fabs.$T($REAL %y)
  %finite = fcmp olt $REAL %a, 0x7FF0000000000000
  %nonzero = fcmp ogt $REAL %b, 0.0
  %valid = and i1 %finite, %nonzero
  %unchanged = select i1 %valid, $REAL %a, $REAL 0x7FF8000000000000
  %fits = fcmp oge $REAL %unchanged, %b
  br i1 %fits, label %align, label %done
align:
  %a.parts = call { $REAL, i32 } @gridlift.frexp.$T($REAL %a)
  %b.parts = call { $REAL, i32 } @gridlift.frexp.$T($REAL %b)
  %dividend = extractvalue { $REAL, i32 } %a.parts, 0
  %divisor = extractvalue { $REAL, i32 } %b.parts, 0
  %a.exponent = extractvalue { $REAL, i32 } %a.parts, 1
  %b.exponent = extractvalue { $REAL, i32 } %b.parts, 1
  br label %step
step:
  %rest = phi $REAL [ %dividend, %align ], [ %doubled, %step ]
  %place = phi i32 [ %a.exponent, %align ], [ %lower, %step ]
  %high = phi i32 [ 0, %align ], [ %shifted, %step ]
  %goes = fcmp oge $REAL %rest, %divisor
  %taken = select i1 %goes, $REAL %divisor, $REAL 0.0
  %left = fsub $REAL %rest, %taken
  %digit = zext i1 %goes to i32
  %digits = or i32 %high, %digit
  %doubled = fadd $REAL %left, %left
  %shifted = shl i32 %digits, 1
  %lower = sub i32 %place, 1
  %more = icmp sgt i32 %place, %b.exponent
  br i1 %more, label %step, label %restore
restore:
  %restored = call $REAL @gridlift.ldexp.$T($REAL %left, i32 %b.exponent)
  br label %done
done:
  %remainder = phi $REAL [ %unchanged, %entry ], [ %restored, %restore ]
  %quotient = phi i32 [ 0, %entry ], [ %digits, %restore ]
  %half = insertvalue { $REAL, i32 } poison, $REAL %remainder, 0
  %both = insertvalue { $REAL, i32 } %half, i32 %quotient, 1
  ret { $REAL, i32 } %both
}

define linkonce_odr $REAL @gridlift.fmod.$T($REAL %x, $REAL %y) {
  %both = call { $REAL, i32 } @gridlift.divide.$T($REAL %x, $REAL %y)
  %size = extractvalue { $REAL, i32 } %both, 0
  %result = call $REAL @llvm.copysign.$T($REAL %size, $REAL %x)
  ret $REAL %result
}

define linkonce_odr { $REAL, i32 } @gridlift.remquo.$T($REAL %x, $REAL %y) {
  %division = call { $REAL, i32 } @gridlift.divide.$T($REAL %x, $REAL %y)
  %under = extractvalue { $REAL, i32 } %division, 0
  %digits = extractvalue { $REAL, i32 } %division, 1
  %b = call $REAL @llvm.fabs.$T($REAL %y)
  %over = fsub $REAL %b, %under
  %nearer = fcmp olt $REAL %over, %under
  %tie = fcmp oeq $REAL %over, %under
  %odd = trunc i32 %digits to i1
  %to.even = and i1 %tie, %odd
  %up = or i1 %nearer, %to.even
  %overshoot = fneg $REAL %over
  %rest = select i1 %up, $REAL %overshoot, $REAL %under
  %x.sign = call $REAL @llvm.copysign.$T($REAL 1.0, $REAL %x)
  %y.sign = call $REAL @llvm.copysign.$T($REAL 1.0, $REAL %y)
  %remainder = fmul $REAL %rest, %x.sign
  %low = and i32 %digits, 7
  %carry = zext i1 %up to i32
  %size = add i32 %low, %carry
  %negated = sub i32 0, %size
  %alike = fcmp oeq $REAL %x.sign, %y.sign
  %quotient = select i1 %alike, i32 %size, i32 %negated
  %half = insertvalue { $REAL, i32 } poison, $REAL %remainder, 0
  %both = insertvalue { $REAL, i32 } %half, i32 %quotient, 1
  ret { $REAL, i32 } %both
}

define linkonce_odr $REAL @gridlift.remainder.$T($REAL %x, $REAL %y) {
  %both = call { $REAL, i32 } @gridlift.remquo.$T($REAL %x, $REAL %y)
  %result = extractvalue { $REAL, i32 } %both, 0
  ret $REAL %result
}

; Squares and multiplies from the lowest bit up, as the host's compiler and its run-time library both do.
define linkonce_odr $REAL @gridlift.powi.$T($REAL %x, i32 %n) {
entry:
  %size = call i32 @llvm.abs.i32(i32 %n, i1 false)
  br label %step
step:
  %bits = phi i32 [ %size, %entry ], [ %higher, %step ]
  %base = phi $REAL [ %x, %entry ], [ %squared, %step ]
  %so.far = phi $REAL [ 1.0, %entry ], [ %power, %step ]
  %set = trunc i32 %bits to i1
  %product = fmul $REAL %so.far, %base
  %power = select i1 %set, $REAL %product, $REAL %so.far
  %squared = fmul $REAL %base, %base
  %higher = lshr i32 %bits, 1
  %more = icmp ne i32 %higher, 0
  br i1 %more, label %step, label %sign
sign:
  %negative = icmp slt i32 %n, 0
  br i1 %negative, label %invert, label %done
invert:
  %inverse = fdiv $REAL 1.0, %power
  ret $REAL %inverse
done:
  ret $REAL %power
}

; Of a whole number. One that does not fit gives the least integer, as on x86-64.
define linkonce_odr i64 @gridlift.to_long.$T($REAL %x) {
  %size = call $REAL @llvm.fabs.$T($REAL %x)
  %fits = fcmp olt $REAL %size, 0x43E0000000000000
  %safe = select i1 %fits, $REAL %x, $REAL 0xC3E0000000000000
  %result = fptosi $REAL %safe to i64
  ret i64 %result
}

define linkonce_odr $REAL @gridlift.fminimum.$T($REAL %x, $REAL %y) {
  %x.bits = bitcast $REAL %x to $WORD
  %negative = icmp slt $WORD %x.bits, 0
  %equal = fcmp oeq $REAL %x, %y
  %negative.zero = and i1 %equal, %negative
  %less = fcmp olt $REAL %x, %y
  %nan = fcmp uno $REAL %x, 0.0
  %ordered.first = or i1 %less, %negative.zero
  %first = or i1 %ordered.first, %nan
  %result = select i1 %first, $REAL %x, $REAL %y
  ret $REAL %result
}

define linkonce_odr $REAL @gridlift.fmaximum.$T($REAL %x, $REAL %y) {
  %minus.x = fneg $REAL %x
  %minus.y = fneg $REAL %y
  %least = call $REAL @gridlift.fminimum.$T($REAL %minus.x, $REAL %minus.y)
  %result = fneg $REAL %least
  ret $REAL %result
}

define linkonce_odr $REAL @gridlift.number_or.$T($REAL %x, $REAL %otherwise) {
  %nan = fcmp uno $REAL %x, 0.0
  %result = select i1 %nan, $REAL %otherwise, $REAL %x
  ret $REAL %result
}

define linkonce_odr $REAL @gridlift.fminimum_num.$T($REAL %x, $REAL %y) {
  %a = call $REAL @gridlift.number_or.$T($REAL %x, $REAL %y)
  %b = call $REAL @gridlift.number_or.$T($REAL %y, $REAL %x)
  %result = call $REAL @gridlift.fminimum.$T($REAL %a, $REAL %b)
  ret $REAL %result
}

define linkonce_odr $REAL @gridlift.fmaximum_num.$T($REAL %x, $REAL %y) {
  %a = call $REAL @gridlift.number_or.$T($REAL %x, $REAL %y)
  %b = call $REAL @gridlift.number_or.$T($REAL %y, $REAL %x)
  %result = call $REAL @gridlift.fmaximum.$T($REAL %a, $REAL %b)
  ret $REAL %result
}
