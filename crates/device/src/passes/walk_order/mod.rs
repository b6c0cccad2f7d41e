//! `walk-order`: chooses the order in which a group's local IDs fill its sub-groups.
//!
//! For Intel's compute shaders and OpenCL kernels the choice is only recorded. In Gridlift's own kernels it is made from
//! their addresses, and applied.

mod addresses;
mod intel;
mod remap;
mod shader;
mod walk;

pub use walk::{Layout, Order, Walk};

use gridlift_llvm::Item;

use crate::analysis::launch::required_group;
use crate::vendor::{KERNEL_ATTRIBUTE, Vendor, amd_lanes};
use crate::{Error, Module};

/// Lists, for each entry point: the function, the layout, the order, the emit mask, and whether hardware makes the IDs.
const RECORD: &str = "gridlift.walk.order";

pub(crate) const PARAMETERS: &str = "capable, not-capable, xe3, dg2-g11, linear-hint, linear-for-buffers, \
    no-image-tiles, require=LAYOUT, layout=LAYOUT, order=ORDER, hardware-ids=on|off, lanes=N and traffic, \
    where LAYOUT is X, TileY or QuadTile and ORDER is XYZ in any order";

#[derive(Clone, Debug)]
pub(crate) struct Options {
    /// The chip and its driver can generate local IDs.
    capable: bool,
    xe3: bool,
    dg2_g11: bool,
    /// The shader uses the flattened local ID.
    linear_hint: bool,
    /// A single buffer access rules out tiles.
    linear_for_buffers: bool,
    /// Image accesses may cause tiles, on any chip.
    image_tiles: bool,
    required_layout: Option<Layout>,
    /// These three override the result.
    layout: Option<Layout>,
    order: Option<Order>,
    hardware_ids: Option<bool>,
    /// Threads in a sub-group; by default the chip's.
    lanes: Option<u64>,
    /// Also say how well each of Gridlift's kernels coalesces.
    traffic: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            capable: true,
            xe3: false,
            dg2_g11: false,
            linear_hint: false,
            linear_for_buffers: false,
            image_tiles: true,
            required_layout: None,
            layout: None,
            order: None,
            hardware_ids: None,
            lanes: None,
            traffic: false,
        }
    }
}

impl Options {
    pub fn set(&mut self, parameter: &str) -> Option<()> {
        match parameter.split_once('=').unwrap_or((parameter, "")) {
            ("capable", "") => self.capable = true,
            ("not-capable", "") => self.capable = false,
            ("xe3", "") => self.xe3 = true,
            ("dg2-g11", "") => self.dg2_g11 = true,
            ("linear-hint", "") => self.linear_hint = true,
            ("linear-for-buffers", "") => self.linear_for_buffers = true,
            ("no-image-tiles", "") => self.image_tiles = false,
            ("require", name) => self.required_layout = Some(Layout::named(name)?),
            ("layout", name) => self.layout = Some(Layout::named(name)?),
            ("order", name) => self.order = Some(Order::named(name)?),
            ("hardware-ids", state @ ("on" | "off")) => self.hardware_ids = Some(state == "on"),
            ("lanes", count) => self.lanes = Some(count.parse().ok().filter(|&lanes| lanes > 0)?),
            ("traffic", "") => self.traffic = true,
            _ => return None,
        }
        Some(())
    }
}

#[derive(Clone, Copy)]
struct Choice {
    walk: Walk,
    emit_mask: u8,
    hardware_ids: bool,
}

/// Returns one line for each entry point. One that has a recorded choice keeps it.
pub(crate) fn run(module: Module, options: &Options) -> Result<Vec<String>, Error> {
    let vendor = Vendor::of(module);
    let triple = module.triple();
    let has_own_kernels = module
        .definitions()
        .iter()
        .any(|function| function.text_attribute(KERNEL_ATTRIBUTE).is_some());
    let is_intel = vendor == Some(Vendor::Spir)
        || triple.is_empty()
        || ["igil", "dxil"].iter().any(|arch| triple.starts_with(arch));
    if !(is_intel || vendor.is_some() && has_own_kernels) {
        return Err(Error::WrongTarget {
            pass: "walk-order",
            targets: "Intel's and Gridlift's own",
            triple,
        });
    }
    let mut lines = Vec::new();
    for function in module.definitions() {
        let own_group = required_group(function)?
            .filter(|_| function.text_attribute(KERNEL_ATTRIBUTE).is_some());
        let chip = function.text_attribute("target-cpu").unwrap_or_default();
        let lanes = options.lanes.unwrap_or(if vendor == Some(Vendor::Amd) {
            amd_lanes(&chip)
        } else {
            32
        });
        if recorded(module, function).is_none() {
            let choice = match own_group {
                // A matrix instruction gives each hardware lane its own rows and columns.
                Some(_) if uses_lanes(function) => None,
                Some([threads, ..]) => Some(remap::run(module, function, threads, lanes, options)),
                None => shader::describe(module, function)?
                    .map(|shader| intel::choose(&shader, options)),
            };
            choice.inspect(|&choice| record(module, function, choice));
        }
        lines.extend(recorded(module, function));
        if let Some([threads, ..]) = own_group.filter(|_| options.traffic) {
            lines.push(remap::traffic(module, function, threads, lanes));
        }
    }
    Ok(lines)
}

fn uses_lanes(function: Item) -> bool {
    let mut callees = function
        .instructions()
        .into_iter()
        .filter_map(Item::called_function);
    callees.any(|callee| {
        ["llvm.nvvm.mma.", "llvm.nvvm.shfl."]
            .iter()
            .any(|family| callee.name().starts_with(family))
    })
}

fn record(module: Module, function: Item, choice: Choice) {
    let [layout, order] = [
        choice.walk.layout.to_string(),
        choice.walk.order.to_string(),
    ]
    .map(|name| module.metadata_text(&name));
    let mask = module.integer_type(32).constant(choice.emit_mask.into());
    module.add_metadata(
        RECORD,
        &[
            function,
            layout,
            order,
            mask,
            module.integer_type(1).constant(choice.hardware_ids.into()),
        ],
    );
}

fn recorded(module: Module, function: Item) -> Option<String> {
    module
        .metadata(RECORD)
        .into_iter()
        .find_map(|node| match node.node_items()[..] {
            [Some(owner), Some(layout), Some(order), _, Some(hardware)] if owner == function => {
                let hardware = if hardware.is_null() { "off" } else { "on" };
                Some(format!(
                    "{}: layout={} order={} hardware-ids={hardware}",
                    function.name(),
                    layout.metadata_text()?,
                    order.metadata_text()?
                ))
            }
            _ => None,
        })
}
