//! What people do: the browser writes and signs an input, and the console publishes it as it is.

use std::time::Duration;

use axum::Json;
use serde_json::{Value, json};
use vppflow_domain::event::{Event, InputHandled};
use vppflow_domain::kind::Kind;
use vppflow_domain::signature::holds_a_seed;

use crate::language::say;
use crate::trouble::Trouble;
use crate::visit::PoolVisit;

const RESULT_TIME: Duration = Duration::from_secs(30);

pub async fn publish(at: PoolVisit, Json(body): Json<Value>) -> Result<Json<Value>, Trouble> {
    let (t, kind, me) = (at.t, at.segment::<Kind>("kind")?, at.person.id.as_str());
    let by = match kind {
        Kind::Decision => &body["approver"]["id"],
        Kind::Control => &body["by"],
        _ => return Err(Trouble::NotFound),
    };
    // A simulation would take any name at its word.
    if by != me {
        return Err(Trouble::Denied(say!(
            t,
            "You are signed in as {me}, and this is in another name. Reload the page.",
            "你当前以 {me} 的身份登录，而此操作使用了其他名字。请刷新页面。"
        )));
    }
    let mut notes = ["comment", "reason"].into_iter().filter_map(|field| body[field].as_str());
    if notes.any(holds_a_seed) {
        return Err(Trouble::Denied(say!(
            t,
            "That text holds a secret key, and would be kept for ever. Nothing was published.",
            "文本中含有私钥，发布后将被永久保存，因此未予发布。"
        )));
    }

    let (client, name) = (at.app.pools.client()?, kind.to_string());
    let events = match client.send(&at.pool, &name, body.to_string().into(), RESULT_TIME).await {
        // The input may be stored although its ack was lost.
        Err(error) if error.is_passing() => return Err(Trouble::Undecided),
        sent => sent?,
    };
    let Some(Ok(Event::InputHandled(InputHandled { outcome, error, .. }))) =
        events.last().map(|result| result.event())
    else {
        return Err(Trouble::fault("an input's last event is not its result"));
    };
    tracing::info!(pool = %at.pool, %kind, by = me, %outcome, "published an input");
    match error {
        None => Ok(Json(json!({}))),
        Some(refusal) => {
            let (cause, message) = (t.term(refusal.code), refusal.message);
            Err(Trouble::Rejected(say!(t, "{cause}: {message}", "{cause}：{message}")))
        }
    }
}
