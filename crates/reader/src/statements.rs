//! Reads statements.

use gridlift_ir::{Block, Carried, Kind, Loop, Memory, Place, Stmt, Target, Type, Value};

use crate::syntax::{Node, Parts, Result, Rule, fault, number};
use crate::values::unquoted;
use crate::{Reader, names};

impl Reader {
    pub(crate) fn block(&mut self, node: Node) -> Result<Block> {
        let mut block = Block::new();
        for part in node.into_inner() {
            if part.as_rule() == Rule::binding {
                self.bind(part)?;
            } else {
                block.push(self.statement(part)?);
            }
        }
        Ok(block)
    }

    fn statement(&mut self, node: Node) -> Result<Stmt> {
        let mut parts = Parts::of(&node);
        let guard = self
            .optional_value(&mut parts, Rule::guard)?
            .unwrap_or(true.into());
        Ok(Stmt {
            guard,
            line: node.line_col().0 as u32,
            kind: self.kind(parts.next())?,
        })
    }

    fn optional_value(&self, parts: &mut Parts, rule: Rule) -> Result<Option<Value>> {
        parts
            .inside(rule)
            .map(|value| self.value(value))
            .transpose()
    }

    fn kind(&mut self, node: Node) -> Result<Kind> {
        let mut parts = Parts::of(&node);
        Ok(match node.as_rule() {
            Rule::load => {
                let result = self.definition(parts.next())?;
                Kind::Load {
                    result,
                    place: self.place(parts.next(), result.ty())?,
                }
            }
            Rule::store => {
                let target = parts.next();
                let value = self.value(parts.next())?;
                Kind::Store {
                    place: self.place(target, value.ty())?,
                    value,
                }
            }
            Rule::update => {
                let atomic = parts.has(Rule::atomic);
                let word = parts.next();
                let op = names::operation(word.as_str())
                    .ok_or_else(|| fault(&word, "there is no such operation"))?;
                let target = parts.next();
                let value = self.value(parts.next())?;
                Kind::Update {
                    place: self.place(target, value.ty())?,
                    op,
                    value,
                    atomic,
                }
            }
            Rule::exchange => {
                let result = self.definition(parts.next())?;
                Kind::Exchange {
                    result,
                    place: self.place(parts.next(), result.ty())?,
                    value: self.value(parts.next())?,
                }
            }
            Rule::accumulate => {
                let fold = number(&Parts::of(&parts.next()).next())?;
                Kind::Accumulate {
                    fold,
                    operands: self.values(parts.next())?,
                }
            }
            Rule::reserve => Kind::Reserve {
                result: self.variable(&parts.next(), Type::PTR)?,
                memory: memory(&parts.next())?,
                bytes: number(&parts.next())?,
            },
            Rule::exit => Kind::Exit {
                target: target(parts.next())?,
                values: self.values(parts.next())?,
            },
            Rule::call => self.call(&node)?,
            Rule::repetition => Kind::Loop(Box::new(self.repetition(&node)?)),
            Rule::group => Kind::Group(self.block(parts.next())?),
            _ => Kind::Barrier,
        })
    }

    fn place(&self, node: Node, ty: Type) -> Result<Place> {
        let mut parts = Parts::of(&node);
        let memory = memory(&parts.next())?;
        let mut place = Place::new(self.value(parts.next())?, memory, ty);
        place.stride = self.optional_value(&mut parts, Rule::stride)?;
        place.align = parts.number_in(Rule::alignment)?.unwrap_or(place.align);
        Ok(place)
    }

    fn call(&mut self, node: &Node) -> Result<Kind> {
        let mut parts = Parts::of(node);
        let results = parts
            .optional(Rule::definitions)
            .map(|all| self.definitions(all))
            .transpose()?;
        let word = parts.optional(Rule::word).map_or("", |word| word.as_str());
        let symbol = parts
            .optional(Rule::symbol)
            .map(|symbol| &symbol.as_str()[1..]);
        let callee =
            names::callee(word, symbol).ok_or_else(|| fault(node, "there is no such function"))?;
        Ok(Kind::Call {
            callee,
            arguments: self.values(parts.next())?,
            results: results.unwrap_or_default(),
        })
    }

    fn repetition(&mut self, node: &Node) -> Result<Loop> {
        let mut parts = Parts::of(node);
        let counter = self.variable(&parts.next(), Type::I64)?;
        let limit = self.optional_value(&mut parts, Rule::limit)?;
        let mut starts = Vec::new();
        while let Some(start) = parts.optional(Rule::start) {
            let mut sides = Parts::of(&start);
            let current = self.definition(sides.next())?;
            starts.push(Carried {
                current,
                initial: self.value(sides.next())?,
                next: current,
                result: current,
            });
        }
        let may_regroup = parts.has(Rule::regroup);
        let unroll = parts.number_in(Rule::unroll)?;
        let body = self.block(parts.next())?;
        while let Some(part) = parts.either(Rule::binding, Rule::next) {
            if part.as_rule() == Rule::binding {
                self.bind(part)?;
            } else {
                self.next_value(&part, &mut starts)?;
            }
        }
        if starts
            .iter()
            .any(|carried| carried.result == carried.current)
        {
            return Err(fault(node, "each value that a loop carries needs a `next`"));
        }
        let repeat = self
            .optional_value(&mut parts, Rule::condition)?
            .unwrap_or(true.into());
        Ok(Loop {
            counter,
            limit,
            repeat,
            carried: starts,
            body,
            unroll,
            may_regroup,
        })
    }

    fn next_value(&mut self, node: &Node, all: &mut [Carried]) -> Result<()> {
        let mut parts = Parts::of(node);
        let current = self.value(parts.next())?;
        let carried = all.iter_mut().find(|carried| carried.current == current);
        let carried =
            carried.ok_or_else(|| fault(node, "this loop does not carry that variable"))?;
        carried.next = self.value(parts.next())?;
        carried.result = self.variable(&parts.next(), current.ty())?;
        Ok(())
    }
}

fn memory(node: &Node) -> Result<Memory> {
    names::memory(node.as_str()).ok_or_else(|| fault(node, "no array has so high a number"))
}

fn target(node: Node) -> Result<Target> {
    let mut parts = Parts::of(&node);
    Ok(match node.as_rule() {
        Rule::source => Target::Source(number(&parts.next())?),
        Rule::broken => Target::Broken(unquoted(&parts.next()).leak()),
        _ => Target::Return,
    })
}
