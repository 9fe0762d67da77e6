//! The views of proposals, envelopes and the fleet.

mod briefings;
mod governance;
mod resources;
mod streaks;
mod tool_calls;
mod trial;

pub use briefings::briefings;
pub use governance::*;
pub use resources::*;
pub use streaks::streaks;
pub use tool_calls::behind as tool_calls;
pub use trial::envelope_trial;
