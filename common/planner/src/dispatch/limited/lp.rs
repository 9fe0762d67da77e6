//! Solves a linear programme that is a tree of blocks, by Mehrotra's interior point method.
//!
//! Every row and column is a series, with one member for each interval. Nothing here knows what
//! they stand for.

mod cholesky;
mod newton;
mod programme;
mod tree;
mod variable;

use self::newton::Pass;
pub use self::programme::{Block, Column, Entry, Solved};
use self::tree::Tree;
use self::variable::Lengths;

const MOST_ITERATIONS: usize = 150;
/// The rows may be off by this many kW in all,
const RESIDUAL_KW: f64 = 0.02;
/// and by this share of the variables' ranges.
const RESIDUAL_SHARE: f64 = 1e-10;

pub fn tune(_name: &str, default: f64) -> f64 {
    default // TUNE
}

/// The barrier μ is a price: a variable with the reduced cost r stays μ/r of its range off its bound.
#[derive(Clone, Copy, Debug)]
pub struct Barrier {
    pub first: f64,
    pub last: f64,
}

#[derive(Debug)]
pub struct Optimum<L> {
    pub columns: Vec<Solved<L>>,
    pub converged: bool,
}

pub fn solve<L: Copy + Send>(root: Block<L>, barrier: Barrier) -> Optimum<L> {
    let mut tree = Tree::new(root, barrier.first);
    let mut lengths = Lengths::default();
    let mut converged = false;
    let log = tune("LOG", 0.0);
    let (over, sp, smin) = (tune("OVER", 1.0), tune("SP", 2.0), tune("SMIN", 0.0));
    let mut its = 0;
    for _ in 0..MOST_ITERATIONS {
        its += 1;
        let at = tree.eliminate(Pass::Predict(lengths));
        let (weight, residual) = (at.weight.sum(), at.residual.sum());
        let mean = at.complementarity.sum() / weight;
        let allowed = (RESIDUAL_KW + RESIDUAL_SHARE * weight)
            * (barrier.last / barrier.first * 1e10).sqrt().max(1.0);
        if log > 1.0 {
            eprintln!("{its} mu {mean:.2e} res {residual:.2e} ({allowed:.1e}) {lengths:.3?}");
        }
        converged = mean < barrier.last && residual < allowed;
        if converged {
            break;
        }
        let predicted = tree.substitute();
        let fall = (predicted.complementarity_after(predicted.lengths(over)) / weight / mean)
            .clamp(0.0, 1.0);
        tree.eliminate(Pass::Correct((mean * fall.powf(sp).max(smin)).max(0.3 * barrier.last)));
        let corrected = tree.substitute();
        lengths = corrected.lengths(0.99 * over);
        if !corrected.complementarity_after(lengths).is_finite() {
            break;
        }
    }
    let columns = tree.values();
    if log > 0.0 {
        eprintln!("lp {its} its, {converged}");
    }
    Optimum { columns, converged }
}
