//! Files in and out, as users save and open them.

mod clocks;
mod columns;
mod export;
mod forecasts;
mod formats;
mod inputs;
mod layouts;
mod limits;
mod meters;
mod plant;
mod publishers;
mod real_files;
mod reconcile;
mod records;
mod resources;
mod sites;
mod stated;
mod support;
mod units;
