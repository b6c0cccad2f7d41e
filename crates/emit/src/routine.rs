//! One routine: its heading, and its statements as control flow.

use std::collections::{HashMap, HashSet};

use gridlift_ir::{
    Callee, Kind, Loop, Memory, Op, Role, Routine, Stmt, Target, Type, Value, any_stmt,
};
use gridlift_maths::Precision;

use crate::module::{Module, Side, global, quoted};

const AVX2: &str = "+avx2";
const AVX512: &str = "+avx512f,+avx512bw,+avx512dq,+avx512vl";
/// The attributes of calls. The optimiser has had its turn at the maths library, and a second could round differently.
const MATHS_WITH_ERRNO: &str = " nobuiltin";
const PURE_MATHS: &str = " nobuiltin willreturn memory(none)";

/// The code of a block that is still open. What is added to an outer scope comes before the inner ones.
#[derive(Default)]
struct Scope {
    text: String,
    is_loop: bool,
    /// The values that go out of sight with it.
    values: Vec<Value>,
}

pub(crate) struct Writer<'a> {
    pub module: &'a mut Module,
    scopes: Vec<Scope>,
    /// The name of each value in sight, and the depth of its scope.
    known: HashMap<Value, (String, usize)>,
    /// The real pointer behind each reserved block.
    pub reserved: HashMap<Value, String>,
    /// The metadata that sets each kind of memory apart from the others.
    pub alias_scopes: HashMap<Memory, String>,
    pub allocations: String,
    pub name: &'a str,
    /// Whether the back end must be kept from fusing a product with a sum.
    pub fences_products: bool,
    /// Whether it ends up in the user's function, whose every call would pay for aligning the stack.
    pub is_inlined: bool,
    /// The size of the vector registers, if it is a task.
    pub vector_bytes: Option<u32>,
    names: u32,
}

pub(crate) fn write(module: &mut Module, routine: &Routine) {
    let scopes = vec![Scope::default()];
    let name = &routine.name;
    // AVX-512 brings fused multiply-adds with it, and `-ffp-contract=fast` has the back end use them unasked.
    let fences_products = !module.host_fuses
        && matches!(
            routine.role,
            Role::Task {
                vector_bytes: 64..,
                ..
            }
        );
    let is_inlined = matches!(routine.role, Role::Entry);
    let vector_bytes = match routine.role {
        Role::Task { vector_bytes, .. } => Some(vector_bytes),
        _ => None,
    };
    let mut writer = Writer {
        module,
        scopes,
        known: Default::default(),
        reserved: Default::default(),
        alias_scopes: Default::default(),
        allocations: Default::default(),
        name,
        fences_products,
        is_inlined,
        vector_bytes,
        names: 0,
    };
    let mut parameters = Vec::new();
    for (index, &parameter) in routine.parameters.iter().enumerate() {
        parameters.push(format!("{} %p{index}", writer.module.ty(parameter.ty())));
        writer.bind(parameter, format!("%p{index}"));
    }
    match &routine.role {
        Role::Kernel { arrays, .. } => parameters.extend(array_parameters(arrays, &routine.body)),
        Role::Task { .. } => writer.separate_memories(&routine.body),
        Role::Entry | Role::Host | Role::Bookkeeping | Role::Fallback => {}
    }
    writer.block(&routine.body);
    writer.line(if routine.result.is_some() {
        "unreachable"
    } else {
        "ret void"
    });
    let body = format!("{}{}", writer.allocations, writer.scopes[0].text);
    let linkage = if matches!(
        routine.role,
        Role::Host | Role::Bookkeeping | Role::Fallback | Role::Task { .. }
    ) {
        "internal "
    } else {
        ""
    };
    let result = result_type(module, routine.result);
    let attributes = attributes(module, routine);
    let name = global(name);
    let parameters = parameters.join(", ");
    module.define(format!(
        "\ndefine {linkage}{result} {name}({parameters}) {attributes} {{\n{body}}}"
    ));
}

