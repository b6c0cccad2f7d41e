//! Pure operations as instructions. None may trap or give poison, as they are moved freely.

use std::iter;

use gridlift_abi::ENTRY_SYMBOL;
use gridlift_ir::{FloatOrder, Node, Op, Scalar, Tie, Type, Value};

use crate::extremes::{self, End};
use crate::halves;
use crate::module::{Side, global};
use crate::routine::Writer;

/// LLVM's 16-bit floating-point type, with the lanes of `like`.
fn half_type(like: Type) -> String {
    if like.is_vector() {
        format!("<{} x half>", like.lanes)
    } else {
        "half".into()
    }
}

/// Picks lanes from two vectors. Those of the second are numbered after those of the first.
fn shuffle(operands: &str, picks: impl Iterator<Item = u16>) -> String {
    let picks: Vec<_> = picks.map(|lane| format!("i32 {lane}")).collect();
    format!(
        "shufflevector {operands}, <{} x i32> <{}>",
        picks.len(),
        picks.join(", ")
    )
}

/// The constant in which each lane holds its own number.
fn iota(ty: Type) -> String {
    let lanes: Vec<_> = (0..ty.lanes)
        .map(|lane| format!("i{} {lane}", ty.bits()))
        .collect();
    format!("<{}>", lanes.join(", "))
}

