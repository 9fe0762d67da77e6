//! The approval role: the pure handlers of settings, envelopes and people's decisions.

pub mod control;
pub mod decision;
pub mod envelope;
pub mod narration;
pub mod pool;
pub mod resources;
mod revision;
pub mod tick;
