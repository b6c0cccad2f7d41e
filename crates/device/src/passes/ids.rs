//! `ids`: lowers neutral and OpenCL position queries, barriers and kernel marks to a vendor's own.

use std::collections::HashMap;

use gridlift_llvm::{Builder, IntPredicate, Item, Ordering, Ty};

use crate::analysis::launch::required_group;
use crate::analysis::queries::{Query, is_barrier};
use crate::vendor::{AXES, KERNEL_ATTRIBUTE, Vendor, builtin_name, builtin_symbol};
use crate::{Error, Module};

/// OpenCL's `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`.
const FENCE_ALL_MEMORY: i64 = 3;

/// Offsets in an HSA dispatch packet: three 16-bit group sizes, then three 32-bit sizes of the grid in threads.
pub(crate) const PACKET_GROUP_SIZE: i64 = 4;
const PACKET_GRID_SIZE: i64 = 12;

pub(crate) fn run(module: Module) -> Result<(), Error> {
    let vendor = Vendor::required(module, "ids")?;
    let mut replaced = Vec::new();
    for function in module.definitions() {
        let exact_group = required_group(function)?
            .filter(|_| function.text_attribute(KERNEL_ATTRIBUTE).is_some());
        if let Some([size, ..]) = exact_group {
            mark_kernel(module, vendor, function, size);
        }
        let calls = function.instructions();
        let barriers: Vec<_> = calls
            .iter()
            .copied()
            .filter(|&call| is_barrier(call))
            .collect();
        let queries: Vec<_> = calls
            .into_iter()
            .filter(|&call| Query::of(call).is_some())
            .collect();
        if !(vendor == Vendor::Spir && already_lowered(function, &queries)) {
            replaced.extend(queries.iter().filter_map(|call| call.called_function()));
            lower_queries(vendor, function, exact_group, &queries);
        }
        for call in barriers {
            replaced.extend(call.called_function());
            lower_barrier(module, vendor, call);
        }
    }
    super::erase_unused(replaced);
    Ok(())
}

fn mark_kernel(module: Module, vendor: Vendor, function: Item, size: u64) {
    function.set_convention(vendor.kernel_convention());
    if vendor == Vendor::Nvidia {
        return function.set_text_attribute("nvvm.reqntid", &format!("{size},1,1"));
    }
    function.set_metadata(
        "reqd_work_group_size",
        &[size as i64, 1, 1].map(|n| module.integer_type(32).constant(n)),
    );
    if vendor == Vendor::Amd {
        function.set_text_attribute("amdgpu-flat-work-group-size", &format!("{size},{size}"));
        function.set_text_attribute("uniform-work-group-size", "true");
    }
}

/// OpenCL's names are SPIR-V's own, so there the work is done once each is read just once, at entry.
fn already_lowered(function: Item, queries: &[Item]) -> bool {
    let mut seen = std::collections::HashSet::new();
    queries.iter().all(|&call| {
        let (query, dimension) = Query::of(call).expect("only queries are listed");
        call.called_function()
            .is_some_and(|callee| builtin_name(&callee.name()).is_some())
            && call.parent() == function.blocks()[0]
            && dimension
                .unsigned()
                .is_some_and(|axis| axis < 3 && seen.insert((query, axis)))
    })
}

fn lower_queries(vendor: Vendor, function: Item, exact_group: Option<[u64; 3]>, queries: &[Item]) {
    let mut entry = Entry {
        builder: Builder::at_entry(function),
        vendor,
        exact_group,
        read: HashMap::new(),
    };
    // The entry's builder may stand before one of the calls, so none is erased until all are answered.
    let answers: Vec<_> = queries.iter().map(|&call| entry.answer(call)).collect();
    drop(entry);
    queries
        .iter()
        .zip(answers)
        .for_each(|(call, answer)| call.replace_by(answer));
}

fn lower_barrier(module: Module, vendor: Vendor, call: Item) {
    if vendor == Vendor::Spir
        && call
            .called_function()
            .is_some_and(|callee| builtin_name(&callee.name()).is_some())
    {
        return;
    }
    let builder = Builder::before(call);
    match vendor {
        Vendor::Nvidia => {
            builder.call_function(
                module.intrinsic("llvm.nvvm.barrier.cta.sync.aligned.all", &[]),
                &[builder.integer(32, 0)],
            );
        }
        Vendor::Amd => {
            builder.fence(Ordering::LLVMAtomicOrderingRelease, "workgroup");
            builder.call_intrinsic("llvm.amdgcn.s.barrier", &[]);
            builder.fence(Ordering::LLVMAtomicOrderingAcquire, "workgroup");
        }
        Vendor::Spir => {
            let ty = module.void_type().function(&[module.integer_type(32)]);
            let barrier = module.declare_with(
                "_Z7barrierj",
                ty,
                vendor.function_convention(),
                &["convergent", "nounwind"],
            );
            builder.call_function(barrier, &[builder.integer(32, FENCE_ALL_MEMORY)]);
        }
    }
    call.erase();
}

/// Reads registers at a function's entry, each at most once.
struct Entry {
    builder: Builder,
    vendor: Vendor,
    exact_group: Option<[u64; 3]>,
    read: HashMap<(Query, usize), Item>,
}

