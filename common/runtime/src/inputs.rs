//! Reading back every input that was ever stored, to replay it.

use vppflow_client::wire::Link;
use vppflow_client::wire::names::INPUTS;
use vppflow_client::{Connection, StoredInput};

use crate::Error;
use crate::archive::{Archive, Replay};

/// Those of the archive, and then those that the stream had when this was opened.
#[derive(Debug)]
pub struct Inputs(Replay);

impl Inputs {
    /// `archive` is where that is from here, if not where the streams say.
    pub async fn open(connection: &Connection, archive: Option<&str>) -> Result<Self, Error> {
        let link = Link::open(connection, "vppflow inputs").await?;
        let archive = Archive::find(&link, archive).await?;
        Replay::open(&link, archive, INPUTS, vec!["vpp.>".into()], 0).await.map(Self)
    }

    /// The next input, or `None` after the last.
    pub async fn next(&mut self) -> Result<Option<StoredInput>, Error> {
        Ok(self.0.next().await?.map(|it| it.message.into()))
    }
}
