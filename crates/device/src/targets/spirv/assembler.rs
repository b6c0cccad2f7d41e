//! The binary form: words, result IDs, and the sections of a module.

use std::collections::{BTreeSet, HashMap};

use spirv::{AddressingModel, BuiltIn, Capability, Decoration, MemoryModel, Op, StorageClass};

pub(super) type Id = u32;

const VERSION_1_0: u32 = 0x0001_0000;
/// The ID of the imported set of OpenCL's built-in functions.
pub(super) const OPENCL_SET: Id = 1;

/// A run of instructions.
#[derive(Default)]
pub(super) struct Words(pub Vec<u32>);

impl Words {
    pub fn push(&mut self, op: Op, operands: &[u32]) {
        self.0.push((operands.len() as u32 + 1) << 16 | op as u32);
        self.0.extend(operands);
    }
}

/// A module under construction. Types and constants are declared once, when first asked for.
#[derive(Default)]
pub(super) struct Assembler {
    last_id: Id,
    capabilities: BTreeSet<u32>,
    pub entry_points: Words,
    pub modes: Words,
    names: Words,
    decorations: Words,
    globals: Words,
    pub functions: Words,
    declared: HashMap<(Op, Vec<u32>), Id>,
    builtins: HashMap<BuiltIn, Id>,
}

/// A string as operands: NUL-terminated and padded to whole words.
pub(super) fn text(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(bytes.len() / 4 * 4 + 4, 0);
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}

impl Assembler {
    pub fn new() -> Self {
        let mut assembler = Self {
            last_id: OPENCL_SET,
            ..Self::default()
        };
        for capability in [Capability::Addresses, Capability::Kernel].into_iter() {
            assembler.require(capability);
        }
        assembler
    }

    pub fn fresh(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn require(&mut self, capability: Capability) {
        self.capabilities.insert(capability as u32);
    }

    pub fn name(&mut self, id: Id, name: &str) {
        self.names.push(Op::Name, &[vec![id], text(name)].concat());
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.decorations
            .push(Op::Decorate, &[&[id, decoration as u32], operands].concat());
    }

    /// `before` is what precedes the result ID: a constant's type.
    fn declare(&mut self, op: Op, before: &[u32], after: &[u32]) -> Id {
        let key = (op, [before, after].concat());
        self.declared.get(&key).copied().unwrap_or_else(|| {
            let id = self.fresh();
            self.globals.push(op, &[before, &[id], after].concat());
            self.declared.insert(key, id);
            id
        })
    }

    pub fn ty(&mut self, op: Op, operands: &[u32]) -> Id {
        self.declare(op, &[], operands)
    }

    pub fn constant(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.declare(op, &[ty], operands)
    }

    pub fn boolean(&mut self) -> Id {
        self.ty(Op::TypeBool, &[])
    }

    /// `bits` is 8, 16, 32 or 64.
    pub fn int(&mut self, bits: u32) -> Id {
        match bits {
            8 => self.require(Capability::Int8),
            16 => self.require(Capability::Int16),
            64 => self.require(Capability::Int64),
            _ => assert!(bits == 32),
        }
        self.ty(Op::TypeInt, &[bits, 0])
    }

    pub fn real(&mut self, bits: u32) -> Id {
        match bits {
            16 => self.require(Capability::Float16),
            64 => self.require(Capability::Float64),
            _ => assert!(bits == 32),
        }
        self.ty(Op::TypeFloat, &[bits])
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.ty(Op::TypePointer, &[class as u32, pointee])
    }

    /// A constant of a type that is `bits` wide.
    pub fn scalar(&mut self, ty: Id, bits: u32, value: u64) -> Id {
        let value = value & u64::MAX >> (64 - bits);
        self.constant(
            Op::Constant,
            ty,
            &[value as u32, (value >> 32) as u32][..bits.div_ceil(32) as usize],
        )
    }

    pub fn number(&mut self, bits: u32, value: u64) -> Id {
        let ty = self.int(bits);
        self.scalar(ty, bits, value)
    }

    pub fn global_variable(
        &mut self,
        class: StorageClass,
        pointee: Id,
        initializer: Option<Id>,
    ) -> Id {
        let ty = self.pointer(class, pointee);
        let id = self.fresh();
        self.globals.push(
            Op::Variable,
            &[&[ty, id, class as u32], initializer.as_slice()].concat(),
        );
        id
    }

    /// The type of a position in the grid: three 64-bit integers.
    pub fn position(&mut self) -> Id {
        let long = self.int(64);
        self.ty(Op::TypeVector, &[long, 3])
    }

    /// The variable through which a thread reads a position. `name` is the specification's.
    pub fn builtin(&mut self, builtin: BuiltIn, name: &str) -> Id {
        self.builtins.get(&builtin).copied().unwrap_or_else(|| {
            let position = self.position();
            let id = self.global_variable(StorageClass::Input, position, None);
            self.name(id, &format!("__spirv_BuiltIn{name}"));
            self.decorate(id, Decoration::BuiltIn, &[builtin as u32]);
            self.decorate(id, Decoration::Constant, &[]);
            self.builtins.insert(builtin, id);
            id
        })
    }

    pub fn finish(self) -> Vec<u8> {
        let mut head = Words(vec![
            spirv::MAGIC_NUMBER,
            VERSION_1_0,
            0,
            self.last_id + 1,
            0,
        ]);
        self.capabilities
            .iter()
            .for_each(|&capability| head.push(Op::Capability, &[capability]));
        if self.entry_points.0.is_empty() {
            head.push(Op::Capability, &[Capability::Linkage as u32]);
        }
        head.push(
            Op::ExtInstImport,
            &[vec![OPENCL_SET], text("OpenCL.std")].concat(),
        );
        head.push(
            Op::MemoryModel,
            &[
                AddressingModel::Physical64 as u32,
                MemoryModel::OpenCL as u32,
            ],
        );
        let sections = [
            head,
            self.entry_points,
            self.modes,
            self.names,
            self.decorations,
            self.globals,
            self.functions,
        ];
        sections
            .iter()
            .flat_map(|section| &section.0)
            .flat_map(|word| word.to_le_bytes())
            .collect()
    }
}
