//! The engine, on a model of the journal, under every fault that a seed can think of.
//!
//! Workers crash between any two steps, with their redb or without. They pause, and wake up as stale
//! owners. Batches are lost, refused, stored with no ack, or stored long after their sender has
//! died. Runs hang. Afterwards the events must be exactly those of a replay.
//!
//! `VPPFLOW_SEEDS=17..18` runs other seeds.

mod model;
#[path = "../tests/worker/toy.rs"]
pub(crate) mod toy;
mod world;

use self::world::World;
use crate::error::catch_panic;

const SEEDS: std::ops::Range<u64> = 0..100;

fn simulate(seed: u64, is_fenced: bool) -> Result<World, String> {
    catch_panic(|| World::new(seed, is_fenced).play()).flatten()
}

#[test]
fn no_fault_loses_doubles_or_reorders_an_event() {
    let seeds = std::env::var("VPPFLOW_SEEDS").map_or(SEEDS, |seeds| {
        let (first, end) = seeds.split_once("..").expect("VPPFLOW_SEEDS is like 17..18");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let mut met = std::collections::BTreeSet::new();
    for seed in seeds.clone() {
        match simulate(seed, true) {
            Ok(world) => met.extend(world.met),
            Err(fault) => panic!("VPPFLOW_SEEDS={seed}..{} fails: {fault}", seed + 1),
        }
    }
    if seeds == SEEDS {
        assert_eq!(Vec::from_iter(met), world::HAZARDS, "the seeds no longer meet every hazard");
    }
}

#[test]
fn a_seed_replays_exactly() {
    let [first, second] = [(); 2].map(|()| simulate(7, true).unwrap());
    assert!(first.model.journals() == second.model.journals());
}

/// A seed runs the same with the fence and without, up to the first batch that the fence refuses.
#[test]
fn a_journal_without_its_fence_is_caught_whenever_a_stale_batch_gets_in() {
    let mut caught = 0;
    for seed in 0..30 {
        let needs_fence = simulate(seed, true).unwrap().met.contains("a stale owner");
        let fault = simulate(seed, false).err();
        assert_eq!(fault.is_some(), needs_fence, "seed {seed}: {fault:?}");
        if let Some(fault) = fault {
            // A stale batch repeats events, or if it has none, the number of a record.
            let signs = ["differs from the replay", "is due"];
            assert!(signs.iter().any(|it| fault.contains(it)), "seed {seed}: {fault}");
            caught += 1;
        }
    }
    assert!(caught >= 8, "only {caught} seeds need the fence");
}
