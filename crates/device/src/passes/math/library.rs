//! Where each function comes from on each device.

use gridlift_llvm::{Builder, Item, Opcode, RealPredicate, Ty, TypeKind};
use gridlift_maths::{Function, Operand};

use super::exact;
use crate::vendor::{Vendor, builtin_symbol};

/// A device maths library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Library {
    Libdevice,
    Ocml,
    /// LLVM's free library, with OpenCL's names. Its `fmod`, `ldexp` and kin mishandle subnormals.
    Libclc,
    /// An OpenCL driver's built-ins.
    OpenCl,
}

/// Computes maths functions of `float` or `double` scalars.
pub(super) struct Lowering {
    pub builder: Builder,
    pub vendor: Vendor,
    pub library: Library,
}

/// Whether every back end turns the function's intrinsic into exact instructions.
pub(super) fn is_native(function: Function) -> bool {
    let names = [
        "sqrt", "fabs", "copysign", "floor", "ceil", "trunc", "rint", "round", "fma", "fmin",
        "fmax",
    ];
    names.contains(&function.name())
}

impl Lowering {
    /// Takes the arguments that are not pointers. Returns the C result, if any, then what C stores through pointers.
    pub fn compute(&self, function: Function, arguments: &[Item]) -> Vec<Item> {
        let builder = &self.builder;
        let module = self.builder.module;
        let real = arguments[0].ty();
        let other = |name, arguments: &[_]| {
            self.compute(Function::from_name(name).expect("it is listed"), arguments)[0]
        };
        let pair = |second| {
            let both = exact::call(
                builder,
                function.name(),
                module.structure_type(&[real, second]),
                arguments,
            );
            vec![builder.member(both, 0), builder.member(both, 1)]
        };
        let libclc = self.library == Library::Libclc;
        vec![match function.name() {
            _ if is_native(function) => {
                builder.call_intrinsic(function.intrinsic().expect("it is native"), arguments)
            }
            "nearbyint" | "roundeven" => other("rint", arguments),
            "scalbn" => other("ldexp", arguments),
            "scalbln" => other("ldexp", &[arguments[0], self.saturate(arguments[1])]),
            "lrint" | "llrint" => exact::call(
                builder,
                "to_long",
                module.integer_type(64),
                &[other("rint", arguments)],
            ),
            "lround" | "llround" => exact::call(
                builder,
                "to_long",
                module.integer_type(64),
                &[other("round", arguments)],
            ),
            "sincos" => return vec![other("sin", arguments), other("cos", arguments)],
            "modf" => return pair(real),
            "frexp" => return pair(module.integer_type(32)),
            "remquo" if libclc => return pair(module.integer_type(32)),
            "remquo" => return self.remquo(function, arguments),
            "ilogb" => exact::call(builder, "ilogb", module.integer_type(32), arguments),
            name @ ("powi" | "fminimum" | "fmaximum" | "fminimum_num" | "fmaximum_num") => {
                exact::call(builder, name, real, arguments)
            }
            name if libclc && function.is_exact() => exact::call(builder, name, real, arguments),
            _ if libclc => self.around_libclc(function, arguments),
            _ => self.call(function, arguments),
        }]
    }