impl Entry {
    fn answer(&mut self, call: Item) -> Item {
        let (query, dimension) = Query::of(call).expect("only queries are listed");
        let here = Builder::before(call);
        let beyond = call.ty().constant(query.beyond_grid());
        match dimension.unsigned() {
            Some(axis @ 0..3) => here.resize_unsigned(self.get(query, axis as usize), call.ty()),
            Some(_) => beyond,
            None => (0..3).fold(beyond, |otherwise, axis| {
                let value = here.resize_unsigned(self.get(query, axis), call.ty());
                let wanted = here.compare(
                    IntPredicate::LLVMIntEQ,
                    dimension,
                    dimension.ty().constant(axis as i64),
                );
                here.select(wanted, value, otherwise)
            }),
        }
    }

    fn get(&mut self, query: Query, axis: usize) -> Item {
        if let Some(&value) = self.read.get(&(query, axis)) {
            return value;
        }
        let value = match (self.exact_group, query, self.vendor) {
            (Some(sizes), Query::LocalSize | Query::FullSize, _) => {
                self.builder.integer(32, sizes[axis] as i64)
            }
            (Some(sizes), Query::LocalId, _) if sizes[axis] == 1 => self.builder.integer(32, 0),
            (_, _, Vendor::Spir) => self.opencl(query, axis),
            (_, Query::GlobalId, _) => {
                let [group, size, local, offset] = [
                    Query::GroupId,
                    Query::FullSize,
                    Query::LocalId,
                    Query::GlobalOffset,
                ]
                .map(|q| self.wide(q, axis));
                let id = self.builder.add(self.builder.mul(group, size), local);
                if offset.is_null() {
                    id
                } else {
                    self.builder.add(id, offset)
                }
            }
            (_, _, Vendor::Nvidia) => self.nvidia(query, axis),
            (_, _, Vendor::Amd) => self.amd(query, axis),
        };
        self.read.insert((query, axis), value);
        value
    }

    fn wide(&mut self, query: Query, axis: usize) -> Item {
        let value = self.get(query, axis);
        self.builder
            .resize_unsigned(value, self.builder.module.integer_type(64))
    }

    fn opencl(&self, query: Query, axis: usize) -> Item {
        let module = self.builder.module;
        let narrow = module.triple().starts_with("spir-") || module.triple().starts_with("spirv32");
        let ty = module
            .integer_type(if narrow { 32 } else { 64 })
            .function(&[module.integer_type(32)]);
        let flags = ["memory", "nounwind", "willreturn"];
        let function = module.declare_with(
            &builtin_symbol(query.opencl_name(), "j"),
            ty,
            self.vendor.function_convention(),
            &flags,
        );
        self.builder.call_function(
            function,
            &[function.pointee().members()[1].constant(axis as i64)],
        )
    }

    fn nvidia(&mut self, query: Query, axis: usize) -> Item {
        let register = match query {
            Query::LocalId => "tid",
            Query::GroupId => "ctaid",
            Query::LocalSize => "ntid",
            Query::GroupCount => "nctaid",
            Query::FullSize => return self.get(Query::LocalSize, axis),
            Query::GlobalSize => {
                let [count, size] =
                    [Query::GroupCount, Query::LocalSize].map(|query| self.wide(query, axis));
                return self.builder.mul(count, size);
            }
            Query::GlobalOffset | Query::GlobalId => return self.builder.integer(64, 0),
        };
        self.builder.call_intrinsic(
            &format!("llvm.nvvm.read.ptx.sreg.{register}.{}", AXES[axis]),
            &[],
        )
    }

    fn amd(&mut self, query: Query, axis: usize) -> Item {
        let module = self.builder.module;
        let step = axis as i64;
        match query {
            Query::LocalId => self
                .builder
                .call_intrinsic(&format!("llvm.amdgcn.workitem.id.{}", AXES[axis]), &[]),
            Query::GroupId => self
                .builder
                .call_intrinsic(&format!("llvm.amdgcn.workgroup.id.{}", AXES[axis]), &[]),
            Query::FullSize => self.field(
                "llvm.amdgcn.dispatch.ptr",
                PACKET_GROUP_SIZE + 2 * step,
                module.integer_type(16),
            ),
            Query::GlobalSize => self.field(
                "llvm.amdgcn.dispatch.ptr",
                PACKET_GRID_SIZE + 4 * step,
                module.integer_type(32),
            ),
            Query::GroupCount => {
                let [threads, size] =
                    [Query::GlobalSize, Query::FullSize].map(|query| self.wide(query, axis));
                let builder = &self.builder;
                builder.udiv(
                    builder.add(threads, builder.sub(size, builder.integer(64, 1))),
                    size,
                )
            }
            Query::LocalSize => {
                let [threads, size, group] = [Query::GlobalSize, Query::FullSize, Query::GroupId]
                    .map(|query| self.wide(query, axis));
                let left = self.builder.sub(threads, self.builder.mul(group, size));
                self.builder.call_intrinsic("llvm.umin", &[left, size])
            }
            Query::GlobalOffset | Query::GlobalId => {
                let first = if super::implicit_inputs::is_version_4(self.builder.module) {
                    0
                } else {
                    40
                };
                self.field(
                    "llvm.amdgcn.implicitarg.ptr",
                    first + 8 * step,
                    module.integer_type(64),
                )
            }
        }
    }

    fn field(&self, structure: &str, offset: i64, ty: Ty) -> Item {
        let load = self.builder.load_typed(
            ty,
            self.builder
                .displace_within(self.builder.call_intrinsic(structure, &[]), offset),
        );
        load.set_metadata("invariant.load", &[]);
        load
    }
}
