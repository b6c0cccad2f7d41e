//! The text form, which `gridlift-reader` reads again. Variables are numbered in order of appearance, so equal programs print alike.

use std::collections::HashMap;
use std::fmt::Write;

use crate::{
    Callee, DeviceOperation, Facts, FloatOrder, Kind, Loop, Memory, Node, Op, Place, Program,
    Region, Role, Routine, Scalar, Stmt, Target, Transient, Type, Value,
};

/// Expressions longer than this are given a name, so that shared ones do not repeat.
const LONGEST_EXPRESSION: usize = 90;

/// Prints statements and values with one numbering.
#[derive(Default)]
pub struct Printer {
    text: String,
    depth: usize,
    names: HashMap<Value, String>,
    facts: Facts,
    /// Whether variables go without their names from the source.
    is_anonymous: bool,
}

/// One value.
pub fn value(value: Value) -> String {
    let mut printer = Printer::default();
    let last = printer.value(value);
    printer.text + &last
}

/// A block.
pub fn block(block: &[Stmt]) -> String {
    let mut printer = Printer::default();
    printer.block(block);
    printer.text
}

/// A region.
pub fn region(region: &Region) -> String {
    let mut printer = Printer {
        facts: region.facts.clone(),
        ..Printer::default()
    };
    let inputs = printer.definitions(&region.input_variables());
    printer.nested(&format!("region({inputs})"), |printer| {
        for &Transient {
            start,
            bytes,
            is_blank,
        } in &region.surroundings.transients
        {
            let [start, bytes] = [start, bytes].map(|value| printer.value(value));
            printer.line(&format!(
                "transient {start}, {bytes} {}bytes",
                if is_blank { "blank " } else { "" }
            ));
        }
        if !region.surroundings.prelude.is_empty() {
            printer.nested("prelude", |printer| {
                printer.block(&region.surroundings.prelude)
            });
        }
        printer.block(&region.body);
    });
    printer.text
}

/// Every routine of a program.
pub fn program(program: &Program) -> String {
    let of_routine = |routine: &Routine| Printer::default().routine(&routine.name, routine);
    program.routines.iter().map(of_routine).collect()
}

/// A text that is the same for two routines which differ only in their names, and in those of their variables.
pub fn fingerprint(routine: &Routine) -> String {
    let printer = Printer {
        is_anonymous: true,
        ..Printer::default()
    };
    printer.routine("", routine)
}

/// The type of an operation whose text names none.
pub fn usual_type(op: Op, operands: &[Value]) -> Option<Type> {
    let ty = operands.get(usize::from(op == Op::Select))?.ty();
    Some(if op.is_comparison() {
        Type::BOOL.with_lanes(ty.lanes)
    } else {
        ty
    })
}

impl Printer {
    /// Everything printed so far.
    pub fn finish(self) -> String {
        self.text
    }

    /// Prints one line.
    pub fn line(&mut self, line: &str) {
        let _ = writeln!(self.text, "{:indent$}{line}", "", indent = self.depth * 2);
    }

    /// Prints a heading, and what `write` prints in braces.
    pub fn nested(&mut self, heading: &str, write: impl FnOnce(&mut Self)) {
        self.line(&format!("{heading} {{"));
        self.depth += 1;
        write(self);
        self.depth -= 1;
        self.line("}");
    }

    /// Prints statements.
    pub fn block(&mut self, block: &[Stmt]) {
        for stmt in block.iter() {
            self.stmt(stmt);
        }
    }

    /// The text of a value. Long parts are printed first, on lines of their own.
    pub fn value(&mut self, value: Value) -> String {
        if let Some(name) = self.names.get(&value) {
            return name.clone();
        }
        let text = match value.node() {
            Node::Constant(_) => return constant(value),
            Node::Symbol(name) => return format!("@{name}"),
            Node::Text(text) => return quoted(&text),
            Node::Variable => return self.name(value, '%'),
            Node::Apply(op, operands) => self.operation(op, value.ty(), &operands),
        };
        if text.len() <= LONGEST_EXPRESSION {
            return text;
        }
        let name = self.name(value, '$');
        self.line(&format!("let {name} = {text}"));
        name
    }

