//! Splits the fleet's power and stored energy between products, block by block.
//!
//! In each block the product that gains most for its room goes first. A store that is too empty or too
//! full must keep some power to get to a better level, so a few shares of that are tried.

use std::ops::Range;

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::product::Product;
use vppflow_domain::reserve::{ReserveRules, Room};
use vppflow_domain::units::Mw;
use vppflow_plant::{Asset, FleetCapability, Grid, least_run};

use super::holder::{Holder, Member, Needs};
use crate::float::float;

/// The shares of its power that a store may keep for itself.
const KEPT: [f64; 4] = [0.1, 0.3, 0.6, 1.0];
/// Float noise, in MW or MWh.
const NOISE: f64 = 1e-6;

/// The qualified resources, from the interval `from` on.
pub struct Fleet<'a> {
    pub day: &'a MarketDay,
    pub from: usize,
    pub hours: f64,
    pub members: Vec<Member<'a>>,
    /// For each connection, and last for the pool beside its position: how far it can go up and down.
    headroom: Vec<Vec<[f64; 2]>>,
    /// How many stores share each of those.
    stores: Vec<f64>,
    sold: Vec<(&'a Product, ReserveRules, Vec<f64>)>,
}

/// A product to offer.
#[derive(Clone)]
pub struct Claim<'a> {
    pub product: &'a Product,
    pub rules: ReserveRules,
    /// What a MW gains in each block. It is not offered where that is nothing.
    pub gains: Vec<f64>,
}

pub struct Split {
    /// For each claim and block.
    pub mw: Vec<Vec<f64>>,
    /// For each claim and interval of the day.
    gains: Vec<Vec<f64>>,
    /// What is lacking of the reserve that was sold before, and of the stores' own goals.
    missed: f64,
}

/// The shares of the stores' and the connections' power to deliver and to absorb that are not offered.
#[derive(Clone, Copy)]
struct Kept {
    shares: [f64; 2],
    /// Otherwise it is only in the first block.
    is_all_day: bool,
}

impl Split {
    pub fn gain(&self) -> f64 {
        self.gains.iter().flatten().sum()
    }

    /// That of the claims from the `first` on.
    pub fn gain_in(&self, window: &Range<usize>, first: usize) -> f64 {
        self.gains[first..].iter().flat_map(|all| &all[window.clone()]).sum()
    }
}

impl<'a> Fleet<'a> {
    pub fn new(capability: &'a FleetCapability, position: &[Mw], from: usize) -> Self {
        let (day, grid) = (capability.day(), capability.grid(from));
        let assets = capability.dependable(&capability.assets(from));
        let headroom = headroom(&grid, &assets, &position[from..]);
        let member = |asset: Asset| {
            let resource = capability.resource(&asset.id)?;
            let is_free = !resource.reserves.is_empty() && !capability.is_silent(&asset.unit_id);
            let nodes =
                grid.upward(asset.connection.as_ref()).chain([grid.nodes().len()]).collect();
            is_free.then(|| Member::new(asset, &resource.reserves, least_run(resource), nodes))
        };
        let mut members = Vec::from_iter(assets.into_iter().filter_map(member));
        members.sort_by_key(|it| (it.qualified.len(), it.least_run.is_some()));
        let mut stores = vec![0.0; headroom.len()];
        for member in members.iter().filter(|it| it.asset.store.is_some()) {
            member.nodes.iter().for_each(|&node| stores[node] += 1.0);
        }
        let sold = capability.sold_reserves().iter().map(|it| {
            (&it.product, it.rules, it.mw(day).iter().map(|mw| float(mw.value())).collect())
        });
        Self {
            day,
            from,
            hours: float(day.hours().value()),
            members,
            headroom,
            stores,
            sold: sold.collect(),
        }
    }

