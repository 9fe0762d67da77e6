//! Drafting, narrowing and revoking an envelope, beside what it would have released.

use axum::extract::Multipart;
use serde_json::{Value, json};
use vppflow_domain::envelope::{Envelope, EnvelopeStatus};
use vppflow_domain::kind::Kind;
use vppflow_domain::product::Product;
use vppflow_domain::proposal::Timescale;
use vppflow_domain::reason::in_english;
use vppflow_domain::refusal::quoted;
use vppflow_views::TrialItem;

use super::preview::{Drafted, Preview, Table};
use super::record::Shape::{Choice, Number, Text};
use super::record::{Entry, amended, differences, entry, table_of_changes};
use crate::error::PageError;
use crate::filled::{Filled, missing, wall_clock};
use crate::form::{Control, Field, Form};
use crate::frame::Shown;
use crate::language::{Language, say};
use crate::visit::PoolVisit;

const ENTRIES: [Entry; 6] = [
    entry("id", "Id", "编号", "", Text).required(),
    entry("scope/proposal_type", "Covers", "适用于", "", Choice(&["DISPATCH_PLAN", "BID"]))
        .required(),
    entry("bounds/max_total_mw", "Peak power", "最大功率", "MW", Number),
    entry("bounds/max_energy_mwh", "Energy in a day", "单日电量", "MWh", Number),
    entry("bounds/max_cost", "Cost in a day", "单日成本", "¤", Number),
    entry(
        "bounds/price_deviation_pct",
        "A bid's prices off the forecast",
        "报价偏离预测",
        "%",
        Number,
    ),
];
const TIMESCALES: [(Timescale, &str, &str, &str); 2] = [
    (Timescale::DayAhead, "day_ahead", "Before the day begins (day-ahead)", "运行日开始前（日前）"),
    (Timescale::Intraday, "intraday", "Once it has begun (intraday)", "运行日开始后（日内）"),
];

async fn find(at: &PoolVisit, id: Option<&str>) -> Result<Option<Envelope>, PageError> {
    at.require(Kind::Envelope)?;
    let all: Vec<Envelope> = at.all("envelopes", json!({})).await?;
    Ok(all.into_iter().find(|it| Some(it.id.as_str()) == id))
}

pub async fn form(at: PoolVisit) -> Shown {
    let (t, known, zone) = (at.t, find(&at, at.given("id")).await?, &at.market().time_zone);
    let mut fields =
        Vec::from_iter(ENTRIES.iter().map(|it| it.field(t, &at.market().currency, &json!(known))));
    let end = known.as_ref().and_then(|it| it.valid_until).map(|it| wall_clock(it, zone));
    let until = Field::new("valid_until", t.pick("Valid until", "有效期至"), Control::Time);
    fields.push(until.hint(zone.to_string()).value(end.unwrap_or_default()));
    fields.extend(TIMESCALES.map(|(timescale, name, english, chinese)| {
        let is_covered = known.as_ref().is_none_or(|it| it.scope.timescales.contains(&timescale));
        Field::new(name, t.pick(english, chinese), Control::Tick).value(if is_covered {
            "on"
        } else {
            ""
        })
    }));
    if !at.market().products.is_empty() {
        let covered = known.as_ref().and_then(|it| it.scope.products.as_ref());
        let label =
            t.pick("A bid's products (if empty, day-ahead)", "申报的交易品种（留空为日前）");
        let field = Field::new("products", label, Control::Text).hint(names(all_products(&at)));
        fields.push(field.value(names(covered.into_iter().flatten())));
    }
    let lead = t.pick(
        "What lies inside it is released with nobody asked. An empty bound sets no limit.",
        "范围内的提案无需审批即可下发。限值留空表示不限。",
    );
    let mut form = Form::new(t, lead, fields);
    let Some(Envelope { id, status, .. }) = known else {
        return form.show(&at, t.pick("Draft an envelope", "起草授权范围"));
    };
    form.buttons.extend(
        (status != EnvelopeStatus::Revoked).then_some((t.pick("Revoke…", "撤销…"), "revoke")),
    );
    form.show(&at, say!(t, "Change {id}", "修改 {id}"))
}

