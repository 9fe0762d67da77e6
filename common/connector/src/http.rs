//! Posting JSON. It follows no redirect, and nothing that it says holds a part of a URL's secret.
//!
//! It is on hyper itself: a fuller client would follow redirects and proxies, and name URLs in errors.

use std::fmt;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, DATE, RETRY_AFTER, USER_AGENT};
use hyper::http::response::Parts;
use hyper::{Method, Request, StatusCode, Uri};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use percent_encoding::percent_decode_str;
use rustls::{ClientConfig, RootCertStore};
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::Error;

/// A longer reply counts by its status alone.
const REPLY_BYTES: usize = 16 << 10;
/// Shorter segments of a path, such as `v1`, are taken to be no secret.
const SECRET_SEGMENT_BYTES: usize = 8;

/// A URL, of which only the scheme, host and port are ever shown.
#[derive(Clone)]
pub struct Endpoint {
    uri: Uri,
    origin: String,
    authorization: Option<String>,
    secrets: Vec<String>,
}

impl Endpoint {
    /// `what` names the URL in an error, and `below` is added to its path.
    pub fn new(url: &str, below: &[&str], what: &str) -> Result<Self, Error> {
        let unfit = || Error::Settings(format!("{what} is not a URL like https://host/path."));
        let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = parsed.ok_or_else(unfit)?;
        let plain = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (user, password) = (plain(url.username()), plain(url.password().unwrap_or_default()));
        let has_login = !(user.is_empty() && password.is_empty());
        let login = has_login.then(|| BASE64_STANDARD.encode(format!("{user}:{password}")));

        let segments = url.path().split('/').filter(|it| it.len() >= SECRET_SEGMENT_BYTES);
        let pairs = url.query().unwrap_or_default().split('&');
        let values = pairs.map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value));
        let parts = segments.chain(values).flat_map(|part| [part.to_owned(), plain(part)]);
        let mut secrets: Vec<_> = parts.chain([user, password]).chain(login.clone()).collect();
        secrets.retain(|secret| !secret.is_empty());
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));

        url.set_password(None).and_then(|()| url.set_username("")).map_err(|()| unfit())?;
        if !below.is_empty() {
            url.path_segments_mut().map_err(|()| unfit())?.pop_if_empty().extend(below);
        }
        Ok(Self {
            uri: url.as_str().parse().map_err(|_| unfit())?,
            origin: url.origin().ascii_serialization(),
            authorization: login.map(|login| format!("Basic {login}")),
            secrets,
        })
    }

    /// The same, with that key in place of any login in the URL.
    pub fn with_bearer(mut self, key: &str) -> Self {
        self.secrets.insert(0, key.to_owned());
        Self { authorization: Some(format!("Bearer {key}")), ..self }
    }

    /// Whether the text holds the key or the login that it sends.
    pub fn is_leaked_in(&self, text: &str) -> bool {
        let sent = self.authorization.as_ref().and_then(|header| header.split_once(' '));
        sent.is_some_and(|(_, secret)| {
            secret.len() >= SECRET_SEGMENT_BYTES && text.contains(secret)
        })
    }

    /// A server's words, which may repeat what it was sent.
    pub fn redact(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "…"))
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.origin)
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: StatusCode,
    /// The time by the server's clock, rounded down to a second.
    pub date: Option<Timestamp>,
    /// How long it asks to be left alone.
    pub retry_after: Option<Duration>,
    /// Empty if it is too long, or was cut off.
    pub body: Bytes,
    /// Why the body did not come to its end, if the line or the time-out is at fault.
    pub cut_off: Option<String>,
}

/// Its clones share their connections.
#[derive(Clone, Debug)]
pub struct Http {
    client: Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
    patience: Duration,
    reply_bytes: usize,
}

impl Http {
    /// It trusts the system's certificates, or those that `SSL_CERT_FILE` names.
    pub fn new(patience: Duration) -> Self {
        let roots = trusted_certificates();
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but NATS uses it too")]
        let tls = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
        let connector = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        let client = Client::builder(TokioExecutor::new()).build(connector.enable_http1().build());
        Self { client, patience, reply_bytes: REPLY_BYTES }
    }

    pub fn reading_up_to(self, reply_bytes: usize) -> Self {
        Self { reply_bytes, ..self }
    }

    /// The reply, or why none came.
    pub async fn post(
        &self,
        to: &Endpoint,
        headers: &[(&str, &str)],
        body: Bytes,
    ) -> Result<Reply, String> {
        self.send(Method::POST, to, headers, body).await
    }

