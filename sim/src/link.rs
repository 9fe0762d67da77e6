//! The two ways to reach a pipeline: in this process, or through a server and worker processes.

mod plant;
pub(crate) mod worker;

use vppflow_domain::event::Event;
use vppflow_domain::id::Token;
use vppflow_pipeline::InProcess;
use vppflow_state::RawInput;

use crate::Error;

pub use plant::LocalPlant;
pub use worker::Disk;

pub trait Link {
    /// Sends an input, and gives the events that it caused, with the result last.
    fn send(&mut self, pool: &Token, kind: &str, body: &[u8]) -> Result<Vec<Event>, Error>;
}

impl Link for InProcess {
    fn send(&mut self, pool: &Token, kind: &str, body: &[u8]) -> Result<Vec<Event>, Error> {
        let decision = Self::send(self, RawInput { pool: pool.as_str(), kind, body, at: None });
        Ok(decision.outputs().map(|output| output.event).collect())
    }
}
