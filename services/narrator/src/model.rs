//! One call of `POST /chat/completions`, with only the fields that every such server takes.

use std::fmt;
use std::time::Duration;

use hyper::StatusCode;
use serde_json::{Value, json};
use vppflow_domain::id::Id;
use vppflow_domain::refusal::{quoted, shortened};

use crate::prompt::Prompt;
use vppflow_connector::Error;
use vppflow_connector::http::{Endpoint, Http, Reply};

/// A text is short, but a model's reasoning may come with it.
const REPLY_BYTES: usize = 1 << 20;
/// How much of a server's complaint a log repeats.
const COMPLAINT_CHARS: usize = 300;
/// What servers give as the `finish_reason` of a whole answer, if they give one. Their reasons for
/// cutting one short are many more, and grow.
const FINISHED: [&str; 6] = ["stop", "stop_sequence", "eos", "eos_token", "end_turn", ""];

/// A model, and the server that has it. It prints without the key, or the secrets of its URL.
#[derive(Debug)]
pub struct Model {
    pub(crate) name: Id,
    pub(crate) language: String,
    endpoint: Endpoint,
    http: Http,
}

pub(crate) enum Failure {
    /// Another request may succeed, after at least `wait`.
    Passing {
        cause: String,
        wait: Option<Duration>,
    },
    Final(String),
}

impl Model {
    /// `url` is the API's base, such as `https://host/v1`.
    pub fn new(
        url: &str,
        key: Option<&str>,
        name: Id,
        language: String,
        timeout: Duration,
    ) -> Result<Self, Error> {
        let base = url.trim_end_matches('/').trim_end_matches("/chat/completions");
        let mut endpoint = Endpoint::new(base, &["chat", "completions"], "the setting `llm_url`")?;
        if let Some(key) = key.map(str::trim) {
            if !key.bytes().all(|byte| byte.is_ascii_graphic()) || key.is_empty() {
                let fault = "the setting `llm_key` is blank, or has a character that no key has. Copy it again.";
                return Err(Error::Settings(fault.into()));
            }
            endpoint = endpoint.with_bearer(key);
        }
        Ok(Self { name, language, endpoint, http: Http::new(timeout).reading_up_to(REPLY_BYTES) })
    }

    /// Words that may repeat what the server was sent, made fit for a log.
    pub(crate) fn redact(&self, text: &str) -> String {
        shortened(&self.endpoint.redact(text), COMPLAINT_CHARS).replace(char::is_control, " ")
    }

    pub(crate) async fn complete(
        &self,
        Prompt { rules, data }: &Prompt,
    ) -> Result<String, Failure> {
        let messages =
            json!([{"role": "system", "content": rules}, {"role": "user", "content": data}]);
        let body = json!({"model": self.name, "messages": messages}).to_string();
        let reply = self.http.post(&self.endpoint, &[], body.into()).await;
        let text = text_of(&reply.map_err(|cause| Failure::Passing { cause, wait: None })?)?;
        // An input is stored for ever.
        if self.endpoint.is_leaked_in(&text) {
            return Err(Failure::Final("its answer repeats a secret of the request".into()));
        }
        Ok(text)
    }
}

impl fmt::Display for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} at {}", self.name, self.endpoint)
    }
}

fn text_of(Reply { status, retry_after, body, cut_off, .. }: &Reply) -> Result<String, Failure> {
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    if !status.is_success() {
        // A refusal of a key quotes a part of it, which no search for the whole would find.
        if matches!(*status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            return Err(Failure::Final(format!(
                "it answered {status}. Check the setting `llm_key`."
            )));
        }
        let error = &body["error"];
        let words = error["message"].as_str().or(error.as_str());
        let cause = format!(
            "it answered {status}{}",
            words.map(|it| format!(": {it}")).unwrap_or_default()
        );
        let is_busy =
            matches!(*status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT);
        let is_passing =
            (is_busy || status.is_server_error()) && error["type"] != "insufficient_quota";
        let wait = *retry_after;
        return Err(if is_passing {
            Failure::Passing { cause, wait }
        } else {
            Failure::Final(cause)
        });
    }
    if let Some(cause) = cut_off {
        return Err(Failure::Passing { cause: cause.clone(), wait: None });
    }
    let choice = &body["choices"][0];
    let reason = choice["finish_reason"].as_str().unwrap_or_default().to_lowercase();
    if !FINISHED.contains(&reason.as_str()) {
        let cause = format!("its answer is unfinished, for the reason {}", quoted(&reason));
        // The server gave the request up, as it does when it is paused or stopped.
        let is_passing = reason == "abort";
        return Err(if is_passing {
            Failure::Passing { cause, wait: None }
        } else {
            Failure::Final(cause)
        });
    }
    let fault = match words_of(&choice["message"]["content"]) {
        // Some servers leave a model's reasoning in the text, before this tag.
        Some(text) => {
            let answer = text.rsplit("</think>").next().unwrap_or(&text);
            return Ok(answer.trim().replace("\r\n", "\n").replace('\t', " "));
        }
        None if choice["message"]["refusal"].is_string() => "the model refused".into(),
        None => format!("its answer is no chat completion of at most {} MiB", REPLY_BYTES >> 20),
    };
    Err(Failure::Final(fault))
}

/// A message's content is a text, or a list of parts, of which some are reasoning.
fn words_of(content: &Value) -> Option<String> {
    let Value::Array(parts) = content else { return content.as_str().map(str::to_owned) };
    let texts = parts.iter().filter(|part| part["type"] == "text");
    Some(texts.filter_map(|part| part["text"].as_str()).collect())
}