    /// The text of several values.
    pub fn list(&mut self, values: &[Value]) -> String {
        values
            .iter()
            .map(|&value| self.value(value))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn routine(mut self, name: &str, routine: &Routine) -> String {
        let parameters = self.definitions(&routine.parameters);
        let result = routine
            .result
            .map_or_else(String::new, |ty| format!(" -> {ty}"));
        let role = role(&routine.role);
        let heading = format!("routine {name}({parameters}){result} as {role}");
        self.nested(&heading, |printer| printer.block(&routine.body));
        self.text
    }

    fn name(&mut self, value: Value, sigil: char) -> String {
        let plain = |name: &str| name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        let source = value
            .name()
            .filter(|_| !self.is_anonymous)
            .map_or_else(String::new, |name| format!("{}.", plain(&name)));
        let name = format!("{sigil}{source}{}", self.names.len());
        self.names.insert(value, name.clone());
        name
    }

    fn operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> String {
        let infix = match op {
            Op::Add | Op::FAdd(FloatOrder::Strict) | Op::Offset => "+",
            Op::Sub | Op::FSub(FloatOrder::Strict) => "-",
            Op::Mul | Op::FMul(FloatOrder::Strict) => "*",
            Op::And => "&",
            Op::Or => "|",
            Op::Eq => "==",
            Op::SLt => "<",
            Op::Not => return format!("!{}", self.value(operands[0])),
            _ if usual_type(op, operands) == Some(ty) => {
                return format!("{op}({})", self.list(operands));
            }
            _ => return format!("{op}.{ty}({})", self.list(operands)),
        };
        format!(
            "({} {infix} {})",
            self.value(operands[0]),
            self.value(operands[1])
        )
    }

    fn definitions(&mut self, variables: &[Value]) -> String {
        variables
            .iter()
            .map(|&variable| self.definition(variable))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn definition(&mut self, variable: Value) -> String {
        let mut text = format!("{}: {}", self.value(variable), variable.ty());
        let facts = self.facts.of(variable);
        if let Some(bytes) = facts.object_bytes {
            text += &format!(" object {bytes}");
        }
        if facts.readable_bytes > 0 {
            text += &format!(" readable {}", facts.readable_bytes);
        }
        if facts.is_unread_outside {
            text += " unread";
        }
        if facts.is_blank {
            text += " blank";
        }
        text
    }

    /// `ty` is the type of what is read or written there.
    fn place(&mut self, place: Place, ty: Type) -> String {
        let mut inside = self.value(place.address);
        if let Some(stride) = place.stride {
            inside += &format!(" by {}", self.value(stride));
        }
        if i64::from(place.align) != ty.bytes() {
            inside += &format!(" align {}", place.align);
        }
        format!("{}[{inside}]", memory(place.memory))
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let guard = if stmt.guard.is_true() {
            String::new()
        } else {
            format!("if {} ", self.value(stmt.guard))
        };
        let text = match &stmt.kind {
            Kind::Load { result, place } => {
                format!(
                    "{} = {}",
                    self.definition(*result),
                    self.place(*place, result.ty())
                )
            }
            Kind::Store { place, value } => format!(
                "{} = {}",
                self.place(*place, value.ty()),
                self.value(*value)
            ),
            Kind::Update {
                place,
                op,
                value,
                atomic,
            } => {
                let atomic = if *atomic { "atomic " } else { "" };
                format!(
                    "{atomic}update {op} {}, {}",
                    self.place(*place, value.ty()),
                    self.value(*value)
                )
            }
            Kind::Exchange {
                result,
                place,
                value,
            } => {
                let operands =
                    format!("{}, {}", self.place(*place, value.ty()), self.value(*value));
                format!("{} = exchange {operands}", self.definition(*result))
            }
            Kind::Accumulate { fold, operands } => format!("fold{fold} <- {}", self.list(operands)),
            Kind::Call {
                callee: function,
                arguments,
                results,
            } => {
                let results = if results.is_empty() {
                    String::new()
                } else {
                    self.definitions(results) + " = "
                };
                format!(
                    "{results}call {}({})",
                    callee(function),
                    self.list(arguments)
                )
            }
            Kind::Reserve {
                result,
                bytes,
                memory: kind,
            } => {
                format!(
                    "{} = reserve {} {bytes}",
                    self.value(*result),
                    memory(*kind)
                )
            }
            Kind::Barrier => "barrier".into(),
            Kind::Exit {
                target: way,
                values,
            } => format!("exit {} [{}]", target(*way), self.list(values)),
            Kind::Group(body) => {
                let heading = if guard.is_empty() {
                    "group"
                } else {
                    guard.trim_end()
                };
                return self.nested(heading, |printer| printer.block(body));
            }
            Kind::Loop(inner) => return self.repetition(&guard, inner),
        };
        self.line(&(guard + &text));
    }

    fn repetition(&mut self, guard: &str, inner: &Loop) {
        let mut heading = format!("{guard}loop {}", self.value(inner.counter));
        if let Some(limit) = inner.limit {
            heading += &format!(" < {}", self.value(limit));
        }
        for carried in &inner.carried {
            heading += &format!(
                ", {} = {}",
                self.definition(carried.current),
                self.value(carried.initial)
            );
        }
        if inner.may_regroup {
            heading += " regroup";
        }
        if let Some(times) = inner.unroll {
            heading += &format!(" unroll {times}");
        }
        self.nested(&heading, |printer| {
            printer.block(&inner.body);
            for carried in &inner.carried {
                let [current, next, result] = [carried.current, carried.next, carried.result]
                    .map(|value| printer.value(value));
                printer.line(&format!("next {current} = {next} -> {result}"));
            }
            if !inner.repeat.is_true() {
                let repeat = printer.value(inner.repeat);
                printer.line(&format!("while {repeat}"));
            }
        });
    }
}

fn constant(value: Value) -> String {
    let ty = value.ty();
    let literal = match (ty.scalar, value.real()) {
        (_, Some(real)) if !real.is_finite() => format!("{:#x}", value.bits().unwrap_or_default()),
        (Scalar::F32, Some(real)) => format!("{:?}", real as f32),
        (_, Some(real)) => format!("{real:?}"),
        (Scalar::Bool, _) => value.is_true().to_string(),
        _ => value.signed().unwrap_or_default().to_string(),
    };
    if [Type::BOOL, Type::I64, Type::F64].contains(&ty) {
        literal
    } else {
        format!("{literal}:{ty}")
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn memory(memory: Memory) -> String {
    match memory {
        Memory::Host => "host".into(),
        Memory::Array(number) => format!("array{number}"),
        Memory::Private => "private".into(),
        Memory::Shared => "shared".into(),
    }
}

fn target(target: Target) -> String {
    match target {
        Target::Source(exit) => format!("source {exit}"),
        Target::Return => "return".into(),
        Target::Broken(what) => format!("broken {}", quoted(what)),
    }
}

fn callee(callee: &Callee) -> String {
    match callee {
        Callee::Maths(function) => format!("maths @{}", function.name()),
        Callee::MathsWithErrno(function) => format!("maths_with_errno @{}", function.name()),
        Callee::Fill => "fill".into(),
        Callee::Copy => "copy".into(),
        Callee::Allocate(name) => format!("allocate @{name}"),
        Callee::Free => "free".into(),
        Callee::IsReadable => "is_readable".into(),
        Callee::FreeRegisters => "free_registers".into(),
        Callee::Named(name) => format!("@{name}"),
        Callee::Fatal(name) => format!("fatal @{name}"),
        Callee::Pointer => "pointer".into(),
        Callee::Device(DeviceOperation::MultiplyTiles { rows, columns }) => {
            format!("multiply_tiles.{rows}.{columns}")
        }
        Callee::Device(DeviceOperation::ShuffleDown) => "shuffle_down".into(),
        Callee::Device(DeviceOperation::StartCopy {
            from,
            element,
            count,
        }) => {
            format!("start_copy.{}.{element}.{count}", memory(*from))
        }
        Callee::Device(DeviceOperation::CloseCopies) => "close_copies".into(),
        Callee::Device(DeviceOperation::AwaitCopies { open }) => format!("await_copies.{open}"),
    }
}

fn role(role: &Role) -> String {
    match role {
        Role::Entry => "entry".into(),
        Role::Host => "host".into(),
        Role::Bookkeeping => "bookkeeping".into(),
        Role::Fallback => "fallback".into(),
        Role::Task {
            vector_bytes,
            stays_scalar,
        } => {
            format!(
                "task {vector_bytes}{}",
                if *stays_scalar { " scalar" } else { "" }
            )
        }
        Role::Kernel {
            group_size,
            resident,
            arrays,
        } => {
            let resident =
                resident.map_or_else(String::new, |groups| format!(" resident {groups}"));
            let arrays: Vec<String> = arrays.iter().map(u32::to_string).collect();
            format!(
                "kernel {group_size}{resident} arrays [{}]",
                arrays.join(", ")
            )
        }
    }
}
