//! A unit behind an HTTP endpoint. Requests are signed as Standard Webhooks are.

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::StatusCode;
use ring::hmac;

use crate::finding::Finding;
use crate::order::Order;
use crate::{Device, Pending, Undelivered};
use vppflow_connector::http::{Endpoint, Http, Reply};

/// The shortest key that Standard Webhooks allows.
const KEY_BYTES_LEAST: usize = 24;
/// How much of a unit's own reason goes into a receipt.
const REASON_CHARS: usize = 200;

#[derive(Debug)]
pub(crate) struct HttpUnit {
    pub(crate) http: Http,
    pub(crate) endpoint: Endpoint,
    pub(crate) key: hmac::Key,
}

/// The key in a secret: base64, with or without `whsec_` before it.
pub(crate) fn key_of(secret: &str) -> Option<hmac::Key> {
    let bytes = BASE64_STANDARD.decode(secret.trim().trim_start_matches("whsec_")).ok()?;
    (bytes.len() >= KEY_BYTES_LEAST).then(|| hmac::Key::new(hmac::HMAC_SHA256, &bytes))
}

fn signature(key: &hmac::Key, id: &str, time: &str, body: &str) -> String {
    let tag = hmac::sign(key, format!("{id}.{time}.{body}").as_bytes());
    format!("v1,{}", BASE64_STANDARD.encode(tag))
}

impl Device for HttpUnit {
    fn deliver<'a>(
        &'a self,
        key: &'a str,
        order: &'a Order,
    ) -> Pending<'a, Result<(), Undelivered>> {
        Box::pin(async move {
            let (body, time) =
                (order.event.to_json(), jiff::Timestamp::now().as_second().to_string());
            let signature = signature(&self.key, key, &time, &body);
            let headers = [
                ("webhook-id", key),
                ("webhook-timestamp", &time),
                ("webhook-signature", &signature),
                ("idempotency-key", key),
            ];
            let reply = self.http.post(&self.endpoint, &headers, body.into()).await;
            self.judge(&reply.map_err(Undelivered::Unreachable)?)
        })
    }

    fn check(&self) -> Pending<'_, Vec<Finding>> {
        Box::pin(async {
            vec![match self.http.head(&self.endpoint).await {
                Ok(Reply { status, .. }) => {
                    let note = format!("{} answers HEAD with {status}", self.endpoint);
                    Finding { notes: vec![note], ..Finding::default() }
                }
                Err(why) => Finding::error(None, format!("{}: {why}", self.endpoint)),
            }]
        })
    }
}

impl HttpUnit {
    fn judge(&self, Reply { status, body, .. }: &Reply) -> Result<(), Undelivered> {
        let answer = format!("it answered {status}");
        Err(match *status {
            _ if status.is_success() => return Ok(()),
            StatusCode::CONFLICT | StatusCode::UNPROCESSABLE_ENTITY if !body.is_empty() => {
                let reason = self.endpoint.redact(String::from_utf8_lossy(body).trim());
                let reason = reason.replace(char::is_control, " ");
                Undelivered::Refused(format!("{answer}: {reason:.REASON_CHARS$}"))
            }
            StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS => {
                Undelivered::Unreachable(answer)
            }
            _ if status.is_client_error() => Undelivered::Refused(answer),
            _ if status.is_redirection() => {
                Undelivered::Refused(format!("{answer}, and a gateway follows no redirect"))
            }
            _ => Undelivered::Unreachable(answer),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_is_the_one_that_pythons_hmac_gives() {
        let key = key_of("whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX").unwrap();
        let signed = signature(&key, "p:u:2026-03-15:1", "1773532800", r#"{"a":1}"#);
        assert_eq!(signed, "v1,hNUatWEuxl+rcZtgvkg/IPCOqBdQ2qdWXtUp41Ajwz0=");
    }
}
