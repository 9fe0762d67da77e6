//! Halting a pool, and resuming it.

use askama::Template;
use serde_json::json;

use crate::frame::Shown;
use crate::language::Language;
use crate::visit::PoolVisit;

#[derive(Template)]
#[template(path = "control.html")]
struct Control<'a> {
    t: Language,
    at: &'a PoolVisit,
    action: &'static str,
    consequence: &'static str,
    body: String,
}

pub async fn page(at: PoolVisit) -> Shown {
    let t = at.t;
    let (name, action, consequence) = if at.status.halted {
        let consequence = t.pick(
            "The awarded days are planned again, and envelopes release what they allow.",
            "已中标的运行日将重新制定计划，授权范围内的提案会自动下发。",
        );
        ("resume", t.pick("Resume the pool", "恢复运行"), consequence)
    } else {
        let consequence = t.pick(
            "Every permit ends at once, and the devices return to their own control. Nothing is \
             released until someone resumes. Awards still bind.",
            "所有调度许可立即终止，设备恢复本地控制。恢复前不会下发任何内容，中标量仍须履约。",
        );
        ("halt", t.pick("Halt the pool", "紧急停止"), consequence)
    };
    let body = json!({"action": name, "by": at.person.id}).to_string();
    at.show(action, &Control { t, at: &at, action, consequence, body })
}
