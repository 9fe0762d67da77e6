//! Settles when each resource runs, by branch and bound with a bounded amount of work.
//!
//! The programme blends valid patterns. Each blend is rounded to the nearest pattern and tried.
//! Where the two differ most, the search settles one interval, or whole resources, and solves again.

use super::model::Model;
use super::patterns::{self, Choice, Pattern};
use super::relaxation::{self, Relaxed, Value};
use super::trim;
use crate::dispatch::fleet::ExactAsset;
use crate::dispatch::prices::NEGLIGIBLE;
use crate::dispatch::sums::ROUNDING_LOSS;

/// A plan is good enough within this share of the least cost that is still possible.
const COST_GAP: f64 = 0.01;
/// A branch may look dearer than another by this share for each level that it is deeper.
const DEPTH_BONUS: f64 = 0.003;
/// A resource with an open pattern is as much work for a programme as this many others.
const OPEN_WORK: usize = 12;
/// The search ends after programmes with so many resources in all,
const USUAL_WORK: usize = 5_000;
/// or so many if a branch could still miss less than the best plan does.
const UTMOST_WORK: usize = 15_000;
/// The work of a programme, however few resources it has.
const LEAST_WORK: usize = 20;
/// The boldest branch settles one in so many of the resources that misfit.
const SETTLED_ONE_IN: usize = 3;
/// A blend that runs to less than this extent is off.
const WHOLE: f64 = 0.01;
/// A misfit below this share of a resource's power is the barrier's doing.
const STRAY: f64 = 1e-4;

struct Branch {
    patterns: Vec<Pattern>,
    /// Its parent's value.
    bound: Value,
    depth: usize,
}

/// A resource's nearest pattern.
struct Rounded {
    index: usize,
    pattern: Vec<bool>,
    /// By how many kW it differs from the blend, in each interval that is open.
    misfits: Vec<f64>,
}

struct Search<'a> {
    model: &'a Model<'a>,
    best: Option<(Vec<Pattern>, Relaxed)>,
    /// Whether `best` has the patterns in force, which only a real gain replaces.
    is_in_force: bool,
    tried: Vec<Vec<Pattern>>,
    open: Vec<Branch>,
    work: usize,
}

/// The best patterns found, with their flows.
pub fn best(model: &Model<'_>) -> (Vec<Pattern>, Relaxed) {
    let assets = model.fleet.assets;
    let mut search = Search {
        model,
        best: None,
        is_in_force: false,
        tried: Vec::new(),
        open: Vec::new(),
        work: 0,
    };
    let open = |index: usize| match assets[index].switching {
        Some(rules) => model.powers[index]
            .most
            .iter()
            .map(|&most| (most < rules.min).then_some(false))
            .collect(),
        None => Pattern::new(),
    };
    let patterns: Vec<Pattern> = (0..assets.len()).map(open).collect();
    if let Some(in_force) = search.patterns_in_force(&patterns) {
        search.attempt(in_force);
        search.is_in_force = true;
    }
    search.explore(&patterns, 0);
    while let Some(branch) = search.next() {
        search.explore(&branch.patterns, branch.depth);
    }
    search.best.expect("the first branch always has a pattern")
}

