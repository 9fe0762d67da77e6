//! What people do: the browser writes and signs an input, and the console publishes it as it is.

use std::time::Duration;

use axum::Json;
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use serde::Deserialize;
use serde_json::{Value, json};
use vppflow_client::{HaltReport, Journal};
use vppflow_domain::event::{Event, InputHandled};
use vppflow_domain::id::{Id, Token};
use vppflow_domain::kind::Kind;
use vppflow_domain::output::CloudEvent;
use vppflow_domain::signature::holds_a_seed;

use crate::error::PageError;
use crate::halts::HaltAuthority;
use crate::language::{Language, say};
use crate::pages::control::verdict;
use crate::visit::{PoolVisit, UPLOADS, Visit};

const RESULT_TIME: Duration = Duration::from_secs(30);
/// Beside decisions, controls and uploads.
const FROM_FORMS: [Kind; 5] =
    [Kind::Acknowledgement, Kind::Availability, Kind::BidRequest, Kind::Closing, Kind::Envelope];

type Done = Result<Json<Value>, PageError>;

pub async fn publish(
    visit: Visit,
    Path((pool, kind)): Path<(String, String)>,
    mut parts: Parts,
    Json(body): Json<Value>,
) -> Done {
    let (Ok(pool), Ok(kind)) = (pool.parse::<Token>(), kind.parse()) else {
        return Err(PageError::NotFound);
    };
    let (t, app) = (visit.t, &visit.app);
    let halt = signed_halt(kind, &body);
    let authority = match halt {
        Some(_) => HaltAuthority::find(&app.pools, &visit.who, &pool).await?,
        None => None,
    };
    let me = match &authority {
        Some(authority) => authority.person.clone(),
        None => {
            let at = PoolVisit::from_request_parts(&mut parts, app).await?;
            check_authority(&at, kind, &body)?;
            at.person.id
        }
    };
    check(t, kind, me.as_str(), &body)?;
    tracing::info!(%pool, %kind, by = me.as_str(), "publishing an input");

    if let Some(id) = halt {
        let report = app.halts.send(&app.pools, &pool, authority.as_ref(), (id, &body)).await?;
        return halted(t, &report);
    }
    let (client, name) = (app.pools.client()?, kind.to_string());
    match client.send(&pool, &name, body.to_string().into(), RESULT_TIME).await {
        // The input may be stored although its ack was lost.
        Err(error) if error.is_passing() => Err(PageError::Undecided),
        sent => decided(t, &sent?),
    }
}

/// Its id, if it is one.
fn signed_halt(kind: Kind, body: &Value) -> Option<Id> {
    let is_one = kind == Kind::Control && body["action"] == "halt" && !body["signature"].is_null();
    Id::deserialize(&body["id"]).ok().filter(|_| is_one)
}

/// The pool judges a decision and a control itself. The other kinds it would take from a publisher
/// unsigned, or in a simulation from anyone.
fn check_authority(at: &PoolVisit, kind: Kind, body: &Value) -> Result<(), PageError> {
    if matches!(kind, Kind::Decision | Kind::Control) {
        return Ok(());
    }
    if !UPLOADS.contains(&kind) && !FROM_FORMS.contains(&kind) {
        return Err(PageError::NotFound);
    }
    at.require(kind)?;
    if at.status.settings.is_live() && body["signature"]["by"] != at.person.id.as_str() {
        return Err(PageError::Denied(say!(
            at.t,
            "A live pool takes this only with your signature. Sign in again with your key.",
            "实盘资源池只接受带有你本人签名的操作。请重新用密钥登录。"
        )));
    }
    Ok(())
}

fn check(t: Language, kind: Kind, me: &str, body: &Value) -> Result<(), PageError> {
    let is_mine = match kind {
        Kind::Decision => body["approver"]["id"] == me,
        Kind::Control | Kind::Closing | Kind::Acknowledgement => body["by"] == me,
        Kind::Envelope => body["approval"] == json!({"approved_by": [me]}),
        _ => true,
    };
    // A simulation would take any name at its word.
    if !is_mine {
        return Err(PageError::Denied(say!(
            t,
            "You are signed in as {me}, and this is in another name. Reload the page.",
            "你当前以 {me} 的身份登录，而此操作使用了其他名字。请刷新页面。"
        )));
    }
    if holds_a_seed(&body.to_string()) {
        return Err(PageError::Denied(say!(
            t,
            "That text holds a secret key, and would be kept for ever. Nothing was published.",
            "文本中含有私钥，发布后将被永久保存，因此未予发布。"
        )));
    }
    Ok(())
}

fn decided(t: Language, events: &[CloudEvent]) -> Done {
    let Some(Ok(Event::InputHandled(InputHandled { error, .. }))) =
        events.last().map(CloudEvent::event)
    else {
        return Err(PageError::fault("an input's last event is not its result"));
    };
    match error {
        None => Ok(Json(json!({}))),
        Some(refusal) => {
            let (cause, message) = (t.term(refusal.code), refusal.message);
            Err(PageError::Rejected(say!(t, "{cause}: {message}", "{cause}：{message}")))
        }
    }
}

/// A halt is done only once every unit has confirmed it.
fn halted(t: Language, report: &HaltReport) -> Done {
    match &report.journal {
        Journal::Decided(events) if report.journal.is_rejection() => decided(t, events),
        _ if report.is_confirmed() => Ok(Json(json!({}))),
        _ => Err(PageError::Unconfirmed(verdict(t, report.knows_the_units(), &report.units()))),
    }
}
