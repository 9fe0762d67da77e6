//! Merit order: the direct answer for resources without a store, whose intervals are independent.

use crate::dispatch::fleet::ExactAsset;
use crate::dispatch::sums::remainder;
use crate::whole::Kw;

/// A stretch of a resource's range. From its lowest power up, they come in this order, which is
/// also the order of preference at equal cost: keep what is in force, and otherwise stay idle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stretch {
    AbsorbMore,
    AbsorbAsInForce,
    DeliverAsInForce,
    DeliverMore,
}

impl Stretch {
    const ALL: [Self; 4] =
        [Self::AbsorbMore, Self::AbsorbAsInForce, Self::DeliverAsInForce, Self::DeliverMore];

    fn delivers(self) -> bool {
        self >= Self::DeliverAsInForce
    }

    fn top(self, resource: &ExactAsset, t: usize) -> Kw {
        let in_force = resource.in_force.as_ref().map_or(0, |setpoints| setpoints[t]);
        match self {
            Self::AbsorbMore => in_force.min(0),
            Self::AbsorbAsInForce => 0,
            Self::DeliverAsInForce => in_force.max(0),
            Self::DeliverMore => resource.max[t],
        }
    }
}

/// The set-points that come nearest to `target` at the least cost.
///
/// Everything starts at its lowest power, and the cheapest stretches are raised first. Among
/// equals the resource listed first does the work, in every interval alike.
pub fn dispatch(resources: &[&ExactAsset], target: &[Kw]) -> Vec<Vec<Kw>> {
    let mut setpoints: Vec<Vec<Kw>> = resources.iter().map(|each| each.min.clone()).collect();
    let mut missing = remainder(target, &setpoints);
    for (index, stretch) in merit_order(resources) {
        for (t, (power, missing)) in setpoints[index].iter_mut().zip(&mut missing).enumerate() {
            let raised = stretch.top(resources[index], t).min(*power + *missing);
            // A negative cost comes before the resource's own absorbing, and is earned only by
            // giving all of that up.
            if raised > *power && (raised > 0 || !stretch.delivers()) {
                *missing -= raised - *power;
                *power = raised;
            }
        }
    }
    setpoints
}

fn merit_order(resources: &[&ExactAsset]) -> Vec<(usize, Stretch)> {
    let key = |&(index, stretch): &(usize, Stretch)| {
        if stretch.delivers() {
            (resources[index].cost, stretch, index)
        } else {
            (0.0, stretch, resources.len() - index)
        }
    };
    let stretches = |index| Stretch::ALL.map(|stretch| (index, stretch));
    let mut order: Vec<_> = (0..resources.len()).flat_map(stretches).collect();
    order.sort_by(|a, b| key(a).partial_cmp(&key(b)).expect("a cost is a number"));
    order
}