impl Search<'_> {
    /// As far as the rules still allow them.
    fn patterns_in_force(&self, open: &[Pattern]) -> Option<Vec<Pattern>> {
        let allowed = |(asset, open): (&&ExactAsset, &Pattern)| {
            let mut series = asset.in_force.clone()?;
            series
                .iter_mut()
                .zip(open)
                .filter(|(_, open)| open.is_some())
                .for_each(|(kw, _)| *kw = 0);
            trim::to_runs(asset, &mut series);
            Some(patterns::of(asset, &series))
        };
        self.model.fleet.assets.iter().zip(open).map(allowed).collect()
    }

    /// The most promising branch, while there is one and the work allows it.
    fn next(&mut self) -> Option<Branch> {
        let best = self.best.as_ref()?.1.value;
        let mut open = std::mem::take(&mut self.open);
        let is_spent = self.work >= USUAL_WORK;
        open.retain(|it| {
            self.could_gain(it.bound) && (!is_spent || self.could_miss_less(it.bound, best))
        });
        let key =
            |it: &Branch| it.bound.total() - DEPTH_BONUS * it.bound.total().abs() * it.depth as f64;
        let first =
            (0..open.len()).rev().min_by(|&a, &b| key(&open[a]).total_cmp(&key(&open[b])))?;
        let branch = open.remove(first);
        self.open = open;
        (self.work + self.work_of(&branch.patterns) < UTMOST_WORK).then_some(branch)
    }

    /// An award that can be met must be, to the kW. Otherwise what rounding loses does not count.
    fn could_miss_less(&self, bound: Value, best: Value) -> bool {
        let lost = (ROUNDING_LOSS as usize * self.model.fleet.assets.len()) as f64
            * self.model.prices.shortfall;
        best.penalties
            > bound.penalties
                + if bound.penalties > lost { lost } else { 0.5 * self.model.prices.shortfall }
    }

    fn could_gain(&self, bound: Value) -> bool {
        self.best.as_ref().is_none_or(|(_, best)| {
            let (best, gap) = (best.value, COST_GAP * best.value.cost.abs());
            bound.total() + gap < best.total()
                && (self.could_miss_less(bound, best) || bound.cost + gap + 1.0 < best.cost)
        })
    }

    fn work_of(&self, patterns: &[Pattern]) -> usize {
        LEAST_WORK
            + patterns.len()
            + OPEN_WORK * patterns.iter().filter(|it| it.contains(&None)).count()
    }

    /// Solves for settled patterns, and keeps them if they are the best so far.
    fn attempt(&mut self, patterns: Vec<Pattern>) {
        if self.tried.contains(&patterns) {
            return;
        }
        self.work += self.work_of(&patterns);
        let relaxed = relaxation::solve(self.model, &patterns);
        self.tried.push(patterns.clone());
        let is_better = match &self.best {
            Some(_) if self.is_in_force => self.could_gain(relaxed.value),
            Some((_, best)) if best.converged != relaxed.converged => relaxed.converged,
            Some((_, best)) => relaxed.value.total() < best.value.total(),
            None => true,
        };
        if is_better {
            (self.best, self.is_in_force) = (Some((patterns, relaxed)), false);
        }
    }

    fn explore(&mut self, patterns: &[Pattern], depth: usize) {
        if !patterns.iter().any(|it| it.contains(&None)) {
            return self.attempt(patterns.to_vec());
        }
        self.work += self.work_of(patterns);
        let mut relaxed = relaxation::bound(self.model, patterns);
        if !relaxed.converged {
            // It bounds nothing then.
            relaxed.value = Value { cost: -relaxed.value.cost.abs(), penalties: 0.0 };
        }
        if !self.could_gain(relaxed.value) {
            return;
        }
        let Some(mut rounded) = self.round(patterns, &relaxed) else { return };
        self.attempt(settled(patterns, &rounded));

        let misfit = |it: &Rounded| it.misfits.iter().sum::<f64>();
        rounded.retain(|it| misfit(it) > 0.0);
        rounded.sort_by(|a, b| misfit(b).total_cmp(&misfit(a)));
        let Some(Rounded { index, pattern, misfits }) = rounded.first() else { return };
        let t = (0..misfits.len())
            .max_by(|&a, &b| misfits[a].total_cmp(&misfits[b]))
            .expect("it misfits");
        for runs in [!pattern[t], pattern[t]] {
            let mut patterns = patterns.to_vec();
            patterns[*index][t] = Some(runs);
            if self.is_possible(*index, &patterns[*index]) {
                self.open.push(Branch { patterns, bound: relaxed.value, depth: depth + 1 });
            }
        }
        let boldly = &rounded[..rounded.len().div_ceil(SETTLED_ONE_IN)];
        self.open.push(Branch {
            patterns: settled(patterns, boldly),
            bound: relaxed.value,
            depth: depth + 2,
        });
    }

    fn is_possible(&self, index: usize, pattern: &Pattern) -> bool {
        let choices =
            Vec::from_iter(pattern.iter().map(|&runs| within(runs, Choice { off: 0.0, on: 0.0 })));
        patterns::cheapest(self.model.fleet.assets[index], &choices, 0.0).is_some()
    }

    /// The patterns nearest to the blends, the largest resource first. What one leaves undone or
    /// does too much, the next makes up.
    fn round(&self, patterns: &[Pattern], relaxed: &Relaxed) -> Option<Vec<Rounded>> {
        let Model { fleet, powers, prices, .. } = self.model;
        let mut open =
            Vec::from_iter((0..patterns.len()).filter(|&index| patterns[index].contains(&None)));
        open.sort_by_cached_key(|&index| powers[index].most.iter().max().map(|&most| -most));
        let mut undone = vec![0.0; fleet.intervals()];
        let round = |index: usize| {
            let (asset, flows) = (fleet.assets[index], &relaxed.flows[index]);
            let rules = asset.switching?;
            let extent = |t: usize| flows.running.get(t).map_or(0.0, |it| it.clamp(0.0, 1.0));
            let is_blended = |t: usize| (WHOLE..=1.0 - WHOLE).contains(&extent(t));
            let (min, most) = (rules.min as f64, |t: usize| powers[index].most[t] as f64);
            let wanted = Vec::from_iter(undone.iter().enumerate().map(|(t, undone)| {
                (flows.delivered[t] + if is_blended(t) { *undone } else { 0.0 }).clamp(0.0, most(t))
            }));
            let misfit =
                |t: usize, kw: f64| Choice { off: kw, on: (min - kw).max(0.0) + flows.absorbed[t] };
            let choice = |t: usize| {
                let Choice { off, on } = misfit(t, wanted[t]);
                let inherited = if t < rules.initial.must_run() && extent(t) > 1.0 - WHOLE {
                    prices.shortfall
                } else {
                    1.0
                };
                within(
                    patterns[index][t],
                    Choice {
                        off: inherited * off / (1.0 - extent(t) + WHOLE),
                        on: on / (extent(t) + WHOLE),
                    },
                )
            };
            let choices = Vec::from_iter((0..wanted.len()).map(choice));
            let pattern = patterns::cheapest(asset, &choices, rules.start_cost / prices.dearest)?;
            let mut misfits = vec![0.0; pattern.len()];
            for (t, &runs) in pattern.iter().enumerate() {
                undone[t] += flows.delivered[t] - if runs { wanted[t].max(min) } else { 0.0 };
                let Choice { off, on } = misfit(t, flows.delivered[t]);
                let apart = (extent(t) - f64::from(u8::from(runs))).abs();
                let unpaid = apart * rules.start_cost / prices.dearest;
                let kw = if runs { on } else { off } + unpaid;
                if patterns[index][t].is_none() && kw > NEGLIGIBLE + STRAY * most(t) {
                    misfits[t] = kw * if is_blended(t) { 1.0 } else { WHOLE };
                }
            }
            Some(Rounded { index, pattern, misfits })
        };
        open.into_iter().map(round).collect()
    }
}

/// The choice that is left if the interval is settled so.
fn within(runs: Option<bool>, choice: Choice) -> Choice {
    match runs {
        Some(true) => Choice { off: f64::INFINITY, on: 0.0 },
        Some(false) => Choice { off: 0.0, on: f64::INFINITY },
        None => choice,
    }
}

fn settled(patterns: &[Pattern], rounded: &[Rounded]) -> Vec<Pattern> {
    let mut patterns = patterns.to_vec();
    for Rounded { index, pattern, .. } in rounded {
        patterns[*index] = pattern.iter().copied().map(Some).collect();
    }
    patterns
}