impl Writer<'_> {
    pub fn leaf(&mut self, value: Value) -> String {
        match value.node() {
            Node::Constant(bits) => self.module.constant(value.ty(), bits),
            Node::Text(text) => self.module.string(text.as_bytes(), 1),
            Node::Symbol(name) => {
                match &*name {
                    ENTRY_SYMBOL => self.module.declare(format!(
                        "declare extern_weak zeroext i1 @{name}(ptr, ptr, ptr)"
                    )),
                    "free" => self
                        .module
                        .declare(format!("declare void {}(ptr)", global(&name))),
                    _ => {}
                }
                global(&name)
            }
            _ => {
                let pointer = self
                    .reserved
                    .get(&value)
                    .unwrap_or_else(|| panic!("{value:?} is not defined"))
                    .clone();
                match self.module.side {
                    Side::Host => pointer.trim_start_matches("ptr ").to_owned(),
                    Side::Device => panic!("a kernel uses the address of {value:?} as a number"),
                }
            }
        }
    }

    /// The step of a sum, with LLVM's leave to regroup it if its order is free.
    pub fn regrouped(&mut self, step: Value) -> String {
        let Some((op, operands)) = step.operation() else {
            return self.value(step);
        };
        let ty = self.module.ty(step.ty());
        let text = match (op, &*operands) {
            (Op::FAdd(FloatOrder::Free) | Op::FSub(FloatOrder::Free), &[a, b]) => {
                format!("{} reassoc {}, {}", op.name(), self.typed(a), self.value(b))
            }
            // LLVM only finds sums of this kind of multiply-add, which it fuses wherever the processor can.
            (Op::Fma(FloatOrder::Free), terms) => {
                let terms: Vec<_> = terms.iter().map(|&term| self.typed(term)).collect();
                format!("call reassoc {ty} @llvm.fmuladd({})", terms.join(", "))
            }
            _ => return self.value(step),
        };
        self.instruction(&text)
    }

    /// `names` holds the name of each operand.
    pub fn operation(&mut self, op: Op, ty: Type, operands: &[Value], names: &[String]) -> String {
        let typed: Vec<_> = operands
            .iter()
            .zip(names)
            .map(|(x, name)| format!("{} {name}", self.module.ty(x.ty())))
            .collect();
        let result = self.module.ty(ty);
        let all = typed.join(", ");
        let binary = |word: &str| format!("{word} {}, {}", typed[0], names[1]);
        let convert = |word: &str| format!("{word} {all} to {result}");
        let intrinsic = |name: &str| format!("call {result} @{name}({all})");
        let word = op.name();
        let text = match op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::FDiv => binary(word),
            Op::Shl | Op::LShr | Op::AShr => {
                format!("freeze {result} {}", self.instruction(&binary(word)))
            }
            Op::SDiv | Op::SRem | Op::UDiv | Op::URem => {
                let divisor = self.safe_divisor(op, operands, &typed);
                format!("{word} {}, {divisor}", typed[0])
            }
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => intrinsic(&format!("llvm.{word}")),
            Op::Eq | Op::SLt | Op::ULt => binary(&format!("icmp {word}")),
            Op::Not => format!("xor {all}, {}", self.value(Value::constant(ty, -1))),
            Op::Select => format!("select {all}"),
            Op::ShiftIn => shuffle(&all, iter::once(ty.lanes).chain(0..ty.lanes - 1)),
            Op::Interleave(half) => {
                let pick = |lane| lane % 2 * ty.lanes + half * ty.lanes / 2 + lane / 2;
                shuffle(&all, (0..ty.lanes).map(pick))
            }
            Op::Opaque => {
                format!("call {result} asm \"\", \"=r,0\"({all}) nounwind willreturn memory(none)")
            }
            Op::FAdd(_) => binary("fadd"),
            Op::FSub(_) => binary("fsub"),
            Op::FMul(_) if self.fences_products => {
                let product = self.instruction(&binary("fmul"));
                format!("call {result} @llvm.arithmetic.fence({result} {product})")
            }
            Op::FMul(_) => binary("fmul"),
            Op::Fma(_) => intrinsic("llvm.fma"),
            Op::FNeg => format!("fneg {all}"),
            Op::FMin(tie) => return self.extreme(End::Least, tie, operands),
            Op::FMax(tie) => return self.extreme(End::Greatest, tie, operands),
            Op::FCmp(outcomes) => {
                binary(&format!("fcmp {}", Op::FLOAT_TESTS[usize::from(outcomes)]))
            }
            Op::SExt | Op::ZExt | Op::Trunc => convert(word),
            Op::FResize if ty.scalar == Scalar::F64 => convert("fpext"),
            Op::FResize => convert("fptrunc"),
            Op::FromHalf if self.module.side == Side::Device => {
                return self.value(halves::widened(operands[0]));
            }
            Op::ToHalf if self.module.side == Side::Device => {
                return self.value(halves::narrowed(operands[0]));
            }
            Op::FromHalf => {
                self.convert_twice(&all, ["bitcast", "fpext"], [&half_type(ty), &result])
            }
            Op::ToHalf => {
                self.convert_twice(&all, ["fptrunc", "bitcast"], [&half_type(ty), &result])
            }
            Op::SIToF | Op::UIToF => convert(word),
            Op::FToSI | Op::FToUI => {
                format!("freeze {result} {}", self.instruction(&convert(word)))
            }
            Op::Bitcast => self.bitcast(&all, operands[0].ty(), ty),
            Op::Offset if self.module.side == Side::Host => format!("getelementptr i8, {all}"),
            Op::Offset => binary("add"),
            Op::Intrinsic(name @ ("llvm.ctlz" | "llvm.cttz")) => {
                format!("call {result} @{name}({}, i1 false)", typed[0])
            }
            Op::Intrinsic(name) => intrinsic(name),
            Op::Splat => self.splat(&all, ty),
            Op::Iota => return iota(ty),
            Op::Lane(lane) => format!("extractelement {all}, i32 {lane}"),
            Op::Any => intrinsic("llvm.vector.reduce.or"),
            Op::GroupId(dimension) => {
                format!("zext i32 {} to {result}", self.id("group", dimension))
            }
            Op::LocalId => format!("zext i32 {} to {result}", self.id("local", 0)),
        };
        self.instruction(&text)
    }

    fn extreme(&mut self, end: End, tie: Tie, operands: &[Value]) -> String {
        let expanded = extremes::expanded(end, tie, [operands[0], operands[1]], self.module.side);
        self.value(expanded)
    }

    /// The text of the second of two conversions, each with its own instruction and type.
    fn convert_twice(
        &mut self,
        operand: &str,
        [first, second]: [&str; 2],
        [between, result]: [&str; 2],
    ) -> String {
        let halfway = self.instruction(&format!("{first} {operand} to {between}"));
        format!("{second} {between} {halfway} to {result}")
    }

    fn bitcast(&mut self, operand: &str, from: Type, to: Type) -> String {
        let result = self.module.ty(to);
        let bits = self.module.ty(Type::I64.with_lanes(to.lanes));
        let convert = |word: &str| format!("{word} {operand} to {result}");
        // LLVM converts pointers only from and to integers.
        match (from.scalar, to.scalar) {
            _ if self.module.side == Side::Device => convert("bitcast"),
            (Scalar::Ptr, Scalar::F64) => {
                self.convert_twice(operand, ["ptrtoint", "bitcast"], [&bits, &result])
            }
            (Scalar::F64, Scalar::Ptr) => {
                self.convert_twice(operand, ["bitcast", "inttoptr"], [&bits, &result])
            }
            (Scalar::Ptr, _) => convert("ptrtoint"),
            (_, Scalar::Ptr) => convert("inttoptr"),
            _ => convert("bitcast"),
        }
    }

    fn splat(&mut self, operand: &str, ty: Type) -> String {
        let vector = self.module.ty(ty);
        let first = self.instruction(&format!("insertelement {vector} poison, {operand}, i32 0"));
        let lanes = ty.lanes;
        format!("shufflevector {vector} {first}, {vector} poison, <{lanes} x i32> zeroinitializer")
    }

    fn id(&mut self, kind: &str, dimension: u8) -> String {
        self.module.declare(format!(
            "declare i32 @gridlift.{kind}.id(i32) nounwind willreturn memory(none)"
        ));
        self.instruction(&format!("call i32 @gridlift.{kind}.id(i32 {dimension})"))
    }

    /// The divisor, or 1 where the division would trap.
    fn safe_divisor(&mut self, op: Op, operands: &[Value], typed: &[String]) -> String {
        let divisor = operands[1];
        let ty = operands[1].ty();
        if divisor
            .signed()
            .is_some_and(|constant| constant != 0 && constant != -1)
        {
            return self.value(divisor);
        }
        let truth = self.module.ty(Type::BOOL.with_lanes(ty.lanes));
        let mut equals = |side: usize, number: i64| {
            let constant = self.value(divisor.like(number));
            self.instruction(&format!("icmp eq {}, {constant}", typed[side]))
        };
        let mut traps = equals(1, 0);
        if matches!(op, Op::SDiv | Op::SRem) {
            let least = equals(0, ty.signed_range().0);
            let negates = equals(1, -1);
            let overflows = self.instruction(&format!("and {truth} {least}, {negates}"));
            traps = self.instruction(&format!("or {truth} {traps}, {overflows}"));
        }
        let one = self.typed(divisor.like(1));
        self.instruction(&format!("select {truth} {traps}, {one}, {}", typed[1]))
    }
}