    /// Keeps libclc away from the arguments that it gets wrong.
    fn around_libclc(&self, function: Function, arguments: &[Item]) -> Item {
        let builder = &self.builder;
        let x = arguments[0];
        let real = arguments[0].ty();
        let below = |value, limit: f64| {
            builder.compare_reals(RealPredicate::LLVMRealOLT, value, real.real(limit))
        };
        let size = |value| builder.call_intrinsic("llvm.fabs", &[value]);
        match (function.name(), real.kind()) {
            // These flush a subnormal result to zero, but its square root is normal.
            (name @ ("exp" | "exp2"), TypeKind::Float) => {
                let tiny = below(x, if name == "exp" { -87.0 } else { -126.0 });
                let result = self.call(
                    function,
                    &[builder.select(tiny, builder.fmul(x, real.real(0.5)), x)],
                );
                builder.select(tiny, builder.fmul(result, result), result)
            }
            ("erfc" | "lgamma" | "tgamma", TypeKind::Float) => {
                let wide = builder.cast(Opcode::LLVMFPExt, x, builder.module.double_type());
                builder.cast(
                    Opcode::LLVMFPTrunc,
                    self.around_libclc(function, &[wide]),
                    real,
                )
            }
            // It loses the sign of a tiny argument, whose reciprocal is the answer, and overflows where it should
            // underflow. Far enough down, all that counts is the sign, which repeats with period 2.
            ("tgamma", _) => {
                let even = builder.fmul(
                    builder.call_intrinsic("llvm.ceil", &[builder.fmul(x, real.real(0.5))]),
                    real.real(2.0),
                );
                let far =
                    builder.fadd(builder.binary(Opcode::LLVMFSub, x, even), real.real(-184.0));
                let start = builder.select(below(x, -184.0), far, x);
                let low = below(x, -170.0);
                let steps = (0..16).map(|step| builder.fadd(start, real.real(step.into())));
                let divisor = builder.select(
                    low,
                    steps.reduce(|a, b| builder.fmul(a, b)).unwrap_or(x),
                    real.real(1.0),
                );
                let gamma = self.call(
                    function,
                    &[builder.select(low, builder.fadd(start, real.real(16.0)), x)],
                );
                let tiny = below(size(x), f64::EPSILON / 4.0);
                let [top, bottom] = [(real.real(1.0), gamma), (x, divisor)]
                    .map(|(a, b)| builder.select(tiny, a, b));
                builder.binary(Opcode::LLVMFDiv, top, bottom)
            }
            // It overflows on a huge exponent. All from 2^64 on are even, and give 0, 1 or infinity alike.
            ("pow", TypeKind::Double) => {
                let y = arguments[1];
                let limit = real.real(2f64.powi(64));
                let huge = builder.compare_reals(RealPredicate::LLVMRealOGT, size(y), limit);
                self.call(
                    function,
                    &[
                        x,
                        builder.select(
                            huge,
                            builder.call_intrinsic("llvm.copysign", &[limit, y]),
                            y,
                        ),
                    ],
                )
            }
            _ => self.call(function, arguments),
        }
    }

    fn saturate(&self, long: Item) -> Item {
        let capped = self
            .builder
            .call_intrinsic("llvm.smin", &[long, long.ty().constant(i32::MAX.into())]);
        let clamped = self
            .builder
            .call_intrinsic("llvm.smax", &[capped, long.ty().constant(i32::MIN.into())]);
        self.builder
            .resize_unsigned(clamped, self.builder.module.integer_type(32))
    }

    /// Libraries store the quotient to private memory only.
    fn remquo(&self, function: Function, arguments: &[Item]) -> Vec<Item> {
        let int = self.builder.module.integer_type(32);
        let cell = Builder::at_entry(self.builder.function()).reserve_array(int, int.constant(1));
        vec![
            self.call(function, &[arguments[0], arguments[1], cell]),
            self.builder.load_typed(int, cell),
        ]
    }

    fn call(&self, function: Function, arguments: &[Item]) -> Item {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let pure = !function.parameters().contains(&Operand::IntPointer);
        let flags: &[_] = if pure {
            &["nounwind", "willreturn", "memory"]
        } else {
            &["nounwind", "willreturn"]
        };
        let symbol = self.symbol(function.name(), &types);
        let ty = types[0].function(&types);
        self.builder.call_function(
            self.builder
                .module
                .declare_with(&symbol, ty, self.vendor.function_convention(), flags),
            arguments,
        )
    }

    fn symbol(&self, name: &str, types: &[Ty]) -> String {
        let single = types[0].kind() == TypeKind::Float;
        let code = |ty: &Ty| match ty.kind() {
            TypeKind::Float => "f",
            TypeKind::Double => "d",
            TypeKind::Pointer(0) => "Pi",
            TypeKind::Pointer(_) => "PU3AS5i",
            _ => "i",
        };
        match self.library {
            Library::Libdevice => format!("__nv_{name}{}", if single { "f" } else { "" }),
            Library::Ocml => format!("__ocml_{name}_{}", if single { "f32" } else { "f64" }),
            Library::Libclc | Library::OpenCl => {
                builtin_symbol(name, &types.iter().map(code).collect::<String>())
            }
        }
    }
}