fn result_type(module: &Module, ty: Option<Type>) -> String {
    match ty {
        Some(Type::BOOL) => "zeroext i1".into(),
        Some(ty) => module.ty(ty),
        None => "void".into(),
    }
}

fn attributes(module: &Module, routine: &Routine) -> String {
    let role = &routine.role;
    let mut all: std::collections::BTreeMap<_, _> = module.attributes.iter().cloned().collect();
    match *role {
        Role::Kernel {
            group_size,
            resident,
            ..
        } => {
            let resident = resident
                .map(|groups| format!(" \"gridlift-resident\"=\"{groups}\""))
                .unwrap_or_default();
            return format!("\"gridlift-kernel\"=\"{group_size}\"{resident}");
        }
        Role::Task {
            vector_bytes: bytes @ 32..,
            ..
        } => {
            let added = if bytes == 32 { AVX2 } else { AVX512 };
            all.entry("target-features")
                .and_modify(|own| *own = format!("{own},{added}"))
                .or_insert(added.into());
            all.extend(
                ["min-legal-vector-width", "prefer-vector-width"]
                    .map(|key| (key, (bytes * 8).to_string())),
            );
        }
        _ => {}
    }
    let mut own = String::from(match role {
        Role::Task {
            stays_scalar: true, ..
        } => r#"nounwind noimplicitfloat "gridlift-scheduled""#,
        Role::Task { .. } => r#"nounwind "gridlift-scheduled""#,
        Role::Fallback => r#"nounwind noinline "gridlift-fallback""#,
        Role::Bookkeeping => "nounwind noinline optnone",
        _ => "nounwind",
    });
    // LLVM would spill to a stack that is aligned to 16 bytes, where a wider vector may come to lie across two pages.
    if let Role::Task {
        vector_bytes: bytes @ 32..,
        ..
    } = role
    {
        own += &format!(" alignstack({bytes})");
    }
    all.iter().fold(own, |text, (key, value)| {
        format!("{text} \"{key}\"={}", quoted(value.as_bytes()))
    })
}

/// For each array, the buffer that mirrors it and the host address that the buffer starts at.
fn array_parameters(arrays: &[u32], body: &[Stmt]) -> Vec<String> {
    // LLVM would move accesses to a `noalias` buffer across a barrier.
    let has_barrier = any_stmt(body, |stmt| matches!(stmt.kind, Kind::Barrier));
    let parameters = |&array: &u32| {
        let is_written = any_stmt(body, |stmt| {
            stmt.written()
                .is_some_and(|place| place.memory == Memory::Array(array))
        });
        let promises = match (is_written, has_barrier) {
            (false, _) => " noalias readonly",
            (true, false) => " noalias",
            (true, true) => "",
        };
        format!("ptr addrspace(1){promises} %array{array}, i64 %origin{array}")
    };
    arrays.iter().map(parameters).collect()
}

