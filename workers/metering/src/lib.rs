//! The metering role: the pure handlers of meter readings.

pub mod metering;
