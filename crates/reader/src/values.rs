//! Reads expressions, and the definitions of variables.

use gridlift_ir::{FloatOrder, Op, Scalar, Type, Value, text};

use crate::syntax::{Node, Parts, Result, Rule, fault, number};
use crate::{Reader, names};

impl Reader {
    pub(crate) fn value(&self, node: Node) -> Result<Value> {
        let mut parts = Parts::of(&node);
        match node.as_rule() {
            Rule::variable | Rule::shorthand => {
                let unknown = || fault(&node, format!("{} is not defined", node.as_str()));
                self.values.get(node.as_str()).copied().ok_or_else(unknown)
            }
            Rule::symbol => Ok(Value::symbol(&node.as_str()[1..])),
            Rule::text => Ok(Value::text(&unquoted(&node))),
            Rule::negation => Ok(!self.value(parts.next())?),
            Rule::infix => self.infix(&node),
            Rule::operation => self.operation(&node),
            _ => constant(&node),
        }
    }

    pub(crate) fn values(&self, node: Node) -> Result<Vec<Value>> {
        node.into_inner().map(|value| self.value(value)).collect()
    }

    fn infix(&self, node: &Node) -> Result<Value> {
        let mut parts = Parts::of(node);
        let left = self.value(parts.next())?;
        let operator = parts.next();
        let right = self.value(parts.next())?;
        let op = match (operator.as_str(), left.ty().is_float()) {
            ("+", false) if left.ty().scalar == Scalar::Ptr => Op::Offset,
            ("+", false) => Op::Add,
            ("-", false) => Op::Sub,
            ("*", false) => Op::Mul,
            ("&", false) => Op::And,
            ("|", false) => Op::Or,
            ("==", false) => Op::Eq,
            ("<", false) => Op::SLt,
            ("+", true) => Op::FAdd(FloatOrder::Strict),
            ("-", true) => Op::FSub(FloatOrder::Strict),
            ("*", true) => Op::FMul(FloatOrder::Strict),
            _ => {
                return Err(fault(
                    &operator,
                    "real numbers have no such operator; `fcmp` compares them",
                ));
            }
        };
        apply(node, op, None, &[left, right])
    }

    fn operation(&self, node: &Node) -> Result<Value> {
        let mut parts = Parts::of(node);
        let word = parts.next().as_str();
        let operands = self.values(Parts::of(&parts.next()).next())?;
        let typed = word
            .rsplit_once('.')
            .and_then(|(name, last)| Some((name, names::ty(last)?)));
        let name = typed.map_or(word, |(name, _)| name);
        let op = names::operation(name)
            .ok_or_else(|| fault(node, format!("there is no operation `{name}`")))?;
        apply(node, op, typed.map(|(_, ty)| ty), &operands)
    }

    pub(crate) fn bind(&mut self, node: Node) -> Result<()> {
        let mut parts = Parts::of(&node);
        let name = parts.next();
        let value = self.value(parts.next())?;
        self.name(&name, value)
    }

    pub(crate) fn definitions(&mut self, node: Node) -> Result<Vec<Value>> {
        node.into_inner()
            .map(|definition| self.definition(definition))
            .collect()
    }

    pub(crate) fn definition(&mut self, node: Node) -> Result<Value> {
        let mut parts = Parts::of(&node);
        let name = parts.next();
        let variable = self.variable(&name, ty(&parts.next())?)?;
        for note in parts.rest() {
            let bytes = Parts::of(&note)
                .optional(Rule::count)
                .as_ref()
                .map(number::<i64>)
                .transpose()?;
            let facts = self.facts.of_mut(variable);
            match note.as_rule() {
                Rule::object => facts.object_bytes = bytes,
                Rule::readable => facts.readable_bytes = bytes.unwrap_or_default(),
                Rule::unread => facts.is_unread_outside = true,
                _ => facts.is_blank = true,
            }
        }
        Ok(variable)
    }

    /// Defines a new variable.
    pub(crate) fn variable(&mut self, name: &Node, ty: Type) -> Result<Value> {
        let word = &name.as_str()[1..];
        let stem = word.rsplit_once('.').map_or(word, |(stem, _)| stem);
        let is_numbered = stem == word && word.bytes().all(|byte| byte.is_ascii_digit());
        let variable = Value::variable(ty).named(if is_numbered { "" } else { stem });
        self.name(name, variable).map(|()| variable)
    }

    fn name(&mut self, name: &Node, value: Value) -> Result<()> {
        match self.values.insert(name.as_str().to_owned(), value) {
            Some(_) => Err(fault(name, format!("{} is defined twice", name.as_str()))),
            None => Ok(()),
        }
    }
}

/// The simplifier takes well-typed operands for granted, so they are checked first.
fn apply(node: &Node, op: Op, ty: Option<Type>, operands: &[Value]) -> Result<Value> {
    if op
        .operand_count()
        .is_some_and(|count| count != operands.len())
    {
        return Err(fault(
            node,
            format!("`{op}` does not take {} operands", operands.len()),
        ));
    }
    if !gridlift_ir::operands_agree(op, operands) {
        let types: Vec<String> = operands
            .iter()
            .map(|operand| operand.ty().to_string())
            .collect();
        return Err(fault(
            node,
            format!(
                "the operands of `{op}` disagree in type: {}",
                types.join(", ")
            ),
        ));
    }
    let ty = ty.or_else(|| text::usual_type(op, operands));
    Ok(Value::apply(
        op,
        ty.ok_or_else(|| fault(node, format!("`{op}` needs a type, as in `{op}.i64`")))?,
        operands,
    ))
}

fn constant(node: &Node) -> Result<Value> {
    let mut parts = Parts::of(node);
    let literal = parts.next();
    let given = parts.optional(Rule::ty).as_ref().map(ty).transpose()?;
    Ok(match literal.as_rule() {
        Rule::truth => Value::constant(
            given.unwrap_or(Type::BOOL),
            i64::from(literal.as_str() == "true"),
        ),
        Rule::bits => {
            let bits = u64::from_str_radix(&literal.as_str()[2..], 16)
                .map_err(|error| fault(&literal, error))?;
            Value::constant(given.unwrap_or(Type::F64), bits as i64)
        }
        Rule::integer if !given.is_some_and(Type::is_float) => {
            Value::constant(given.unwrap_or(Type::I64), number(&literal)?)
        }
        _ if given.is_some_and(|ty| !ty.is_float()) => {
            return Err(fault(node, "a real number needs a real type"));
        }
        _ => Value::float(given.unwrap_or(Type::F64), number(&literal)?),
    })
}

pub(crate) fn ty(node: &Node) -> Result<Type> {
    names::ty(node.as_str()).ok_or_else(|| fault(node, "no vector has that many lanes"))
}

/// The text between quotation marks, in which a backslash stands before each such mark and each backslash.
pub(crate) fn unquoted(node: &Node) -> String {
    let quoted = node.as_str();
    let mut characters = quoted[1..quoted.len() - 1].chars();
    std::iter::from_fn(|| {
        characters.next().and_then(|first| {
            if first == '\\' {
                characters.next()
            } else {
                Some(first)
            }
        })
    })
    .collect()
}
