//! Cuts a plan into several routines. LLVM need not optimise those that only keep the books, or that seldom run, and some
//! of its passes take quadratic time in a function's length.

use std::collections::HashMap;

use gridlift_ir::{
    Block, Builder, Callee, Kind, Memory, Role, Routine, Stmt, Target, Type, Value, any_stmt,
    free_variables, walk, walk_mut,
};

/// The statements in a piece, which are those of a handful of nests. A plan is cut if it has two pieces' worth.
const PIECE: usize = 600;
/// A shorter plan for the cores is optimised as a whole. It has a nest or two, whose calls may be over in microseconds.
pub const LONG_CPU_PLAN: usize = 250;
/// One call of a GPU's driver takes longer than all of a short plan.
pub const LONG_GPU_PLAN: usize = 0;
/// Less bookkeeping than this is not worth a routine of its own.
const LEAST_BOOKKEEPING: usize = 30;

struct Outliner<'a> {
    plan: &'a str,
    /// That of the pieces with loops of the user's own.
    role_of_loops: Role,
    uses: HashMap<Value, usize>,
    pieces: Vec<Routine>,
}

/// Cuts the plan among the routines if it has at least `long_plan` statements, and adds its pieces to them.
pub fn cut(routines: &mut Vec<Routine>, plan: &str, long_plan: usize) {
    let Some(Routine { body, role, .. }) = (routines.iter_mut())
        .find(|routine| routine.name == plan && size(&routine.body) >= long_plan)
    else {
        return;
    };
    let mut outliner = Outliner {
        plan,
        role_of_loops: role.clone(),
        uses: count_uses(body),
        pieces: Vec::new(),
    };
    if has_own_loop(body) {
        outliner.set_bookkeeping_apart(body);
    } else {
        *role = Role::Bookkeeping;
    }
    outliner.block(body);
    routines.extend(outliner.pieces);
}

/// Calls a block that hands no variable on to the code after it. Returns the routine that it becomes.
pub fn as_fallback(b: &mut Builder, name: String, block: Block) -> Routine {
    call_as_routine(b, block, name, Role::Fallback, |_| false)
}

fn calls_runtime(block: &[Stmt]) -> bool {
    any_stmt(block, |stmt| {
        matches!(
            stmt.kind,
            Kind::Call {
                callee: Callee::Pointer,
                ..
            }
        )
    })
}

/// A loop that never calls the runtime is the user's own, and may be hot.
fn has_own_loop(block: &[Stmt]) -> bool {
    any_stmt(block, |stmt| {
        stmt.as_loop().is_some() && !calls_runtime(stmt.body())
    })
}

fn size(block: &[Stmt]) -> usize {
    block.iter().map(|stmt| 1 + size(stmt.body())).sum()
}

fn count_uses(block: &[Stmt]) -> HashMap<Value, usize> {
    let mut uses = HashMap::new();
    walk(block, &mut |stmt| {
        for value in stmt.operands().into_iter().chain(stmt.trailing_operands()) {
            value
                .variables()
                .iter()
                .for_each(|&variable| *uses.entry(variable).or_default() += 1);
        }
    });
    uses
}

impl Outliner<'_> {
    /// The tests that lead to a group stay where they are, so a group that is skipped costs no call.
    fn set_bookkeeping_apart(&mut self, block: &mut Block) {
        for stmt in block {
            let is_apart = matches!(&stmt.kind, Kind::Group(body)
                if size(body) >= LEAST_BOOKKEEPING && calls_runtime(body) && !has_own_loop(body));
            match stmt.body_mut() {
                Some(body) if is_apart => {
                    self.block(body);
                    *body = Builder::build(|b| self.call(b, std::mem::take(body)));
                }
                Some(body) => self.set_bookkeeping_apart(body),
                None => {}
            }
        }
    }

    /// A block that never calls the runtime is the user's own, and may be too hot for calls.
    fn block(&mut self, block: &mut Block) {
        if size(block) < 2 * PIECE || !calls_runtime(block) {
            return;
        }
        let mut b = Builder::default();
        let mut piece = Block::new();
        let mut length = 0;
        for mut stmt in std::mem::take(block) {
            stmt.body_mut()
                .into_iter()
                .for_each(|body| self.block(body));
            length += 1 + size(stmt.body());
            piece.push(stmt);
            if length >= PIECE {
                self.call(&mut b, std::mem::take(&mut piece));
                length = 0;
            }
        }
        b.extend(piece);
        *block = b.finish();
    }

    fn call(&mut self, b: &mut Builder, piece: Block) {
        let own_uses = count_uses(&piece);
        let is_used_later = |variable: &Value| self.uses.get(variable) > own_uses.get(variable);
        let name = format!("{}{}", self.plan, self.pieces.len());
        let role = if has_own_loop(&piece) {
            self.role_of_loops.clone()
        } else {
            Role::Bookkeeping
        };
        let routine = call_as_routine(b, piece, name, role, is_used_later);
        self.pieces.push(routine);
    }
}

/// The new routine returns 0 if the plan goes on, or else one more than the plan returns.
fn call_as_routine(
    b: &mut Builder,
    mut piece: Block,
    name: String,
    role: Role,
    is_used_later: impl Fn(&Value) -> bool,
) -> Routine {
    // Memory that outlasts the piece stays the caller's. What the block itself reserves may be reached in any way.
    let outermost: Vec<_> = piece
        .iter()
        .filter(|stmt| stmt.body().is_empty())
        .flat_map(Stmt::definitions)
        .collect();
    walk_mut(&mut piece, &mut |stmt| match &stmt.kind {
        Kind::Reserve { result, .. } if is_used_later(result) || outermost.contains(result) => {
            b.push(std::mem::replace(&mut stmt.kind, Kind::Group(Block::new())));
        }
        Kind::Exit {
            target: Target::Return,
            values,
        } => {
            let values = vec![values[0].select(2.into(), 1)];
            stmt.kind = Kind::Exit {
                target: Target::Return,
                values,
            };
        }
        _ => {}
    });
    let results: Vec<_> = piece
        .iter()
        .flat_map(Stmt::definitions)
        .filter(is_used_later)
        .collect();
    let record = b.reserve(Memory::Private, 8 * results.len() as i64);
    let field = |position: usize| record.offset(8 * position as i64);
    piece.extend(Builder::build(|b| {
        results
            .iter()
            .enumerate()
            .for_each(|(position, &result)| b.store(Memory::Host, field(position), result));
        b.leave(0.into());
    }));
    let parameters = Vec::from_iter(free_variables(&piece));
    let status = b.call(
        Callee::Pointer,
        &[&[Value::symbol(&name)], &parameters[..]].concat(),
        Type::I64,
    );
    b.when(!status.equals(0), |b| b.leave(status.equals(2)));
    for (position, &result) in results.iter().enumerate() {
        b.push(Kind::Load {
            result,
            place: gridlift_ir::Place::new(field(position), Memory::Host, result.ty()),
        });
    }
    Routine {
        name,
        role,
        parameters,
        result: Some(Type::I64),
        body: piece,
    }
}
