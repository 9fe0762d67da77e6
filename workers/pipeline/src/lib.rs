//! One pure step, which parses, de-duplicates, routes and numbers events; and the views.
//!
//! `vppflow run`, the workers on NATS and the simulations all call it, so all give the same bytes.

pub mod body;
mod in_process;
mod pass;
pub mod schemas;
mod step;
pub mod views;

pub use in_process::InProcess;
use vppflow_state::{Decision, History, Machine, Pool, RawInput, Transition};

/// The state machine of a pool.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pipeline;

impl Machine for Pipeline {
    fn step(&self, history: &dyn History, input: RawInput<'_>) -> Transition {
        step::step(history, input)
    }

    fn skip(&self, history: &dyn History, input: RawInput<'_>, reason: &str) -> Transition {
        step::skip(history, input, reason)
    }

    fn replay(
        &self,
        history: &dyn History,
        input: RawInput<'_>,
        recorded: &Decision,
    ) -> Transition {
        step::replay(history, input, recorded)
    }

    fn is_by_earlier_rules(
        &self,
        history: &dyn History,
        recorded: &Decision,
        recomputed: &Decision,
    ) -> bool {
        step::is_by_earlier_rules(history, recorded, recomputed)
    }

    fn is_wording(&self, field: &str, by_earlier_rules: bool) -> bool {
        step::is_wording(field, by_earlier_rules)
    }

    fn query(&self, history: &dyn History, pool: &str, view: &str, body: &[u8]) -> String {
        views::answer(&Pool::open(pool, history), view, body)
    }
}