impl Writer<'_> {
    pub fn fresh(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn line(&mut self, line: &str) {
        let depth = self.scopes.len() - 1;
        self.scopes[depth].text += &format!("  {line}\n");
    }

    fn label(&mut self, label: &str) {
        let depth = self.scopes.len() - 1;
        self.scopes[depth].text += &format!("{label}:\n");
    }

    /// Appends an instruction, and returns the name of its result.
    pub fn instruction(&mut self, text: &str) -> String {
        let name = format!("%{}", self.fresh());
        self.line(&format!("{name} = {text}"));
        name
    }

    pub fn bind(&mut self, value: Value, name: String) {
        let depth = self.scopes.len() - 1;
        self.scopes[depth].values.push(value);
        self.known.insert(value, (name, depth));
    }

    /// The name of a value. It is computed here, or before the outermost loop in which it does not change.
    pub fn value(&mut self, value: Value) -> String {
        if let Some((name, _)) = self.known.get(&value) {
            return name.clone();
        }
        let Some((op, operands)) = value.operation() else {
            return self.leaf(value);
        };
        let names: Vec<_> = operands
            .iter()
            .map(|&operand| self.value(operand))
            .collect();
        let deepest = operands
            .iter()
            .filter_map(|operand| Some(self.known.get(operand)?.1))
            .max()
            .unwrap_or(0);
        let first_loop = (deepest + 1..self.scopes.len()).find(|&depth| self.scopes[depth].is_loop);
        let inner = self
            .scopes
            .split_off(first_loop.unwrap_or(self.scopes.len()));
        let name = self.operation(op, value.ty(), &operands, &names);
        self.bind(value, name.clone());
        self.scopes.extend(inner);
        name
    }

    /// A value with its type before it.
    pub fn typed(&mut self, value: Value) -> String {
        format!("{} {}", self.module.ty(value.ty()), self.value(value))
    }

    /// Writes in a new scope, and returns its text and what `write` returns.
    fn scoped<T>(&mut self, is_loop: bool, write: impl FnOnce(&mut Self) -> T) -> (String, T) {
        self.scopes.push(Scope {
            is_loop,
            ..Scope::default()
        });
        let written = write(self);
        let scope = self.scopes.pop().unwrap_or_default();
        scope
            .values
            .iter()
            .for_each(|value| drop(self.known.remove(value)));
        (scope.text, written)
    }

    fn append(&mut self, text: &str) {
        let depth = self.scopes.len() - 1;
        self.scopes[depth].text += text;
    }

    fn block(&mut self, block: &[Stmt]) {
        for run in block.chunk_by(|a, b| a.guard == b.guard) {
            if run[0].guard.is_true() || run[0].guard.ty().is_vector() {
                for stmt in run.iter() {
                    self.stmt(stmt);
                }
            } else {
                self.guarded(run);
            }
        }
    }

    fn guarded(&mut self, run: &[Stmt]) {
        let guard = self.value(run[0].guard);
        let id = self.fresh();
        let defined: Vec<_> = run.iter().flat_map(Stmt::definitions).collect();
        let (text, names) = self.scoped(false, |this| {
            for stmt in run.iter() {
                this.stmt(stmt);
            }
            defined
                .iter()
                .map(|variable| this.known.get(variable).map(|known| known.0.clone()))
                .collect::<Vec<_>>()
        });
        self.line(&format!(
            "br i1 {guard}, label %{id}.then, label %{id}.else"
        ));
        self.append(&format!("{id}.then:\n{text}  br label %{id}.ran\n"));
        self.append(&format!(
            "{id}.ran:\n  br label %{id}.join\n{id}.else:\n  br label %{id}.join\n{id}.join:\n"
        ));
        for (variable, name) in defined.into_iter().zip(names) {
            let Some(name) = name else { continue };
            let ty = self.module.ty(variable.ty());
            let merged = self.instruction(&format!(
                "phi {ty} [{name}, %{id}.ran], [zeroinitializer, %{id}.else]"
            ));
            self.bind(variable, merged);
        }
        for carried in run
            .iter()
            .filter_map(Stmt::as_loop)
            .flat_map(|inner| &inner.carried)
        {
            let last = self.typed(carried.result);
            let initial = self.typed(carried.initial);
            let chosen = self.instruction(&format!("select i1 {guard}, {last}, {initial}"));
            self.bind(carried.result, chosen);
        }
    }

    /// Writes a statement whose guard holds, or is a mask.
    fn stmt(&mut self, stmt: &Stmt) {
        let mask = Some(stmt.guard).filter(|guard| guard.ty().is_vector() && !guard.is_true());
        match &stmt.kind {
            Kind::Load { result, place } => {
                let loaded = self.load(*place, result.ty(), mask);
                self.bind(*result, loaded);
            }
            Kind::Store { place, value } => self.store(*place, *value, mask),
            Kind::Exchange {
                result,
                place,
                value,
            } => {
                let previous = self.exchange(*place, *value);
                self.bind(*result, previous);
            }
            Kind::Update {
                place,
                op,
                value,
                atomic: true,
            } => self.update_atomically(*place, *op, *value),
            Kind::Update {
                place,
                op,
                value,
                atomic: false,
            } => {
                let old = value.renewed();
                let loaded = self.load(*place, value.ty(), mask);
                self.bind(old, loaded);
                self.store(*place, old.binary(*op, *value), mask);
            }
            Kind::Call {
                callee: Callee::Device(operation),
                arguments,
                results,
            } => self.device_operation(*operation, arguments, results),
            Kind::Call {
                callee: Callee::Maths(function),
                arguments,
                results,
            } if function.is_complex() => {
                self.complex_call(*function, PURE_MATHS, arguments, results)
            }
            Kind::Call {
                callee: Callee::MathsWithErrno(function),
                arguments,
                results,
            } if function.is_complex() => {
                self.complex_call(*function, MATHS_WITH_ERRNO, arguments, results)
            }
            Kind::Call {
                callee,
                arguments,
                results,
            } => self.call(callee, arguments, results.first().copied()),
            Kind::Reserve {
                result,
                bytes,
                memory,
            } => self.reserve(*result, *bytes, *memory),
            Kind::Loop(inner) => self.repeat(inner),
            Kind::Group(body) => self.block(body),
            Kind::Barrier => {
                self.module
                    .declare("declare void @gridlift.barrier() convergent nounwind".into());
                self.line("call void @gridlift.barrier()");
            }
            Kind::Exit {
                target: Target::Return,
                values,
            } => {
                let result = values
                    .first()
                    .map_or("void".into(), |&value| self.typed(value));
                let after = self.fresh();
                self.line(&format!("ret {result}"));
                self.label(&after);
            }
            Kind::Exit { .. } | Kind::Accumulate { .. } => panic!("the mapping left {stmt:?}"),
        }
    }

    /// LLVM would work out a limit that holds a division again in each iteration of a loop that it unrolls.
    fn limit(&mut self, limit: Value) -> String {
        let name = self.value(limit);
        if self.module.side == Side::Device || !divides_by_variable(limit, &mut HashSet::new()) {
            return name;
        }
        self.operation(Op::Opaque, limit.ty(), &[limit], &[name])
    }

    fn repeat(&mut self, inner: &Loop) {
        let runs = self.value(inner.limit.map_or(true.into(), |limit| !limit.less(1)));
        let limit = inner.limit.map(|limit| self.limit(limit));
        let id = self.fresh();
        let initial: Vec<_> = inner
            .carried
            .iter()
            .map(|carried| self.value(carried.initial))
            .collect();
        let (text, (next, again)) = self.scoped(true, |this| {
            this.bind(inner.counter, format!("%{id}.counter"));
            inner
                .carried
                .iter()
                .enumerate()
                .for_each(|(index, c)| this.bind(c.current, format!("%{id}.{index}")));
            this.block(&inner.body);
            let next: Vec<_> = inner
                .carried
                .iter()
                .map(|carried| {
                    if inner.may_regroup {
                        this.regrouped(carried.next)
                    } else {
                        this.value(carried.next)
                    }
                })
                .collect();
            let mut again = this.value(inner.repeat);
            this.line(&format!("%{id}.next = add nuw nsw i64 %{id}.counter, 1"));
            if let Some(limit) = limit {
                let below = this.instruction(&format!("icmp slt i64 %{id}.next, {limit}"));
                again = this.instruction(&format!("and i1 {again}, {below}"));
            }
            (next, again)
        });
        let merge = |this: &Self, index: usize| {
            let ty = this.module.ty(inner.carried[index].current.ty());
            format!(
                "phi {ty} [{}, %{id}.before], [{}, %{id}.end]",
                initial[index], next[index]
            )
        };
        self.append(&format!(
            "  br label %{id}.before\n{id}.before:\n  br i1 {runs}, label %{id}.body, label %{id}.done\n"
        ));
        self.append(&format!(
            "{id}.body:\n  %{id}.counter = phi i64 [0, %{id}.before], [%{id}.next, %{id}.end]\n"
        ));
        (0..next.len())
            .for_each(|index| self.line(&format!("%{id}.{index} = {}", merge(self, index))));
        let hint = inner.unroll.map_or(String::new(), |count| {
            let unroll = self
                .module
                .node(|_| format!("!{{!\"llvm.loop.unroll.count\", i32 {count}}}"));
            format!(
                ", !llvm.loop {}",
                self.module
                    .node(|own| format!("distinct !{{{own}, {unroll}}}"))
            )
        });
        self.append(&format!("{text}  br label %{id}.end\n{id}.end:\n"));
        self.append(&format!(
            "  br i1 {again}, label %{id}.body, label %{id}.done{hint}\n{id}.done:\n"
        ));
        for (index, carried) in inner.carried.iter().enumerate() {
            let last = self.instruction(&merge(self, index));
            self.bind(carried.result, last);
        }
    }

    fn call(&mut self, callee: &Callee, arguments: &[Value], result: Option<Value>) {
        let mut list: Vec<_> = arguments
            .iter()
            .map(|&argument| self.typed(argument))
            .collect();
        let ty = result_type(self.module, result.map(Value::ty));
        let is_single = arguments.iter().any(|argument| argument.ty() == Type::F32);
        let precision = if is_single {
            Precision::Single
        } else {
            Precision::Double
        };
        let mut declared = |name: &str| {
            let types: Vec<_> = arguments
                .iter()
                .map(|argument| self.module.ty(argument.ty()))
                .collect();
            self.module.declare(format!(
                "declare {ty} {}({})",
                global(name),
                types.join(", ")
            ));
            global(name)
        };
        let (target, attributes) = match callee {
            Callee::Maths(function) => (declared(&function.c_name(precision)), PURE_MATHS),
            Callee::MathsWithErrno(function) => {
                (declared(&function.c_name(precision)), MATHS_WITH_ERRNO)
            }
            Callee::Allocate(name) | Callee::Named(name) | Callee::Fatal(name) => {
                (declared(name), "")
            }
            Callee::Free => (declared("free"), ""),
            Callee::FreeRegisters => {
                // Only AVX2 has so few that a tile needs them all.
                const AVX2_REGISTERS: usize = 16;
                let count = if self.module.host_is_x86 {
                    AVX2_REGISTERS
                } else {
                    0
                };
                let clobbers: Vec<_> = (0..count).map(|n| format!("~{{xmm{n}}}")).collect();
                let assembly = format!("asm sideeffect \"\", \"{}\"", clobbers.join(","));
                (assembly, "")
            }
            Callee::IsReadable | Callee::Device(_) => unreachable!("{callee:?} is no function"),
            Callee::Fill | Callee::Copy => {
                list[3] = "i1 false".into();
                (
                    if *callee == Callee::Fill {
                        "@llvm.memset"
                    } else {
                        "@llvm.memmove"
                    }
                    .to_owned(),
                    "",
                )
            }
            Callee::Pointer => {
                assert!(
                    self.module.side == Side::Host,
                    "a kernel calls through a pointer"
                );
                list.remove(0);
                (self.value(arguments[0]), "")
            }
        };
        let call = format!(
            "call {ty} {target}({}) nounwind{attributes}",
            list.join(", ")
        );
        match result {
            Some(result) => {
                let name = self.instruction(&call);
                self.bind(result, name);
            }
            None => self.line(&call),
        }
    }
}

fn divides_by_variable(value: Value, seen: &mut HashSet<Value>) -> bool {
    let Some((op, operands)) = value.operation().filter(|_| seen.insert(value)) else {
        return false;
    };
    matches!(op, Op::UDiv | Op::URem) && operands[1].bits().is_none()
        || operands.iter().any(|&part| divides_by_variable(part, seen))
}
