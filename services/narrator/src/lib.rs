//! The narrator: it has a model put each review and each forecast into words, and files the text.
//!
//! It takes one event at a time, and gives up on one that cannot be told. Nothing waits for it.

mod model;
mod prompt;

use std::fmt::Display;
use std::pin::pin;

use serde_json::{Value, json};
use tokio::time::sleep;
use vppflow_client::wire::PATIENCE;
use vppflow_client::{Error as ClientError, Received, Start};
use vppflow_domain::event::{Event, InputHandled};
use vppflow_domain::id::Token;
use vppflow_domain::kind::Kind;
use vppflow_domain::market::Market;
use vppflow_domain::narration::{About, Narration};
use vppflow_domain::output::CloudEvent;
use vppflow_views::{Reply, Status};

use self::model::Failure;
use vppflow_connector::backoff::{pause_after, pause_as_asked};
use vppflow_connector::feed::Feed;
use vppflow_connector::{Error, Place};

pub use self::model::Model;

/// The most requests for one text. With pauses that double, they span about a minute.
const ATTEMPTS: u32 = 9;

#[derive(Debug)]
pub struct Narrator {
    feed: Feed,
    model: Model,
}

impl Narrator {
    /// Narrates that pool, or every pool. A new narrator starts with the next event.
    pub async fn start(place: &Place, pool: Option<Token>, model: Model) -> Result<Self, Error> {
        let feed =
            Feed::open(place, "narrator", pool, &["review", "situation"], Start::Now).await?;
        Ok(Self { feed, model })
    }

    /// Serves until `stop`. An event that is under way then is taken up again after the next start.
    pub async fn run_until(mut self, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let mut stop = pin!(stop);
        loop {
            let received = tokio::select! {
                biased;
                () = &mut stop => break,
                received = self.feed.next() => received?,
            };
            tokio::select! {
                () = &mut stop => return Ok(()),
                told = self.tell(&received) => told?,
            }
        }
        self.feed.close().await;
        Ok(())
    }

    async fn tell(&self, Received { subject, event, .. }: &Received) -> Result<(), Error> {
        let about = match event.event_type.as_str() {
            "ReviewCompleted" => About::Review,
            "SituationForecast" => About::Situation,
            _ => return Ok(()),
        };
        let pool = subject.split('.').nth(2).and_then(|pool| pool.parse::<Token>().ok());
        let source =
            event.data.as_ref().and_then(|data| serde_json::from_str::<Value>(data.get()).ok());
        let Some((pool, source)) = pool.zip(source) else { return Ok(()) };

        let market = match self.market(&pool).await {
            // Stopping would not help: the same event would be next at each start.
            Err(error @ ClientError::Malformed { .. }) => {
                tracing::warn!(event = event.id, "no text: {error}");
                return Ok(());
            }
            market => market?,
        };
        let prompt = prompt::about(about, &source, &market, &self.model.language);
        let narration = self.ask(&prompt, event).await.and_then(|text| {
            let narration =
                Narration { source_seq: event.seq, text, model: self.model.name.clone() };
            // The pipeline checks this too. Here it keeps a wrong text out of the stream of inputs.
            vppflow_narration::check(&narration, &source).map_err(|refusal| refusal.message)?;
            Ok(narration)
        });
        match narration {
            Ok(narration) => self.file(&pool, &narration, event).await?,
            Err(cause) => {
                tracing::warn!(event = event.id, "no text: {}", self.model.redact(&cause))
            }
        }
        Ok(())
    }

    async fn ask(&self, prompt: &prompt::Prompt, event: &CloudEvent) -> Result<String, String> {
        let mut failures = 0;
        loop {
            failures += 1;
            match self.model.complete(prompt).await {
                Ok(text) => return Ok(text),
                Err(Failure::Passing { cause, wait }) if failures < ATTEMPTS => {
                    tracing::warn!(
                        event = event.id,
                        failures,
                        "asking again: {}",
                        self.model.redact(&cause)
                    );
                    sleep(pause_as_asked(failures, wait)).await;
                }
                Err(Failure::Passing { cause, .. } | Failure::Final(cause)) => return Err(cause),
            }
        }
    }

    /// For its currency and its clock. While no worker answers, the event waits.
    async fn market(&self, pool: &Token) -> Result<Market, ClientError> {
        let reply =
            outwait(|| self.feed.client.query(pool, "status", Vec::new(), PATIENCE)).await?;
        let malformed =
            |cause: &dyn Display| ClientError::malformed(format!("the status of {pool}"), cause);
        let reply = Reply::<Status>::read(&reply).map_err(|cause| malformed(&cause))?;
        let status = reply.page().map_err(|refusal| malformed(&refusal))?.items.pop();
        Ok(status.ok_or_else(|| malformed(&"it is empty"))?.settings.market)
    }

    /// The id is the event's own, so an event that is told twice keeps its first text.
    async fn file(
        &self,
        pool: &Token,
        narration: &Narration,
        event: &CloudEvent,
    ) -> Result<(), Error> {
        let mut body = json!(narration);
        body["id"] = format!("event-{}", event.seq).into();
        let kind = Kind::Narration.to_string();
        let send = || self.feed.client.send(pool, &kind, body.to_string().into(), PATIENCE);
        let result = match outwait(send).await {
            Err(ClientError::NoResult { .. }) => None,
            events => events?.pop().and_then(|result| result.event().ok()),
        };
        match result {
            Some(Event::InputHandled(InputHandled { error: Some(refusal), .. })) => {
                tracing::warn!(event = event.id, code = %refusal.code, "no text: {refusal}");
            }
            _ => tracing::info!(event = event.id, "filed a text"),
        }
        Ok(())
    }
}

/// Repeats a call for as long as the servers or the workers are away, or the stream is full.
async fn outwait<T, F: Future<Output = Result<T, ClientError>>>(
    mut call: impl FnMut() -> F,
) -> Result<T, ClientError> {
    let mut failures = 0_u32;
    loop {
        match call().await {
            Err(error)
                if error.is_passing()
                    || matches!(error, ClientError::NoWorker | ClientError::Full { .. }) =>
            {
                failures = failures.saturating_add(1);
                tracing::warn!(failures, "texts wait: {error}");
                sleep(pause_after(failures)).await;
            }
            outcome => return outcome,
        }
    }
}
