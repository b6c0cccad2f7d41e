//! The text form of a summary, which `--gridlift-emit` writes.

use std::fmt::{self, Display, Formatter};

use crate::summary::{
    Comparison, LoopId, NodeId, Operation, Operator, Relation, Role, Statement, Summary,
};

impl Display for NodeId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for LoopId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "loop{}", self.0)
    }
}

impl Display for Operator {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Add => "Add",
            Self::Sub => "Sub",
            Self::Mul => "Mul",
            Self::UDiv => "UDiv",
            Self::SDiv => "SDiv",
            Self::URem => "URem",
            Self::SRem => "SRem",
            Self::Shl => "Shl",
            Self::LShr => "LShr",
            Self::AShr => "AShr",
            Self::And => "And",
            Self::Or => "Or",
            Self::Xor => "Xor",
            Self::SMin => "SMin",
            Self::SMax => "SMax",
            Self::UMin => "UMin",
            Self::UMax => "UMax",
        })
    }
}

impl Display for Role {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Parallel => "Parallel",
            Self::Ordered => "Ordered",
            Self::Early => "Early",
            Self::Stamped => "Stamped",
        })
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let symbol = match (self.relation, self.is_signed) {
            (Relation::Equal, _) => "==",
            (Relation::Unequal, _) => "!=",
            (Relation::Less, true) => "<",
            (Relation::Less, false) => "<u",
            (Relation::AtMost, true) => "<=",
            (Relation::AtMost, false) => "<=u",
        };
        write!(f, "{} {symbol} {}", self.left, self.right)
    }
}

impl Display for Operation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(number) => write!(f, "{number}"),
            Self::Input(offset) => write!(f, "input at {offset}"),
            Self::Unknown => write!(f, "unknown"),
            Self::Carried(index) => write!(f, "carried {index}"),
            Self::AfterLoop { ended, value } => write!(f, "{value} after {ended}"),
            Self::Load { address, .. } => write!(f, "load {address}"),
            Self::Binary(operator, left, right) => write!(f, "{operator} {left}, {right}"),
            Self::Compare(test) => write!(f, "{test}"),
            Self::Select {
                condition,
                then,
                otherwise,
            } => write!(f, "{condition} ? {then} : {otherwise}"),
            Self::SignExtend(value) => write!(f, "sign extend {value}"),
            Self::ZeroExtend(value) => write!(f, "zero extend {value}"),
            Self::Truncate(value) => write!(f, "truncate {value}"),
        }
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, array) in self.arrays.iter().enumerate() {
            let shift = if array.shift.is_some() {
                ", may be private"
            } else {
                ""
            };
            writeln!(f, "array{number} `{}`: {}{shift}", array.name, array.role)?;
        }
        for watch in &self.watches {
            writeln!(
                f,
                "watch {} of array{}",
                if watch.is_write { "writes" } else { "reads" },
                watch.array.0
            )?;
        }
        for (number, node) in self.nodes.iter().enumerate() {
            let level = node
                .level
                .map(|level| format!(" in {level}"))
                .unwrap_or_default();
            writeln!(
                f,
                "{}: i{}{level} = {}",
                NodeId(number),
                node.bits,
                node.operation
            )?;
        }
        self.write_block(f, &[Statement::Loop(LoopId::OUTER)], "")
    }
}

impl Summary {
    fn write_block(&self, f: &mut Formatter<'_>, block: &[Statement], indent: &str) -> fmt::Result {
        let deeper = format!("{indent}  ");
        for statement in block {
            match statement {
                Statement::Access(access) => {
                    let verb = if access.is_write { "write" } else { "read" };
                    let part = if access.is_whole { "" } else { "some of " };
                    let array = access.array.0;
                    writeln!(
                        f,
                        "{indent}{verb} {part}{} bytes at {} of array{array}",
                        access.bytes, access.address
                    )?;
                }
                Statement::Branch {
                    condition,
                    then,
                    otherwise,
                } => {
                    writeln!(f, "{indent}if {condition}")?;
                    self.write_block(f, then, &deeper)?;
                    if !otherwise.is_empty() {
                        writeln!(f, "{indent}else")?;
                        self.write_block(f, otherwise, &deeper)?;
                    }
                }
                Statement::Loop(id) => {
                    let inner = &self.loops[id.0];
                    writeln!(f, "{indent}{id}, while {}", inner.repeats)?;
                    for (index, carried) in inner.carried.iter().enumerate() {
                        writeln!(
                            f,
                            "{deeper}carried {index}: {}, then {}",
                            carried.initial, carried.next
                        )?;
                    }
                    for exit in &inner.exits {
                        writeln!(
                            f,
                            "{deeper}ends {}if {}",
                            if exit.is_early { "early " } else { "" },
                            exit.test
                        )?;
                    }
                    self.write_block(f, &inner.body, &deeper)?;
                }
                Statement::Stop(what) => writeln!(f, "{indent}stop: {what}")?,
                Statement::Cost {
                    work,
                    tape_bytes: 0,
                } => writeln!(f, "{indent}work {work}")?,
                Statement::Cost { work, tape_bytes } => {
                    writeln!(f, "{indent}work {work}, record {tape_bytes} bytes")?
                }
            }
        }
        Ok(())
    }
}
