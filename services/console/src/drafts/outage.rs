//! Declaring that a resource is out, limited, or back.

use axum::extract::Multipart;
use serde_json::{Value, json};
use vppflow_domain::kind::Kind;
use vppflow_views::Overview;

use super::preview::{Drafted, Preview, Table};
use super::record::{Entry, Shape, entry};
use crate::error::PageError;
use crate::filled::{Filled, missing};
use crate::form::{Control, Field, Form};
use crate::frame::Shown;
use crate::language::say;
use crate::visit::PoolVisit;

const LIMITS: [Entry; 2] = [
    entry("max_mw", "If limited, delivers up to", "受限时最大出力", "MW", Shape::Limit),
    entry(
        "min_mw",
        "If limited, absorbs down to (negative)",
        "受限时最大吸收（负值）",
        "MW",
        Shape::Limit,
    ),
];

async fn resource(at: &PoolVisit) -> Result<(&str, Value), PageError> {
    at.require(Kind::Availability)?;
    let id = at.given("id").ok_or(PageError::NotFound)?;
    Ok((id, at.one("resources", json!({"resource_id": id})).await?))
}

pub async fn form(at: PoolVisit) -> Shown {
    let (t, (id, _)) = (at.t, resource(&at).await?);
    let states = [
        ("out", t.pick("Out entirely", "完全停运")),
        ("limited", t.pick("Limited to the powers below", "按下方功率受限运行")),
        ("back", t.pick("Back in full", "完全恢复")),
    ];
    let states = Control::Choice(states.map(|(value, name)| (value.into(), name.into())).into());
    let mut fields = vec![
        Field::new("state", t.pick("It is", "状态"), states),
        Field::new("from", t.pick("From", "开始"), Control::Time)
            .hint(t.pick("empty: now", "留空为现在")),
        Field::new("until", t.pick("Until", "结束"), Control::Time)
            .hint(t.pick("empty: further notice", "留空为另行通知")),
    ];
    fields.extend(LIMITS.iter().map(|it| it.field(t, "", &Value::Null)));
    let zone = &at.market().time_zone;
    let lead = say!(
        t,
        "Its commands are cut at once, and the rest of the fleet is planned to cover. Times are in {zone}.",
        "其指令会立即削减，并由其余资源补足。时间按 {zone} 填写。"
    );
    Form::new(t, lead, fields).show(&at, say!(t, "Outage of {id}", "{id} 停运申报"))
}

pub async fn draft(at: PoolVisit, form: Multipart) -> Drafted {
    let (t, zone, (id, resource)) = (at.t, &at.market().time_zone, resource(&at).await?);
    let form = Filled::read(t, form).await?;
    let (from, until) = (form.time("from", zone)?.or(at.clock()), form.time("until", zone)?);
    let from = match from {
        Some(from) => from,
        None => at.one::<Overview>("overview", json!({})).await?.at,
    };
    if until.is_some_and(|until| until <= from) {
        return Err(PageError::Invalid(say!(
            t,
            "It must end after it begins.",
            "结束时间必须晚于开始时间。"
        )));
    }
    let (state, mut limits) = (form.text("state").unwrap_or_default(), json!({"id": id}));
    let given = [LIMITS[0].read(t, &form)?, LIMITS[1].read(t, &form)?];
    match (state, given.iter().any(Option::is_some)) {
        ("limited", false) => return Err(missing(t, LIMITS[0].label(t))),
        ("limited", true) | (_, false) => {}
        (_, true) => {
            return Err(PageError::Invalid(say!(
                t,
                "Powers count only if it is limited. Choose that, or empty them.",
                "功率仅在“受限运行”时有效。请选择该状态，或清空功率。"
            )));
        }
    }
    for (entry, given) in LIMITS.iter().zip(given) {
        let own = resource.get(entry.path).filter(|_| state != "out").cloned();
        limits[entry.path] = given.or(own).unwrap_or(json!("0"));
    }
    let heading = match state {
        "out" => say!(t, "{id} is out", "{id} 停运"),
        "limited" => say!(t, "{id} is limited", "{id} 受限运行"),
        _ => say!(t, "{id} is back in full", "{id} 完全恢复"),
    };
    let mut preview = Preview::new(&at, Kind::Availability, heading, at.link("resource", "id", id));
    let end = until.map_or_else(|| say!(t, "further notice", "另行通知"), |it| at.time(&it));
    let (start, headings) =
        (at.time(&from), ["MW", t.pick("Rated", "额定"), t.pick("Then", "申报后")]);
    let rows = LIMITS
        .iter()
        .map(|it| vec![it.label(t).into(), it.shown(t, &resource), it.shown(t, &limits)]);
    preview.tables.push(Table::new(
        say!(t, "From {start} until {end}", "{start} 至 {end}"),
        &headings,
        rows,
    ));
    preview.of(vec![json!({"from": from, "until": until, "resources": [limits]})])
}
