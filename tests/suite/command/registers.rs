//! The hottest loops on the cores keep their values in registers.

use anyhow::{Result, ensure};
use gridlift_harness::{Sandbox, environment};

/// The sums of a product's tile for AVX2.
const SUMS_IN_TILE: usize = 12;

/// The text of each loop that is one block.
fn short_loops(assembly: &str) -> impl Iterator<Item = &str> {
    assembly.split("\n.LBB").skip(1).filter_map(|block| {
        let (label, _) = block.split_once(':')?;
        let (body, _) = block.split_once(&format!("\t.LBB{label}\n"))?;
        Some(body)
    })
}

#[test]
fn the_tile_of_a_triangular_product_spills_no_sum() -> Result<()> {
    let sandbox = Sandbox::new()?;
    for name in ["gram", "cholesky", "correlation"] {
        let source = environment::repository(&format!("corpus/programs/{name}.c"));
        let compile = "gridlift cc -O3 -march=x86-64-v3 --gridlift-targets=cpu -S -o -";
        let assembly = sandbox.job(compile).arg(&source).succeed()?.stdout;
        let is_tile = |body: &&str| body.matches("vfmadd").count() >= SUMS_IN_TILE;
        let is_negated_tile = |body: &&str| body.matches("vfnmadd").count() >= SUMS_IN_TILE;
        let tiles: Vec<_> = short_loops(&assembly)
            .filter(|body| is_tile(body) || is_negated_tile(body))
            .collect();
        ensure!(!tiles.is_empty(), "{name} has no tile");
        for tile in tiles {
            ensure!(!tile.contains("Spill"), "{name}: {tile}");
        }
    }
    Ok(())
}
