//! The person at the keyboard: their name in a pool, and their signature.

use std::pin::pin;
use std::time::Duration;

use anyhow::{Context as _, anyhow, ensure};
use clap::Args;
use nkeys::KeyPair;
use serde_json::{Value, json};
use tokio::time::timeout;
use vppflow_domain::id::Id;
use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::settings::{Person, PersonKey};
use vppflow_domain::signature::{Signable, holds_a_seed};
use vppflow_domain::time::Timestamp;
use vppflow_pipeline::body::Body;
use vppflow_pipeline::views::{Request, Status, View};

use super::query::Remote;
use super::{Outcome, key};
use crate::Context;
use crate::print::wrong_usage;
use crate::settings::PersonSettings;

/// Half of what a pool allows, so that this machine's clock may be off either way.
const SIGNED_SECONDS: i64 = 450;
/// A halt waits this long for the stream's word on a key, and then takes a gateway's.
const STREAM_TIME: Duration = Duration::from_secs(1);
/// How long the gateways have for that once it is clear that no worker answers.
const GATEWAYS_TIME: Duration = Duration::from_secs(10);

/// Who acts, and when.
#[derive(Args)]
pub struct Act {
    #[command(flatten)]
    person: PersonSettings,
    /// The input's `received_at`, which is its time in a simulation
    #[arg(long, value_name = "TIME")]
    at: Option<Timestamp>,
}

pub struct Actor {
    by: Option<Id>,
    key: Option<KeyPair>,
    pub at: Option<Timestamp>,
}

impl Act {
    pub fn actor(self, context: &Context) -> anyhow::Result<Actor> {
        let PersonSettings { by, key } = context.settings.under(self.person)?;
        let (by, key) =
            (by.map(|by| by.parse()).transpose()?, key.as_deref().map(key::read).transpose()?);
        Ok(Actor { by, key, at: self.at })
    }
}

impl Actor {
    pub const fn signs(&self) -> bool {
        self.key.is_some()
    }

    /// The name that was given, or else that of the key's owner.
    pub async fn name(&self, remote: &Remote) -> anyhow::Result<Id> {
        match (&self.by, &self.key) {
            (Some(by), _) => Ok(by.clone()),
            (None, Some(key)) => {
                let Status { settings, may_veto, .. } =
                    remote.one(View::Status, Request::default()).await?;
                let removed = || PersonKey::owner(&may_veto, &key.public_key()).cloned();
                owner(key, &settings.people).or_else(removed).with_context(|| {
                    format!(
                        "nobody in {} has the key {}. Ask an admin to add it.",
                        remote.pool,
                        key.public_key()
                    )
                })
            }
            (None, None) => Err(wrong_usage(
                "say who you are among the pool's people: give --by PERSON or, in a live pool, --key FILE",
            )),
        }
    }

    /// The same person, with their name found out even if no worker answers. A live pool's stream
    /// and its gateways know whose each key is that may halt it.
    pub async fn named_for_a_halt(self, remote: &Remote) -> anyhow::Result<Self> {
        let (None, Some(key)) = (&self.by, &self.key) else { return Ok(self) };
        let (Remote { client, pool, .. }, public) = (remote, key.public_key());
        if let Ok(Ok(Some((_, control)))) = timeout(STREAM_TIME, client.control(pool)).await
            && let Some(owner) = PersonKey::owner(&control.keys, &public)
        {
            return Ok(Self { by: Some(owner.clone()), ..self });
        }
        let mut by_gateways = pin!(client.key_owner_at_gateways(pool, &public));
        let by = tokio::select! {
            Ok(owner) = &mut by_gateways => owner,
            by_worker = self.name(remote) => match by_worker {
                Err(error) if error.is::<vppflow_client::Error>() => {
                    let owner = timeout(GATEWAYS_TIME.min(remote.timeout), by_gateways).await;
                    owner.ok().and_then(Result::ok).ok_or(error).context(
                        "nothing was halted, since neither a gateway nor a worker says whose this \
                         key is. Name yourself with --by, or use `vppflow local-stop`",
                    )?
                }
                known => known?,
            },
        };
        Ok(Self { by: Some(by), ..self })
    }

    /// Makes a body something that the person does now, under an id of its own.
    pub fn stamp(&self, kind: Kind, body: &mut Value) -> Id {
        let id = Id::made_of(format_args!("{kind}-{}", jiff::Timestamp::now()));
        (body["id"], body["received_at"]) = (json!(id), json!(self.at));
        id
    }

    /// Sends something that the person does now.
    pub async fn act(&self, remote: &Remote, kind: Kind, mut body: Value) -> Outcome {
        self.stamp(kind, &mut body);
        self.send(remote, kind, &body.to_string()).await
    }

    pub async fn send(&self, remote: &Remote, kind: Kind, json: &str) -> Outcome {
        remote.send(kind, self.seal(remote, kind, json).await?).await
    }

    /// A body as it is to be sent: signed if there is a key and its kind takes a signature.
    pub async fn seal(&self, remote: &Remote, kind: Kind, json: &str) -> anyhow::Result<Vec<u8>> {
        ensure!(
            !holds_a_seed(json),
            "the input holds a secret key, and the stream would keep it for ever. Nothing was sent. \
             `vppflow key show` prints a key's public half."
        );
        let Some(key) = self.key.as_ref().filter(|_| kind.is_signed()) else {
            return Ok(json.into());
        };
        let mut read = Body::read(json.as_bytes())?;
        read.discard("signature");
        // A pool's first revision is signed by someone whom only it names.
        let listed: Vec<Person> = read.peek("people").ok().flatten().unwrap_or_default();
        let by = match owner(key, &listed).filter(|_| self.by.is_none()) {
            Some(by) => by,
            None => self.name(remote).await.map_err(|error| match error.downcast_ref() {
                Some(Refusal { code: Code::UnknownPool, .. }) if kind == Kind::Pool => anyhow!(
                    "nobody in the new pool's `people` has the key {}. Give it to an admin there as \
                     `public_key`, or send a simulation without a key.",
                    key.public_key()
                ),
                _ => error,
            })?,
        };
        let (mut body, _) = read.signable();
        let expires_at = Timestamp::new(jiff::Timestamp::now()).plus_seconds(SIGNED_SECONDS);
        let signable = Signable { pool: remote.pool.as_str(), kind, body: &body };
        let signature =
            signable.sign(key, by, expires_at.to_string()).context("the key cannot sign")?;
        body["signature"] = json!(signature);
        Ok(body.to_string().into())
    }
}

fn owner(key: &KeyPair, people: &[Person]) -> Option<Id> {
    let public = key.public_key();
    let owns =
        |person: &&Person| person.public_key.as_ref().is_some_and(|it| it.as_str() == public);
    people.iter().find(owns).map(|person| person.id.clone())
}
