//! Signing in with a key, or with a name for simulations on this machine, and signing out.

use std::collections::BTreeSet;

use askama::Template;
use axum::Json;
use axum::http::header::SET_COOKIE;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use vppflow_domain::id::Id;
use vppflow_domain::signature::user_key;

use crate::error::PageError;
use crate::halts::HaltAuthority;
use crate::language::{Language, say};
use crate::sessions::{Identity, SESSION_TIME};
use crate::visit::Caller;

const NAMES_SHOWN: usize = 50;

#[derive(Template)]
#[template(path = "sign_in.html")]
pub struct Page {
    t: Language,
    names: Vec<Id>,
    /// Whether it is known, and may be said, that there is no pool at all.
    is_empty: bool,
}

impl Page {
    /// It stands in for whichever page was asked for, which opens once the person is in.
    pub async fn new(caller: &Caller) -> Result<Self, PageError> {
        let (t, takes_names, pools) = (caller.t, caller.entrance.takes_names, &caller.app.pools);
        let pools = match if takes_names { pools.all().await } else { Ok(Vec::new()) } {
            // Someone may have come to halt one of those.
            Err(PageError::NoWorker) if !pools.client()?.live_pools().await?.is_empty() => {
                return Ok(Self { t, names: Vec::new(), is_empty: false });
            }
            all => all?,
        };
        let simulations = pools.iter().map(|pool| &pool.settings).filter(|it| !it.is_live());
        let names: BTreeSet<_> = simulations.flat_map(|it| &it.people).map(|it| &it.id).collect();
        Ok(Self {
            t,
            names: names.into_iter().take(NAMES_SHOWN).cloned().collect(),
            is_empty: takes_names && pools.is_empty(),
        })
    }
}

pub async fn challenge(caller: Caller) -> Json<Value> {
    Json(json!({"challenge": caller.app.sessions.challenge()}))
}

#[derive(Deserialize)]
pub struct Proof {
    public_key: String,
    challenge: String,
    signature: String,
}

pub async fn with_key(caller: Caller, Json(proof): Json<Proof>) -> Result<Response, PageError> {
    let (t, Proof { public_key, challenge, signature }) = (caller.t, proof);
    // It is not JSON, so it is never an input's signature; and it is no good at another console.
    let message = format!("vppflow console sign-in\n{}\n{challenge}", caller.entrance.origin);
    let given = user_key(&public_key).zip(BASE64.decode(signature).ok());
    let unproved = PageError::Denied(say!(
        t,
        "The key's signature was not accepted. Try again.",
        "密钥的签名未通过验证，请重试。"
    ));
    if given.is_none_or(|(key, signature)| key.verify(message.as_bytes(), &signature).is_err()) {
        return Err(unproved);
    }
    let who = Identity::Key(public_key.clone());
    let pools = &caller.app.pools;
    let is_listed = match pools.of(&who).await {
        Err(PageError::NoWorker) if !HaltAuthority::pools(pools, &who).await?.is_empty() => true,
        theirs => !theirs?.is_empty(),
    };
    if !is_listed {
        return Err(PageError::Denied(say!(
            t,
            "No pool lists the key {public_key}. Ask an admin to add it to a pool's people.",
            "没有资源池登记密钥 {public_key}。请联系管理员将其加入资源池的人员名单。"
        )));
    }
    if caller.app.sessions.spend(&challenge) { Ok(admit(&caller, who)) } else { Err(unproved) }
}

#[derive(Deserialize)]
pub struct Claim {
    name: Id,
}

pub async fn with_name(caller: Caller, Json(claim): Json<Claim>) -> Result<Response, PageError> {
    let who = Identity::Name(claim.name);
    if !caller.entrance.takes_names || caller.app.pools.of(&who).await?.is_empty() {
        return Err(PageError::Denied(say!(
            caller.t,
            "A name is enough only for a simulation that lists it, on this machine. Use your key.",
            "只有在本机访问、且仿真资源池登记了该名字时才能免密钥登录。请使用密钥。"
        )));
    }
    Ok(admit(&caller, who))
}

pub async fn sign_out(caller: Caller) -> Response {
    caller.app.sessions.end(&caller.token);
    with_cookie(&caller, "", 0)
}

fn admit(caller: &Caller, who: Identity) -> Response {
    tracing::info!(?who, "signed in");
    caller.app.sessions.end(&caller.token);
    with_cookie(caller, &caller.app.sessions.start(who), SESSION_TIME.as_secs())
}

fn with_cookie(caller: &Caller, token: &str, seconds: u64) -> Response {
    let cookie = caller.entrance.cookie(&caller.entrance.session_cookie(), token, seconds);
    ([(SET_COOKIE, cookie)], Json(json!({}))).into_response()
}
