//! Asking the workers, for the commands that do.

use std::time::Duration;

use anyhow::Context as _;
use clap::Args;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use vppflow_client::Client;
use vppflow_domain::id::Token;
use vppflow_domain::kind::Kind;
use vppflow_pipeline::views::{Page, Reply, Request, View};

use super::Outcome;
use crate::Context;
use crate::print::{self, Printer};
use crate::settings::ServerSettings;

/// How to reach the workers.
#[derive(Args)]
pub struct Reach {
    /// How long to wait for a worker
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    timeout: u32,
    #[command(flatten)]
    server: ServerSettings,
}

/// One pool, at the other end of a connection.
pub struct Remote {
    pub client: Client,
    pub pool: Token,
    pub timeout: Duration,
    out: Printer,
}

/// A page whose items stay as they came.
pub type Items = Page<Box<RawValue>>;

impl Reach {
    pub async fn pool(self, context: &Context, pool: Token) -> anyhow::Result<Remote> {
        let (client, timeout) =
            (context.connect(self.server).await?, Duration::from_secs(self.timeout.into()));
        Ok(Remote { client, pool, timeout, out: context.out })
    }
}

impl Remote {
    /// The items of a view, from as many pages as it takes.
    pub async fn items(&self, view: View, request: Request) -> anyhow::Result<Items> {
        let view = view.to_string();
        let ask = async |body| Ok(self.client.query(&self.pool, &view, body, self.timeout).await?);
        pages(request, ask).await
    }

    pub async fn typed<T: DeserializeOwned>(
        &self,
        view: View,
        request: Request,
    ) -> anyhow::Result<Vec<T>> {
        let items = self.items(view, request).await?.items;
        Ok(items.iter().map(|item| serde_json::from_str(item.get())).collect::<Result<_, _>>()?)
    }

    /// The item of a view that has just one.
    pub async fn one<T: DeserializeOwned>(
        &self,
        view: View,
        request: Request,
    ) -> anyhow::Result<T> {
        self.typed(view, request).await?.pop().with_context(|| format!("the view {view} is empty"))
    }

    /// Publishes an input, and prints what it led to.
    pub async fn send(&self, kind: Kind, body: Vec<u8>) -> Outcome {
        let events = self.client.send(&self.pool, &kind.to_string(), body, self.timeout).await?;
        Ok(print::decision::print(self.out, &events)?)
    }
}

/// Follows the pages of a view until it ends, or `request.limit` items have come.
pub async fn pages(
    mut request: Request,
    ask: impl AsyncFn(Vec<u8>) -> anyhow::Result<String>,
) -> anyhow::Result<Items> {
    let mut all = Page { items: Vec::new(), next: None };
    loop {
        let page = Reply::read(&ask(serde_json::to_vec(&request)?).await?)?.page()?;
        request.limit = request.limit.map(|wanted| wanted.saturating_sub(page.items.len()));
        all.items.extend(page.items);
        all.next = page.next;
        if all.next.is_none() || request.limit == Some(0) {
            return Ok(all);
        }
        request.after = all.next.clone();
    }
}
