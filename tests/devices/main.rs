//! The gateway against devices: simulated ones, and peers that share no code with it.

mod check;
mod live;
mod modbus;
mod mqtt;
mod reporting;
mod rig;
mod sunspec;
