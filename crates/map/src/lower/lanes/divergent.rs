//! A loop that the lanes leave at different times. It runs until the last has left.

use gridlift_ir::{Builder, Carried, Kind, Loop, Op, Stmt, Type, Value, free_variables};

use super::vectorise::Vectoriser;

/// The integers that the loop carries. LLVM would pack narrower masks, and unpack them again for each use.
#[derive(Clone, Copy)]
struct Word(Type);

impl Word {
    fn for_data_of(inner: &Loop) -> Self {
        let is_wide = |own: &Carried| own.current.ty().bits() > 32;
        Self(if inner.carried.iter().any(is_wide) {
            Type::I64
        } else {
            Type::I32
        })
    }

    fn widened(self, vector: Value) -> Value {
        let ty = vector.ty().with_lanes(1);
        if (ty.is_integer() || ty == Type::BOOL) && ty.bits() < self.0.bits() {
            vector.cast(Op::SExt, self.0)
        } else {
            vector
        }
    }
}

fn narrowed(vector: Value, ty: Type) -> Value {
    match ty {
        _ if ty == vector.ty().with_lanes(1) => vector,
        Type::BOOL => vector.less(0),
        _ => vector.cast(Op::Trunc, ty),
    }
}

/// The last value of something that the loop only hands out, if that follows from where and why the loop has ended.
fn at_exit(inner: &Loop, own: &Carried, last_counter: Value, would_repeat: Value) -> Option<Value> {
    let mut all_next = inner
        .carried
        .iter()
        .map(|other| other.next)
        .chain([inner.repeat]);
    let is_read = free_variables(&inner.body).contains(&own.current)
        || all_next.any(|next| next.uses(own.current));
    let last =
        (own.next.replaced(inner.repeat, would_repeat)).replaced(inner.counter, last_counter);
    let varying = inner.varying();
    (!is_read && !last.uses_any(|used| varying.contains(used))).then_some(last)
}

impl Vectoriser {
    pub(super) fn divergent(&mut self, b: &mut Builder, inner: &Loop, guard: Value, mask: Value) {
        let limit = inner.limit.filter(|&limit| !self.along.varies(limit));
        let own_limit = inner.limit.filter(|&limit| self.along.varies(limit));
        let allows = |count: Value| own_limit.map_or(true.into(), |limit| count.less(limit));
        let word = Word::for_data_of(inner);
        let starts = mask & self.wide(allows(0.into()));
        let mut active = Carried::new(word.widened(starts));
        let is_active = active.current.less(0);
        let mut trips = Carried::new(active.current.like(0));
        trips.next = trips.current - active.current;

        let last_counter = self.varying(trips.result - 1);
        let would_repeat = self.varying(active.result.less(0));
        let can_count = word.0 == Type::I64 && own_limit.is_none();
        let mut kept = Vec::new();
        let mut carried = Vec::new();
        for old in &inner.carried {
            let initial = self.wide(old.initial);
            let result = match at_exit(inner, old, last_counter, would_repeat).filter(|_| can_count)
            {
                Some(last) => trips.result.equals(0).select(initial, self.wide(last)),
                None => {
                    let new = *carried.push_mut(Carried::new(word.widened(initial)));
                    kept.push(old);
                    self.vectors
                        .insert(old.current, narrowed(new.current, old.current.ty()));
                    narrowed(new.result, old.result.ty())
                }
            };
            self.vectors.insert(old.result, result);
        }
        let body = self.block(&inner.body, is_active);
        for (new, old) in carried.iter_mut().zip(&kept) {
            new.next = is_active.select(word.widened(self.wide(old.next)), new.current);
        }
        let goes_on = self.wide(inner.repeat & allows(inner.counter + 1));
        active.next = active.current & word.widened(goes_on);
        carried.push(active);
        carried.extend((kept.len() < inner.carried.len()).then_some(trips));
        let built = Loop {
            counter: inner.counter,
            limit,
            repeat: active.next.less(0).any(),
            carried,
            body,
            unroll: Some(1),
            may_regroup: false,
        };
        b.extend([Stmt::new(guard & starts.any(), Kind::Loop(Box::new(built)))]);
    }

    /// A new variable that stands for a lane of this vector.
    fn varying(&mut self, vector: Value) -> Value {
        let variable = Value::variable(vector.ty().with_lanes(1));
        self.along.add_varying(variable);
        self.vectors.insert(variable, vector);
        variable
    }
}
