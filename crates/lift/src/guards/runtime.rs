//! Writes calls of the runtime's [`Guards`].

use std::collections::HashMap;
use std::mem::offset_of;

use gridlift_abi::{Action, GUARDS_SYMBOL, Guards, Manner};
use gridlift_llvm::Opcode::{LLVMPtrToInt, LLVMSExt};
use gridlift_llvm::{Builder, Crossing, Global, Item, Location, Module, Ty};

/// The fields of a [`gridlift_abi::Spot`].
#[derive(Clone, PartialEq, Eq, Hash)]
struct Spot {
    function: String,
    file: String,
    callee: String,
    line: u32,
    action: Action,
}

/// The runtime, as one module sees it.
pub struct Runtime {
    pub module: Module,
    table: Item,
    /// Stands for [`Guards::is_wanted`] in a program without the runtime.
    never: Item,
    spots: HashMap<Spot, Item>,
    texts: HashMap<String, Item>,
}

fn constant(module: Module, name: &str, contents: Item, alignment: u32) -> Item {
    module.add_global(Global {
        name,
        contents,
        is_constant: true,
        alignment,
        section: None,
    })
}

impl Runtime {
    pub fn new(module: Module) -> Self {
        let table = module.weak_symbol(GUARDS_SYMBOL, false);
        let never = constant(module, "gridlift.never", module.integer_type(64).zero(), 8);
        Self {
            module,
            table,
            never,
            spots: HashMap::new(),
            texts: HashMap::new(),
        }
    }

    /// Describes an instruction of the function with this symbol.
    pub fn spot(&mut self, function: &str, instruction: Item, action: Action) -> Item {
        // The optimiser leaves some instructions without a line, and then a neighbour's is the best there is.
        let neighbours = instruction
            .block()
            .into_iter()
            .flat_map(|block| block.instructions());
        let has_line = |location: &Location| location.line() > 0;
        let own = instruction.location().filter(has_line);
        let location = own.or_else(|| neighbours.filter_map(Item::location).find(has_line));
        let is_named =
            action != Action::Loop && instruction.is_call() && instruction.callee().is_function();
        let spot = Spot {
            function: function.to_owned(),
            file: location.map_or_else(|| self.module.source_file(), Location::file),
            callee: if is_named {
                instruction.callee().name()
            } else {
                String::new()
            },
            line: location.map_or(0, Location::line),
            action,
        };
        if let Some(&known) = self.spots.get(&spot) {
            return known;
        }
        let texts = [&spot.function, &spot.file, &spot.callee].map(|text| self.text(text));
        let numbers = [spot.line, action as u32]
            .map(|number| self.module.integer_type(32).constant(number.into()));
        let made = constant(
            self.module,
            "gridlift.spot",
            self.module.structure(&[&texts[..], &numbers].concat()),
            8,
        );
        self.spots.insert(spot, made);
        made
    }

    fn text(&mut self, text: &str) -> Item {
        let module = self.module;
        let make = || {
            constant(
                module,
                "gridlift.text",
                module.bytes(format!("{text}\0").as_bytes()),
                1,
            )
        };
        *self.texts.entry(text.to_owned()).or_insert_with(make)
    }

    /// Calls the function at an offset of [`Guards`]. Each argument is a word or a pointer.
    pub fn call(
        &self,
        builder: &Builder,
        offset: usize,
        result: Option<Ty>,
        arguments: &[Item],
    ) -> Item {
        let function = builder.load(
            self.module.pointer_type(),
            builder.field(self.table, offset),
        );
        let call = builder.call(function, result, arguments);
        call.mark_as_guard();
        call
    }

    /// An integer of any width or a pointer, as a word.
    pub fn word(&self, builder: &Builder, value: Item) -> Item {
        let word = self.module.integer_type(64);
        match value.ty().integer_bits() {
            None => builder.cast(LLVMPtrToInt, value, word),
            Some(64) => value,
            Some(_) => builder.cast(LLVMSExt, value, word),
        }
    }

    /// Has a crossing ask the runtime, and keep the answer in the variable `manner`.
    pub fn decide(&self, crossing: Crossing, function: Option<Item>, manner: Item) {
        let word = self.module.integer_type(64);
        let builder = Builder::before(crossing.first);
        let flag = builder.field(self.table, offset_of!(Guards, is_wanted));
        let is_wanted = builder.load(
            word,
            builder.select(builder.is_null(self.table), self.never, flag),
        );
        crossing
            .first
            .set_condition(builder.not(builder.is_null(is_wanted)));

        let builder = Builder::before(crossing.second);
        let function = function.unwrap_or(self.module.pointer_type().zero());
        let answer = self.call(&builder, offset_of!(Guards, enter), Some(word), &[function]);
        builder.store(answer, manner);
        const { assert!(Manner::Plain as u64 == 0) };
        crossing
            .second
            .set_condition(builder.not(builder.is_null(answer)));
    }
}
