//! The views of the books, and of what reviews have found.

mod books;
mod learning;
mod reliability;
mod reviews;

pub use books::*;
pub use learning::*;
pub use reliability::reliability;
pub use reviews::{ReviewItem, reviews};
