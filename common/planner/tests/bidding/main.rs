//! Forecasts, schedules and bids, through the planner's public functions.

mod bid;
mod fleets;
mod forecast;
mod made_up;
mod schedule;
mod simplex;
