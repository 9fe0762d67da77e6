//! JetStream calls that a worker makes for a pool's user, once it has checked their bodies.
//!
//! The server can confine a user by subject only, and these calls say in their bodies what they
//! read and where it goes. The user's account maps `$JS.API.<call>` to
//! `vpp.relay.<pool>.<user>.<topics>.<call>`, so the grant in the subject is the server's word.

use async_nats::Message;
use bytes::Bytes;
use serde_json::{Map, Value, json};
use vppflow_client::Error as NatsError;
use vppflow_client::wire::names::{INPUTS, OUTPUTS};
use vppflow_client::wire::{Link, code, objects};

use crate::Error;

pub(super) const PREFIX: &str = "vpp.relay.";
/// A request for a message or a consumer is far smaller.
const BODY_BYTES: usize = 64 << 10;
/// The status when a message, which a get wraps in base64, has outgrown the server's bound.
const TOO_LARGE: u64 = 413;

/// What may be asked is listed, since the server also reads a name in any other case.
const GET_FIELDS: [&str; 3] = ["seq", "next_by_subj", "last_by_subj"];
const GET_FILTERS: [&str; 2] = ["next_by_subj", "last_by_subj"];
/// Above all not `deliver_subject`, with which the server would publish among the workers.
const CONSUMER_FIELDS: [&str; 16] = [
    "name",
    "durable_name",
    "description",
    "filter_subject",
    "filter_subjects",
    "deliver_policy",
    "opt_start_seq",
    "opt_start_time",
    "replay_policy",
    "ack_policy",
    "ack_wait",
    "max_ack_pending",
    "max_deliver",
    "backoff",
    "num_replicas",
    "inactive_threshold",
];

struct Grant<'a> {
    pool: &'a str,
    /// Also the name of its one consumer.
    user: &'a str,
    /// `all`, or some with `+` between.
    topics: &'a str,
}

/// Answers with JetStream's reply, or with a refusal in the same form.
pub(super) async fn answer(link: &Link, request: Message) -> Result<(), Error> {
    let tokens: Vec<&str> = request.subject.split('.').collect();
    let (["vpp", "relay", pool, user, topics, call @ ..], Some(reply)) =
        (&tokens[..], request.reply)
    else {
        return Ok(());
    };
    // The server answers this one itself, so that a consumer outlasts the workers.
    if call == ["CONSUMER", "INFO", OUTPUTS, user] {
        return Ok(());
    }
    let answer = match (Grant { pool, user, topics }).check(call, &request.payload) {
        Ok((call, body)) => {
            let (subject, body) = (link.api_subject(&call), body.to_string().into());
            let answer = link.request(&subject, body).await?.payload;
            if answer.len() <= link.nats().max_payload() {
                answer
            } else {
                failure(TOO_LARGE, "a worker cannot pass this on: raise max_payload to 2MB")
            }
        }
        Err(why) => failure(code::FORBIDDEN, &format!("the user {user} {why}")),
    };
    Ok(link.nats().publish(reply, answer).await.map_err(NatsError::unavailable)?)
}

fn failure(status: u64, description: &str) -> Bytes {
    json!({ "error": { "code": status, "description": description } }).to_string().into()
}

impl Grant<'_> {
    /// The call to make and its body, which is written anew so that the server reads what was
    /// checked.
    fn check(&self, call: &[&str], body: &[u8]) -> Result<(String, Value), String> {
        if body.len() > BODY_BYTES {
            return Err(format!("may send at most {BODY_BYTES} bytes in a call"));
        }
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        match call {
            ["STREAM", "INFO", INPUTS | OUTPUTS] if is_unset(&body["subjects_filter"]) => {
                Ok((call.join("."), json!({})))
            }
            ["STREAM", "MSG", "GET", OUTPUTS] => {
                let get = self.confine(&body, &GET_FIELDS, GET_FILTERS, |it| self.covers(it))?;
                Ok((call.join("."), get.into()))
            }
            // An object's subjects cannot be guessed, so a user who names one has read its event.
            ["STREAM", "MSG", "GET", stream]
                if objects::pool_of_stream(stream) == Some(self.pool) =>
            {
                let is_literal = |subject: &str| !subject.contains(['*', '>']);
                let get = self.confine(&body, &GET_FIELDS, GET_FILTERS, is_literal)?;
                Ok((call.join("."), get.into()))
            }
            ["CONSUMER", "CREATE", OUTPUTS, name, ..] if *name == self.user => {
                let filters = ["filter_subject", "filter_subjects"];
                let mut config =
                    self.confine(&body["config"], &CONSUMER_FIELDS, filters, |it| self.covers(it))?;
                config.extend(["name", "durable_name"].map(|it| (it.into(), json!(name))));
                let request = json!({ "stream_name": OUTPUTS, "config": config });
                Ok((format!("CONSUMER.CREATE.{OUTPUTS}.{name}"), request))
            }
            ["CONSUMER", ..] => {
                Err(format!("has one consumer on {OUTPUTS}, whose durable name is {}", self.user))
            }
            _ => Err(format!("may see only the pool {}, and not the whole system", self.pool)),
        }
    }

    /// The fields that are set, if all are known, and `filters` name only subjects that it `may_read`.
    fn confine(
        &self,
        asked: &Value,
        known: &[&str],
        filters: [&str; 2],
        may_read: impl Fn(&str) -> bool,
    ) -> Result<Map<String, Value>, String> {
        let mut fields = asked.as_object().cloned().unwrap_or_default();
        fields.retain(|_, value| !is_unset(value));
        if let Some(name) = fields.keys().find(|name| !known.contains(&name.as_str())) {
            return Err(format!("may not set {name:?}"));
        }
        let subjects: Vec<&Value> = (filters.iter().filter_map(|name| fields.get(*name)))
            .flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice))
            .collect();
        let is_granted = |it: &&Value| it.as_str().is_some_and(&may_read);
        if !subjects.is_empty() && subjects.iter().all(is_granted) {
            return Ok(fields);
        }
        let what = match self.topics {
            "all" => "the events".into(),
            topics => format!("the topics {}", topics.replace('+', ", ")),
        };
        Err(format!("may read only {what} of the pool {}", self.pool))
    }

    fn covers(&self, subject: &str) -> bool {
        let tokens: Vec<&str> = subject.split('.').collect();
        let ["vpp", "out", pool, topic, ..] = tokens[..] else { return false };
        pool == self.pool && (self.topics == "all" || self.topics.split('+').any(|it| it == topic))
    }
}

/// Clients differ in which empty fields they leave out.
fn is_unset(value: &Value) -> bool {
    [json!(null), json!(false), json!(0), json!(""), json!([]), json!({})].contains(value)
}
