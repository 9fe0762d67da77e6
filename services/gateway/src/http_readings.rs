//! The readings that HTTP units post back, signed with the same key as their commands.

use std::collections::BTreeMap;
use std::sync::Mutex;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::body::Bytes;
use hyper::{Method, Request, Response, StatusCode};
use ring::hmac;
use vppflow_domain::id::Token;

use crate::unit_readings::UnitReadings;
use vppflow_connector::server::reply;

/// How far a request's timestamp may be from the gateway's clock.
const TOLERANCE_SECONDS: u64 = 300;
/// The requests of one unit that may have the same timestamp.
const IN_A_SECOND_MOST: usize = 100;

#[derive(Debug, Default)]
pub(crate) struct HttpReadings(BTreeMap<Token, Poster>);

#[derive(Debug)]
struct Poster {
    key: hmac::Key,
    readings: UnitReadings,
    /// The newest timestamp, and the ids that came with it. Nothing older is taken.
    newest: Mutex<(i64, Vec<String>)>,
}

impl HttpReadings {
    pub(crate) fn add(&mut self, unit: Token, key: hmac::Key, readings: UnitReadings) {
        self.0.insert(unit, Poster { key, readings, newest: Mutex::default() });
    }

    /// `now` is in Unix seconds.
    pub(crate) fn respond(&self, request: &Request<Bytes>, now: i64) -> Response<String> {
        let path = request.uri().path().strip_prefix("/units/");
        let unit = path.and_then(|path| path.strip_suffix("/readings"));
        let Some(unit) = unit.filter(|_| request.method() == Method::POST) else {
            return reply(StatusCode::NOT_FOUND, "Try POST /units/UNIT/readings.");
        };
        let signed = self.0.get(unit).and_then(|it| Some((it, verify(&it.key, request)?)));
        let Some((poster, (id, time))) = signed else {
            let why =
                "The signature is wrong, or the gateway's file gives no such unit `resources`.";
            return reply(StatusCode::UNAUTHORIZED, why);
        };
        if time.abs_diff(now) > TOLERANCE_SECONDS {
            let why = "webhook-timestamp is over 5 minutes off. Set the clock.";
            return reply(StatusCode::UNAUTHORIZED, why);
        }
        let (newest, ids) = &mut *poster.newest.lock().expect("a panic ends the gateway");
        if time > *newest {
            (*newest, *ids) = (time, Vec::new());
        }
        if time < *newest || ids.iter().any(|it| it == id) {
            return reply(
                StatusCode::CONFLICT,
                "These readings, or newer ones, have come already.",
            );
        }
        if ids.len() == IN_A_SECOND_MOST {
            return reply(StatusCode::TOO_MANY_REQUESTS, "Put the resources into one request.");
        }
        ids.push(id.into());
        match poster.readings.take(request.body()) {
            Ok(()) => reply(StatusCode::OK, "ok"),
            Err(why) => reply(StatusCode::UNPROCESSABLE_ENTITY, &why),
        }
    }
}

/// The request's id and timestamp, if one of its signatures is right.
fn verify<'a>(key: &hmac::Key, request: &'a Request<Bytes>) -> Option<(&'a str, i64)> {
    let header = |name| request.headers().get(name)?.to_str().ok();
    let (id, time) = (header("webhook-id")?, header("webhook-timestamp")?);
    let signed = [format!("{id}.{time}.").as_bytes(), request.body()].concat();
    let tags = header("webhook-signature")?.split(' ').filter_map(|it| it.strip_prefix("v1,"));
    let mut tags = tags.filter_map(|tag| BASE64_STANDARD.decode(tag).ok());
    tags.any(|tag| hmac::verify(key, &signed, &tag).is_ok()).then_some((id, time.parse().ok()?))
}