pub async fn draft(at: PoolVisit, form: Multipart) -> Drafted {
    at.require(Kind::Envelope)?;
    let (t, form) = (at.t, Filled::read(at.t, form).await?);
    let known = find(&at, at.given("id").or(form.text("id"))).await?;
    let mut body = match &known {
        Some(Envelope { id, .. }) if at.given("id").is_none() => {
            return Err(PageError::Invalid(say!(
                t,
                "There is an envelope {id} already. Choose another id, or change that one.",
                "授权范围 {id} 已存在。请换一个编号，或修改现有的那个。"
            )));
        }
        Some(known) if form.text("action") == Some("revoke") => {
            json!(Envelope { status: EnvelopeStatus::Revoked, ..known.clone() })
        }
        _ => drafted(&at, &form, known.as_ref())?,
    };
    body["revision"] = json!(known.as_ref().map_or(1, |it| it.revision + 1));
    body["approval"] = json!({"approved_by": [at.person.id]});
    let wanted: Envelope =
        serde_json::from_value(body.clone()).map_err(|why| PageError::Invalid(why.to_string()))?;

    let (id, is_revoked) = (&wanted.id, wanted.status == EnvelopeStatus::Revoked);
    let heading = if is_revoked { say!(t, "Revoke {id}", "撤销 {id}") } else { id.to_string() };
    let mut preview =
        Preview::new(&at, Kind::Envelope, heading, format!("{}/envelopes", at.home()));
    preview.warnings = warnings(&at, known.as_ref(), &wanted);
    let mut rows = differences((t, &at.market().currency), &ENTRIES[1..], [&json!(known), &body]);
    let words = |it: Option<&Envelope>| {
        let end = it.and_then(|it| it.valid_until).map(|end| at.time(&end));
        let products = it.and_then(|it| it.scope.products.as_ref()).map(names);
        [it.map(|it| t.term(it.status)), it.map(|it| t.terms(&it.scope.timescales)), products, end]
            .map(|it| it.unwrap_or("–".into()))
    };
    let labels = [
        t.pick("Status", "状态"),
        t.pick("Timescales", "时间尺度"),
        t.pick("Products", "交易品种"),
        t.pick("Valid until", "有效期至"),
    ];
    let others =
        labels.into_iter().zip(words(known.as_ref()).into_iter().zip(words(Some(&wanted))));
    rows.extend(
        others
            .filter(|(_, (now, then))| now != then)
            .map(|(name, (now, then))| vec![name.into(), now, then]),
    );
    preview.tables.push(table_of_changes(t, rows));
    if !is_revoked {
        let trial = json!({"proposal_type": wanted.scope.proposal_type, "timescales": wanted.scope.timescales, "products": wanted.scope.products, "bounds": wanted.bounds});
        preview
            .tables
            .push(trial_table(t, at.all("envelope_trial", json!({"envelope": trial})).await?));
    }
    preview.of(vec![json!(wanted)])
}

fn drafted(at: &PoolVisit, form: &Filled, known: Option<&Envelope>) -> Result<Value, PageError> {
    let (t, zone) = (at.t, &at.market().time_zone);
    let mut body = amended(t, &ENTRIES, form, &Value::Null)?;
    let ticked =
        Vec::from_iter(TIMESCALES.iter().filter(|it| form.text(it.1).is_some()).map(|it| it.0));
    if ticked.is_empty() {
        return Err(missing(t, t.pick("Day-ahead or intraday", "日前或日内")));
    }
    (body["scope"]["timescales"], body["scope"]["resource_set"]) = (json!(ticked), json!(at.pool));
    if let Some(text) = form.text("products") {
        body["scope"]["products"] = json!(products(at, text)?);
    }
    body["bounds"] = body.get("bounds").cloned().unwrap_or(json!({}));
    // The field has no seconds, and leaving it alone must change nothing.
    let kept = known
        .and_then(|it| it.valid_until)
        .filter(|&it| Some(&*wall_clock(it, zone)) == form.text("valid_until"));
    body["valid_until"] =
        json!(if kept.is_some() { kept } else { form.time("valid_until", zone)? });
    body["status"] = json!(EnvelopeStatus::Active);
    Ok(body)
}

