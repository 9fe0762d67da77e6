//! Solves a linear programme that is a tree of blocks, by an interior point method.
//!
//! Every row and column is a series, with one member for each interval. Nothing here knows what
//! they stand for.

mod band;
mod cholesky;
mod links;
mod newton;
mod programme;
mod tree;
mod variable;

pub use self::programme::{Block, Column, Entry, Solved};
use self::tree::Tree;
use self::variable::Aim;

/// How closely the method keeps to the central path.
#[derive(Clone, Copy)]
struct Pace {
    /// The share of the barrier that is left after a step that landed on the path.
    fall: f64,
    /// The least share of a multiplier that a step leaves.
    kept: f64,
    most_iterations: usize,
}

/// A small programme tries this first.
const BOLD: Pace = Pace { fall: 0.18, kept: 0.25, most_iterations: 60 };
const FEW_COLUMNS: usize = 800;
/// In a large one some variable is always near a turning point, and haste costs iterations.
const BRISK: Pace = Pace { fall: 0.25, kept: 0.5, most_iterations: 120 };
/// For when the first has not converged.
const CAREFUL: Pace = Pace { fall: 0.45, kept: 0.6, most_iterations: 200 };

/// The rows may be off by this share of the variables' ranges, besides [`Tolerances::residual`].
const RESIDUAL_SHARE: f64 = 1e-10;

/// The barrier μ is a price: a variable with the reduced cost r stays μ/r of its range off its bound.
#[derive(Clone, Copy, Debug)]
pub struct Tolerances {
    pub first_barrier: f64,
    pub last_barrier: f64,
    /// By how much the rows may be off in all.
    pub residual: f64,
}

#[derive(Debug)]
pub struct Optimum<L> {
    /// Within their bounds, whether or not it converged.
    pub columns: Vec<Solved<L>>,
    pub converged: bool,
}

pub fn solve<L: Copy + Sync>(root: &Block<L>, tolerances: Tolerances) -> Optimum<L> {
    let pace = if root.count_columns() <= FEW_COLUMNS { BOLD } else { BRISK };
    Some(follow_path(root, tolerances, pace))
        .filter(|optimum| optimum.converged)
        .unwrap_or_else(|| follow_path(root, tolerances, CAREFUL))
}

fn follow_path<L: Copy + Sync>(root: &Block<L>, tolerances: Tolerances, pace: Pace) -> Optimum<L> {
    let mut tree = Tree::new(root, tolerances.first_barrier);
    let (mut last, mut barrier) = (None::<Aim>, tolerances.first_barrier);
    let mut converged = false;
    for _ in 0..pace.most_iterations {
        let at = tree.sweep(last, barrier);
        let (ranges, residual) = (at.ranges.sum(), at.residual.sum());
        // On the central path this is a little below the barrier that the last step aimed at.
        let gap = at.gap.sum() / ranges;
        converged = gap < 2.0 * tolerances.last_barrier
            && residual < tolerances.residual + RESIDUAL_SHARE * ranges;
        if converged || !gap.is_finite() {
            break;
        }
        let off_centre = last.map_or(1.0, |last| gap / last.barrier);
        last = Some(Aim { barrier, kept: pace.kept });
        barrier = (barrier * (pace.fall * off_centre).min(1.0)).max(0.5 * tolerances.last_barrier);
    }
    Optimum { columns: tree.values(), converged }
}
