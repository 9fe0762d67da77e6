//! The safety chain: rule check, power-balance simulation, evidence, envelope gate, permit.
//!
//! Every bid and plan passes it, whoever made it. It shares no logic with the planner, recomputes
//! in decimals every figure that it holds against a limit, and is the only maker of a permit.

#![deny(clippy::float_arithmetic)]

mod balance;
mod bid_rules;
mod chain;
mod cut;
mod evidence;
mod exposure;
mod gate;
mod hindsight;
mod limits;
mod objection;
mod people;
mod permit;
mod plan_rules;
mod powers;
mod reserve_bid;
mod running;
mod unmeasured;

pub use balance::{imbalance, is_tolerated};
pub use chain::{Clearance, Ruling, Trigger, examine, examine_approved, is_outdated};
pub use cut::cut;
pub use evidence::doubts;
pub use exposure::exposure_of;
pub use gate::covers;
pub use hindsight::{is_bound, reasons_against, would_pass};
pub use objection::Objection;
pub use people::{
    check_admin, check_bookkeeper, check_decider, check_may_halt, check_own_word, check_signer,
};
pub use permit::{recall, reissue};
pub use powers::grants;
pub use unmeasured::unmeasured_stores;