fn names<'p>(products: impl IntoIterator<Item = &'p Product>) -> String {
    Vec::from_iter(products.into_iter().map(Product::as_str)).join(", ")
}

fn all_products(at: &PoolVisit) -> impl Iterator<Item = &Product> {
    static DAY_AHEAD: Product = Product::DAY_AHEAD;
    [&DAY_AHEAD].into_iter().chain(at.market().products.keys())
}

fn products<'a>(at: &'a PoolVisit, text: &str) -> Result<Vec<&'a Product>, PageError> {
    let all = || all_products(at);
    let find = |name: &str| {
        all().find(|it| it.as_str().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let (name, known) = (quoted(name), names(all()));
            PageError::Invalid(say!(
                at.t,
                "The market has no product {name}. It has {known}.",
                "该市场没有交易品种 {name}。可选：{known}。"
            ))
        })
    };
    text.split([',', ';', '，', ' ']).filter(|it| !it.is_empty()).map(find).collect()
}

fn warnings(at: &PoolVisit, known: Option<&Envelope>, wanted: &Envelope) -> Vec<String> {
    let (t, needed) = (at.t, at.status.settings.policy.approvals_required);
    let is_active = wanted.status == EnvelopeStatus::Active;
    let allows_more = known.map_or(is_active, |known| wanted.allows_more_than(known));
    let all = [
        (
            is_active && wanted.bounds == Default::default(),
            say!(t, "It has no bound at all.", "它没有任何限值。"),
        ),
        (
            is_active && known.is_some_and(|it| it.status != EnvelopeStatus::Active),
            say!(t, "This puts it back in force.", "此操作将使其重新生效。"),
        ),
        (
            allows_more && needed > 1,
            say!(
                t,
                "It allows more than now, so it waits in the inbox until {needed} people have approved it. You are the first.",
                "它放宽了授权，须经 {needed} 人批准后生效，你是第一位。"
            ),
        ),
        (
            known.is_some_and(|known| known.allows_more_than(wanted)),
            say!(
                t,
                "Later days that it no longer covers lose their permits, and wait for a person. Today keeps its permits: halt the pool to end them.",
                "不再涵盖的后续运行日将失去调度许可，转为人工审批。今日的许可继续有效，如需终止请紧急停止。"
            ),
        ),
    ];
    all.into_iter().filter(|it| it.0).map(|it| it.1).collect()
}

fn trial_table(t: Language, trials: Vec<TrialItem>) -> Table {
    let (all, released) = (trials.len(), trials.iter().filter(|it| it.would_release).count());
    let caption = match all {
        0 => say!(t, "There is no earlier proposal to try it on.", "还没有可供试算的历史提案。"),
        _ => say!(
            t,
            "It would have released {released} of the latest {all}",
            "最近 {all} 份提案中，它会自动下发 {released} 份"
        ),
    };
    let outcome = |is_released| {
        if is_released {
            t.pick("Released alone", "自动下发")
        } else {
            t.pick("Needs a person", "需人工审批")
        }
    };
    let row = |it: TrialItem| {
        let why = t.phrase(&in_english(&it.reasons), &it.reasons).into_text();
        vec![
            it.proposal_id.to_string(),
            outcome(it.released_alone).into(),
            outcome(it.would_release).into(),
            why,
        ]
    };
    let headings = [
        t.pick("Proposal", "提案"),
        t.pick("As it was", "实际"),
        t.pick("With this", "按此范围"),
        t.pick("Why", "原因"),
    ];
    Table::new(caption, &headings, trials.into_iter().map(row))
}