    /// The split that gains most, of those that cost the earlier promises nothing.
    pub fn split(&self, claims: &[Claim<'_>]) -> Split {
        let none = Kept { shares: [0.0; 2], is_all_day: false };
        let idle = Vec::from_iter(
            claims.iter().map(|it| Claim { gains: vec![0.0; it.gains.len()], ..*it }),
        );
        let mut best = self.attempt(&idle, none);
        let allowed = best.missed + NOISE;
        let mut try_all = |tries: &mut dyn Iterator<Item = Kept>| {
            let mut is_any_spoilt = false;
            for split in tries.map(|kept| self.attempt(claims, kept)) {
                is_any_spoilt |= split.missed > allowed;
                if split.missed <= allowed && split.gain() > best.gain() * (1.0 + NOISE) {
                    best = split;
                }
            }
            is_any_spoilt
        };
        let has_stores = self.members.iter().any(|it| it.asset.store.is_some());
        let tries = |is_all_day| {
            let shares = KEPT.into_iter().flat_map(|share| [[0.0, share], [share, 0.0]]);
            shares.filter(move |_| has_stores).map(move |shares| Kept { shares, is_all_day })
        };
        let is_spoilt = try_all(&mut [none].into_iter());
        try_all(&mut tries(false));
        if is_spoilt {
            try_all(&mut tries(true));
        }
        best
    }

    fn attempt(&self, claims: &[Claim<'_>], kept: Kept) -> Split {
        let windows = Vec::from_iter(claims.iter().map(|it| it.rules.windows(self.day)));
        let mut split = Split {
            mw: windows.iter().map(|all| vec![f64::INFINITY; all.len()]).collect(),
            gains: vec![vec![0.0; self.day.intervals()]; claims.len()],
            missed: 0.0,
        };
        let mut holders = Vec::from_iter(self.members.iter().map(Holder::new));
        for (count, span) in self.spans(&windows).into_iter().enumerate() {
            let steps = span.start - self.from..span.end - self.from;
            let tightest = |all: &Vec<[f64; 2]>| {
                [0, 1].map(|side| {
                    all[steps.clone()].iter().fold(f64::MAX, |most, it| most.min(it[side]))
                })
            };
            let mut headroom = Vec::from_iter(self.headroom.iter().map(tightest));
            holders.iter_mut().for_each(|it| it.begin(&steps));
            for (product, rules, mw) in &self.sold {
                let wanted = mw[span.start];
                split.missed +=
                    wanted - place(&mut holders, &mut headroom, (product, rules), wanted);
            }
            let mut set_aside = vec![[0.0; 2]; headroom.len()];
            if count == 0 || kept.is_all_day {
                for (left, aside) in headroom.iter_mut().zip(&mut set_aside) {
                    *aside = [0, 1].map(|side| left[side] * kept.shares[side]);
                    *left = [0, 1].map(|side| left[side] - aside[side]);
                }
                holders.iter_mut().for_each(|it| it.keep(kept.shares));
            }
            let block_of = |claim: usize| windows[claim].partition_point(|it| it.end <= span.start);
            let worth = |&claim: &usize| {
                let Room { up_mw, down_mw, .. } = claims[claim].rules.room(Mw::whole(1));
                let length = windows[claim][block_of(claim)].len() as f64;
                claims[claim].gains[block_of(claim)] / length / float((up_mw + down_mw).value())
            };
            let mut order = Vec::from_iter((0..claims.len()).map(|it| (worth(&it), it)));
            order.sort_by(|one, other| other.0.total_cmp(&one.0));
            for (worth, claim) in order {
                let Claim { product, rules, .. } = &claims[claim];
                let mw = &mut split.mw[claim][block_of(claim)];
                let wanted = if worth > 0.0 { *mw } else { 0.0 };
                let most =
                    place(&mut holders.clone(), &mut headroom.clone(), (product, rules), wanted);
                let step = float(rules.step_mw.value());
                *mw = ((most + NOISE) / step).floor() * step;
                place(&mut holders, &mut headroom, (product, rules), *mw);
            }
            for ((left, kept), stores) in headroom.iter_mut().zip(set_aside).zip(&self.stores) {
                *left = [0, 1].map(|side| (left[side] + kept[side]) / stores.max(1.0));
            }
            split.missed +=
                holders.iter_mut().map(|it| it.end(&steps, self.hours, &headroom)).sum::<f64>();
        }
        for (claim, windows) in windows.iter().enumerate() {
            for (block, window) in windows.iter().enumerate() {
                let mw = &mut split.mw[claim][block];
                *mw = if mw.is_finite() { *mw } else { 0.0 };
                let gain = *mw * claims[claim].gains[block] / window.len() as f64;
                split.gains[claim][window.clone()].fill(gain);
            }
        }
        split
    }

    /// The runs of intervals within which no product begins a block.
    fn spans(&self, windows: &[Vec<Range<usize>>]) -> Vec<Range<usize>> {
        let of_the_sold = self.sold.iter().flat_map(|(_, rules, _)| rules.windows(self.day));
        let ends = windows.iter().flatten().cloned().chain(of_the_sold).map(|it| it.end);
        let mut edges = Vec::from_iter(ends.filter(|&end| end > self.from).chain([self.from]));
        edges.sort_unstable();
        edges.dedup();
        edges.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }
}

/// Has the resources hold up to `wanted` of a product, and says how much they do.
fn place(
    holders: &mut [Holder<'_>],
    headroom: &mut [[f64; 2]],
    (product, rules): (&Product, &ReserveRules),
    wanted: f64,
) -> f64 {
    let (each, mut placed) = (Needs::of(&rules.room(Mw::whole(1))), 0.0);
    for holder in holders {
        placed += holder.take(product, &each, wanted - placed, headroom);
    }
    placed
}

fn headroom(grid: &Grid, assets: &[Asset], position: &[Mw]) -> Vec<Vec<[f64; 2]>> {
    let bound = |all: &Option<Vec<Mw>>, step: usize, sign: f64| {
        all.as_ref().map_or(f64::MAX, |it| (sign * float(it[step].value())).max(0.0))
    };
    let of_nodes = grid.nodes().iter().map(|node| {
        let of_step = |step| [bound(&node.most_mw, step, 1.0), bound(&node.least_mw, step, -1.0)];
        (0..position.len()).map(of_step).collect()
    });
    let beside = |(step, &mw): (usize, &Mw)| {
        if mw.is_zero() {
            return [f64::MAX; 2];
        }
        let (least, most) = grid.reach(assets, step);
        [most - mw, mw - least].map(|it| float(it.value()).max(0.0))
    };
    of_nodes.chain([position.iter().enumerate().map(beside).collect()]).collect()
}
