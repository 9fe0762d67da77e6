//! A pool's state: a small head, and a history that is asked by key. So neither memory nor the time
//! for an input grows with a pool's age.
//!
//! A handler records [facts](Fact) on a [`Draft`]. State is nothing but their fold.

#![deny(clippy::float_arithmetic)]

pub mod alerts;
mod decision;
mod draft;
mod fact;
mod history;
mod index;
mod machine;
mod pool;
mod records;
mod tables;

pub use decision::{BrokenChain, Decision, Facts};
pub use draft::Draft;
pub use fact::{Fact, PlantFact};
pub use history::{Changes, History, InMemory, Key, Order, Overlay};
pub use index::Index;
pub use machine::{Machine, RawInput, Transition, answerable};
pub use pool::{Pool, Register, key_of};
pub use records::*;
pub use tables::{Record, Stored};