    /// A request that asks the server to do nothing.
    pub async fn head(&self, to: &Endpoint) -> Result<Reply, String> {
        self.send(Method::HEAD, to, &[], Bytes::new()).await
    }

    async fn send(
        &self,
        method: Method,
        to: &Endpoint,
        headers: &[(&str, &str)],
        body: Bytes,
    ) -> Result<Reply, String> {
        let mut request = Request::builder()
            .method(method)
            .uri(&to.uri)
            .header(CONTENT_TYPE, "application/json")
            .header(USER_AGENT, concat!("vppflow/", env!("CARGO_PKG_VERSION")));
        if let Some(authorization) = &to.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        let request = headers.iter().fold(request, |it, &(name, value)| it.header(name, value));
        let request = request.body(Full::new(body)).map_err(|error| error.to_string())?;
        let deadline = Instant::now() + self.patience;
        let response = timeout_at(deadline, self.client.request(request))
            .await
            .map_err(|_| format!("no answer within {:?}", self.patience))?
            .map_err(|error| root_cause(&error))?;
        let (Parts { status, headers, .. }, body) = response.into_parts();
        let header = |name| headers.get(name)?.to_str().ok();
        let date = header(DATE).and_then(http_date);
        let retry_after = header(RETRY_AFTER).and_then(|text| wait_of(text, date));
        let body = timeout_at(deadline, Limited::new(body, self.reply_bytes).collect()).await;
        let (body, cut_off) = match body {
            Ok(Ok(body)) => (body.to_bytes(), None),
            Ok(Err(error)) if error.is::<LengthLimitError>() => (Bytes::new(), None),
            Ok(Err(error)) => (Bytes::new(), Some(root_cause(&*error))),
            Err(_) => (Bytes::new(), Some(format!("no whole answer within {:?}", self.patience))),
        };
        Ok(Reply { status, date, retry_after, body, cut_off })
    }
}

/// The system's certificates, or those that `SSL_CERT_FILE` names.
pub fn trusted_certificates() -> RootCertStore {
    let (found, mut roots) = (rustls_native_certs::load_native_certs(), RootCertStore::empty());
    for error in found.errors {
        tracing::warn!(%error, "cannot read some of the trusted certificates");
    }
    roots.add_parsable_certificates(found.certs);
    roots
}

fn http_date(text: &str) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(text).ok()
}

/// A `Retry-After` is in seconds, or is a date by the clock that says `now`.
fn wait_of(retry_after: &str, now: Option<Timestamp>) -> Option<Duration> {
    retry_after.parse().map(Duration::from_secs).ok().or_else(|| {
        http_date(retry_after)?.duration_since(now.unwrap_or_else(Timestamp::now)).try_into().ok()
    })
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_shows_only_its_origin_and_its_secrets_are_struck_from_replies() {
        let url = "https://ops:p%40ss@chat.example/v1/T0KEN-IN-PATH?key=a%2Fb";
        let endpoint = Endpoint::new(url, &[], "it").unwrap();
        assert_eq!(format!("{endpoint:?}"), "https://chat.example");
        assert_eq!(endpoint.uri, "https://chat.example/v1/T0KEN-IN-PATH?key=a%2Fb");
        assert_eq!(endpoint.authorization.as_deref(), Some("Basic b3BzOnBAc3M="));
        let echo = "no /v1/T0KEN-IN-PATH?key=a%2Fb (a/b) for p@ss";
        assert_eq!(endpoint.redact(echo), "no /v1/…?key=… (…) for …");
    }

    #[test]
    fn a_retry_after_is_seconds_or_a_date_by_the_servers_clock() {
        let now = http_date("Sun, 06 Nov 1994 08:49:37 GMT");
        let texts = ["7", "Sun, 06 Nov 1994 08:50:07 GMT", "Sun, 06 Nov 1994 08:00:00 GMT", "soon"];
        let waits = texts.map(|text| wait_of(text, now).map(|wait| wait.as_secs()));
        assert_eq!(waits, [Some(7), Some(30), None, None]);
    }

    #[test]
    fn a_path_is_added_below_any_prefix() {
        for url in ["http://host:9093/am", "http://host:9093/am/"] {
            let endpoint = Endpoint::new(url, &["api", "v2"], "it").unwrap();
            assert_eq!(endpoint.uri, "http://host:9093/am/api/v2");
        }
    }
}
