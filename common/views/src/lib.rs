//! The views of a pool: what a query asks, how a reply is paged, and the items that programs
//! outside the pipeline read. Each worker fills the views of its own subject.

mod briefing;
mod cards;
mod dated;
mod day;
mod now;
mod overview;
mod page;
mod power_forecast;
mod reply;
mod request;
mod status;
mod track_record;
mod trial;

pub use briefing::*;
pub use cards::*;
pub use dated::{Dated, narrative};
pub use day::*;
pub use now::*;
pub use overview::*;
pub use page::{PageBuilder, records};
pub use power_forecast::*;
pub use reply::*;
pub use request::{Request, View};
pub use status::*;
pub use track_record::*;
pub use trial::*;
