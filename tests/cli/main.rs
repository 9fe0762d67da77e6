//! The binary as its users meet it. Expected figures are worked out by hand in each test.

mod archive;
mod audit;
mod bad_input;
mod bids;
mod books;
mod commands;
mod connectors;
mod dashboard;
mod demo;
mod docs;
mod fixtures;
mod formats;
mod founding;
mod install;
mod limits;
mod live;
mod narration;
mod planning;
mod pool;
mod restart;
mod scenario;
mod schemas;
mod settlement;
mod totals;
mod traces;
mod views;
