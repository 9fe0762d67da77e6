//! Simulated batteries, solar parks and loads, behind the protocols that real ones speak.
//!
//! A [`Machine`] has the physics and takes the faults. [`ModbusServer`] and [`Controller`] put it on
//! loopback. They share no code with the gateway, and stop when they are dropped.

mod controller;
mod machine;
mod maker;
mod modbus;
mod registers;
mod sunspec;

pub use controller::{Controller, mqtt_port_in};
pub use machine::{Fault, Kind, Machine};
pub use modbus::{Layout, ModbusServer};

/// The register map of [`Layout::Maker`], as a gateway reads it.
pub const MAKER_MAP: &str = include_str!("../../../examples/maps/battery.toml");
/// The lines that make a nats-server an MQTT broker, on a free port of loopback.
pub const BROKER_SETTINGS: &str = "server_name: broker\nmqtt { host: 127.0.0.1, port: -1 }";
