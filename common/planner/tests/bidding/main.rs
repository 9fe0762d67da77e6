//! Forecasts, schedules and bids, through the planner's public functions.

mod bid;
mod fleets;
mod forecast;
mod limits;
mod made_up;
mod plant;
mod plants;
mod schedule;
mod simplex;
