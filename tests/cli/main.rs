//! The binary as its users meet it. Expected figures are worked out by hand in each test.

mod autonomy;
mod bad_input;
mod bids;
mod commands;
mod connectors;
mod corrections;
mod decisions;
mod demo;
mod docs;
mod fixtures;
mod founding;
mod install;
mod live;
mod planning;
mod pool;
mod replanning;
mod restart;
mod schemas;
mod settlement;
mod totals;
mod traces;
mod views;
