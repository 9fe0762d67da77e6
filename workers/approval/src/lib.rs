//! The approval worker: settings, envelopes, people's decisions, and the pool's deadlines.

#![deny(clippy::float_arithmetic)]

// Its inputs
pub mod acknowledgement;
pub mod archive_notice;
pub mod control;
pub mod decision;
pub mod envelope;
pub mod narration;
pub mod pool;
pub mod resources;
pub mod tick;

// What the passing of time does, and its stages of the pass
pub mod autonomy;
pub mod clock;
pub mod deadlines;
pub mod halt_keys;
pub mod quorum;

pub mod views;

mod envelope_changes;
mod inbox;
mod revision;
mod settings;
mod timetable;
