//! Positions, barriers and OpenCL's built-in functions.

use gridlift_llvm::Item;
use gridlift_maths::Function;
use spirv::{BuiltIn, Op, OpenclStd100Op, Scope};

use super::assembler::{Id, OPENCL_SET};
use super::kernel::Writer;
use super::memory::ALL_MEMORY;
use crate::Error;
use crate::analysis::queries::{Query, is_barrier};
use crate::targets::undefined_call;
use crate::vendor::builtin_name;

/// The instruction for one of OpenCL's functions on numbers.
fn opencl_function(name: &str) -> Option<OpenclStd100Op> {
    macro_rules! among {
        ($($function:ident)+) => {
            match name {
                $(stringify!($function) => Some(OpenclStd100Op::$function),)+
                _ => None,
            }
        };
    }
    among! {
        acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh cospi
        erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma
        lgamma_r log log2 log10 log1p logb mad maxmag minmag modf nan nextafter pow pown powr remainder remquo
        rint rootn round rsqrt sin sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc clz ctz popcount s_mul_hi u_mul_hi
    }
}

impl Writer<'_> {
    pub fn call(&mut self, call: Item) -> Result<Option<Id>, Error> {
        if is_barrier(call) {
            let words = [
                Scope::Workgroup as u32,
                Scope::Workgroup as u32,
                ALL_MEMORY.bits(),
            ];
            let operands = words.map(|word| self.assembler.number(32, word.into()));
            self.effect(Op::ControlBarrier, &operands);
            return Ok(None);
        }
        if let Some((query, dimension)) = Query::of(call) {
            let axis = dimension.unsigned().ok_or_else(|| self.unsupported(call))?;
            return Ok(Some(self.position(query, axis as u32)));
        }
        let symbol = call.called_function().map(Item::name).unwrap_or_default();
        let name = builtin_name(&symbol).or(Function::from_intrinsic(&symbol).map(Function::name));
        let builtin = name
            .and_then(opencl_function)
            .ok_or_else(|| undefined_call(call))?;
        let ty = self.ty(call.ty())?;
        let mut operands = vec![OPENCL_SET, builtin as u32];
        for argument in call.arguments() {
            // Only `remquo` takes a pointer, for its quotient.
            let int = self.assembler.int(32);
            operands.push(if argument.ty().address_space().is_some() {
                self.typed(argument, 0, int)?
            } else {
                self.value(argument)?
            });
        }
        Ok(Some(self.emit(Op::ExtInst, ty, &operands)))
    }

    fn position(&mut self, query: Query, axis: u32) -> Id {
        let (builtin, name) = match query {
            Query::LocalId => (BuiltIn::LocalInvocationId, "LocalInvocationId"),
            Query::GroupId => (BuiltIn::WorkgroupId, "WorkgroupId"),
            Query::GlobalId => (BuiltIn::GlobalInvocationId, "GlobalInvocationId"),
            Query::LocalSize => (BuiltIn::WorkgroupSize, "WorkgroupSize"),
            Query::FullSize => (BuiltIn::EnqueuedWorkgroupSize, "EnqueuedWorkgroupSize"),
            Query::GroupCount => (BuiltIn::NumWorkgroups, "NumWorkgroups"),
            Query::GlobalSize => (BuiltIn::GlobalSize, "GlobalSize"),
            Query::GlobalOffset => (BuiltIn::GlobalOffset, "GlobalOffset"),
        };
        let variable = self.assembler.builtin(builtin, name);
        self.interface.insert(variable);
        let position = self.assembler.position();
        let long = self.assembler.int(64);
        let all = self.emit(Op::Load, position, &[variable]);
        self.emit(Op::CompositeExtract, long, &[all, axis])
    }
}
