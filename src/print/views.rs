//! Views, as tables.

mod plant;
mod totals;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use vppflow_domain::connection::GridConnection;
use vppflow_domain::envelope::Envelope;
use vppflow_domain::event::{InputHandled, LedgerEntry};
use vppflow_domain::input::Receipt;
use vppflow_domain::market::Market;
use vppflow_domain::output::CloudEvent;
use vppflow_domain::reason::in_english;
use vppflow_domain::refusal::shortened;
use vppflow_domain::resource::PowerLimit;
use vppflow_domain::series::absolute_energy;
use vppflow_domain::units::Hours;
use vppflow_pipeline::views::*;

use super::{books, events, grouped, listed, narrated, or_blank, plain, report, table};

/// How much of a tool's inputs and outputs a table shows. `--json` has all of it.
const TOOL_CHARS: usize = 70;

type Items<'a> = &'a [Box<RawValue>];

/// `market` is asked only by a view that tells the time of day.
pub async fn text(
    view: View,
    items: Items<'_>,
    market: impl AsyncFnOnce() -> anyhow::Result<Market>,
) -> anyhow::Result<String> {
    if items.is_empty() {
        return Ok(format!("Nothing in {view}."));
    }
    let text = match view {
        View::Status => status(&serde_json::from_str(items[0].get())?),
        View::Cards => cards(items),
        View::Ledger => rows(items, ["Date", "Kind", "MWh", "Amount", "Reference"], ledger),
        View::Inbox => rows(items, ["Proposal", "Expires", "Approved by", "Why it waits"], inbox),
        View::Briefings => totals::briefings(items, &market().await?),
        View::Days => totals::days(items),
        View::Day => Ok(totals::day(&serde_json::from_str(items[0].get())?, &market().await?)),
        View::Reliability => totals::reliability(items),
        View::Streaks => totals::streaks(items),
        View::ToolCalls => totals::tool_calls(items),
        View::Proposals => rows(items, ["Proposal", "Status", "Released by", "Content"], proposal),
        View::Envelopes => rows(
            items,
            ["Envelope", "Revision", "Status", "Covers", "Bounds", "Approved by"],
            envelope,
        ),
        View::EnvelopeTrial => rows(
            items,
            ["Proposal", "Status", "Went out alone", "Would go out alone", "Why not"],
            trial,
        ),
        View::Resources => rows(
            items,
            ["Resource", "Unit", "Kind", "Max MW", "Min MW", "MWh", "Cost", "Reliability"],
            resource,
        ),
        View::Now => rows(
            items,
            [
                "Resource",
                "Unit",
                "State",
                "Set MW",
                "Interval's mean MW",
                "MWh",
                "Last reading",
                "Fault",
            ],
            now,
        ),
        View::Units => Ok(plant::units(typed(items)?)),
        View::Loadings => Ok(plant::loadings(typed(items)?)),
        View::Overview => Ok(plant::overview(serde_json::from_str(items[0].get())?)),
        View::ResourceDay => Ok(plant::resource_day(serde_json::from_str(items[0].get())?)),
        View::Connections => {
            rows(items, ["Connection", "Parent", "Export MW", "Import MW", "Load MW"], connection)
        }
        View::PowerForecasts => {
            rows(items, ["Resource", "Connection", "Basis", "Peak MW", "MWh"], power_forecast)
        }
        View::Reviews => {
            rows(items, ["Date", "Standing", "Deviation", "Report", "Findings"], review)
        }
        View::Reports => {
            Ok(typed(items)?.iter().map(report::text).collect::<Vec<_>>().join("\n\n\n"))
        }
        View::Memory => rows(items, ["Topic", "Days", "Since", "Cost", "Latest", "Lesson"], memory),
        View::Settlements => Ok(books::settlements(&typed(items)?, &market().await?)),
        View::Baselines => Ok(books::baselines(&typed(items)?)),
        View::Months => Ok(books::months(&typed(items)?)),
        View::Statements => Ok(books::owners(&typed(items)?)),
        View::Receipts => rows(items, ["Seq", "Unit", "Plan", "Answer"], receipt),
        View::Alerts => rows(items, ["State", "Severity", "Key", "Acknowledged", "Summary"], alert),
        View::Rejected => rows(items, ["Seq", "Kind", "Id", "Code", "Message"], rejection),
        View::Events => rows(items, ["Seq", "Type", "Gist"], |it: CloudEvent| {
            [it.seq.to_string(), it.event_type.clone(), events::gist_of(&it)]
        }),
        View::Trace => rows(items, ["Sequence", "Kind", "Id", "Gist"], trace_event),
        View::Lineage => rows(items, ["Tool", "Inputs", "Outputs"], |it: LineageItem| {
            [
                it.tool,
                shortened(&it.inputs.to_string(), TOOL_CHARS),
                shortened(it.outputs.get(), TOOL_CHARS),
            ]
        }),
    };
    Ok(text?)
}

pub fn typed<T: DeserializeOwned>(items: Items<'_>) -> serde_json::Result<Vec<T>> {
    items.iter().map(|item| serde_json::from_str(item.get())).collect()
}

fn rows<T: DeserializeOwned, const N: usize>(
    items: Items<'_>,
    header: [&str; N],
    row: impl Fn(T) -> [String; N],
) -> serde_json::Result<String> {
    Ok(table(header, typed(items)?.into_iter().map(row)))
}

fn alert(AlertItem { alert, acknowledged, .. }: AlertItem) -> [String; 5] {
    let acknowledged = acknowledged.map(|it| events::by_whom(&it.by, it.note.as_deref()));
    let (state, severity) = (alert.state.to_string(), alert.severity.to_string());
    [state, severity, alert.key, acknowledged.unwrap_or_default(), alert.summary]
}

fn status(it: &Status) -> serde_json::Result<String> {
    let (settings, market) = (&it.settings, &it.settings.market);
    let state = if it.halted { "HALTED" } else { "running" };
    let clock = format!("{}, {} minutes", market.time_zone, market.interval_minutes);
    let facts = [
        ("Mode", format!("{}, {state}, revision {}", settings.mode, settings.revision)),
        ("Market", format!("{} ({}, {clock})", market.profile, market.currency)),
        ("People", listed(settings.people.iter().map(|person| &person.id))),
        ("Resources", it.resources.to_string()),
        ("In the inbox", it.inbox.to_string()),
        ("Alerts firing", it.firing_alerts.to_string()),
        ("Open days", listed(&it.open_days)),
        ("Last reviewed", or_blank(it.last_reviewed)),
        ("Events", it.seq.to_string()),
        ("Chain", it.chain.to_string()),
    ];
    let halted = it.halted_units.iter().map(|it| {
        ("Halted unit", format!("{} {}", it.unit_id, events::by_whom(&it.by, it.reason.as_deref())))
    });
    let facts = facts.into_iter().chain(halted);
    Ok(table(["Pool", &it.pool], facts.map(|(name, value)| [name.into(), value])))
}

fn cards(items: Items<'_>) -> serde_json::Result<String> {
    let card = |card: Card| {
        let metrics = card.metrics.iter().map(|Metric { label, value, source, .. }| {
            format!(
                "\n    {}: {}  [event {}, {}]",
                plain(label),
                plain(value),
                source.seq,
                source.path
            )
        });
        format!(
            "{}\n  {}{}{}",
            plain(&card.title),
            plain(&card.headline),
            or_blank(card.narrative.map(|it| format!("\n  {}", plain(&narrated(it))))),
            metrics.collect::<String>()
        )
    };
    Ok(typed(items)?.into_iter().map(card).collect::<Vec<_>>().join("\n\n"))
}

fn ledger(Dated { data: it, .. }: Dated<LedgerEntry>) -> [String; 5] {
    let (energy, amount) = (or_blank(it.energy_mwh.map(grouped)), or_blank(it.amount.map(grouped)));
    let kind = events::ledger_kind(&it);
    let note =
        it.adjustment.map(|it| format!(": {}, by {}. {}", it.adjustment_type, it.by, it.reason));
    let reference = format!("{}{}", it.reference, or_blank(note));
    [it.market_date.to_string(), kind, energy, amount, reference]
}

fn inbox(InboxItem { suspension: it, approved_by, .. }: InboxItem) -> [String; 4] {
    [
        it.proposal.proposal_id.to_string(),
        or_blank(it.expires_at),
        listed(approved_by),
        it.reasons.join(" "),
    ]
}

fn proposal(it: ProposalItem) -> [String; 4] {
    let authority = or_blank(it.authority.as_ref().map(events::authority));
    [it.proposal.id.to_string(), it.status.to_string(), authority, events::proposal(&it.proposal)]
}

fn envelope(it: Envelope) -> [String; 6] {
    let covers = format!("{} ({})", it.scope.proposal_type, events::covered(&it.scope));
    let bounds =
        format!("{}{}", it.bounds, or_blank(it.valid_until.map(|end| format!(", until {end}"))));
    let approvers = listed(it.approval.approved_by);
    [it.id.to_string(), it.revision.to_string(), it.status.to_string(), covers, bounds, approvers]
}

fn trial(it: TrialItem) -> [String; 5] {
    let [did, would] =
        [it.released_alone, it.would_release].map(|yes| if yes { "yes" } else { "no" }.into());
    [it.proposal_id.to_string(), it.status.to_string(), did, would, in_english(&it.reasons)]
}

fn resource(it: ResourceItem) -> [String; 8] {
    [
        it.id.to_string(),
        it.unit_id.to_string(),
        it.kind.to_string(),
        it.max_mw.furthest().to_string(),
        it.min_mw.furthest().to_string(),
        or_blank(it.energy.as_ref().map(|energy| energy.capacity_mwh)),
        it.cost_per_mwh.to_string(),
        or_blank(it.reliability_score),
    ]
}

fn now(it: NowItem) -> [String; 8] {
    [
        it.resource_id.to_string(),
        it.unit_id.to_string(),
        it.state.to_string(),
        or_blank(it.setpoint_mw),
        or_blank(it.measured_mw),
        or_blank(it.stored_mwh),
        or_blank(it.heard_at),
        or_blank(it.fault),
    ]
}

fn power_forecast(it: PowerForecastItem) -> [String; 5] {
    let energy = absolute_energy(&it.mw.values, Hours::from_minutes(it.mw.interval_minutes));
    let peak = or_blank(it.mw.values.iter().max());
    [
        or_blank(it.resource_id),
        or_blank(it.connection_id),
        it.basis.to_string(),
        peak,
        grouped(energy),
    ]
}

fn connection(it: GridConnection) -> [String; 5] {
    let most = |limit: Option<PowerLimit>| or_blank(limit.map(|limit| limit.furthest()));
    [
        it.id.to_string(),
        or_blank(it.parent),
        most(it.export_mw),
        most(it.import_mw),
        most(it.load_mw),
    ]
}

fn review(
    Dated { data: ReviewItem { review: it, narrative }, .. }: Dated<ReviewItem>,
) -> [String; 5] {
    let findings = it.findings.into_iter().map(|finding| finding.summary);
    let findings: Vec<_> = findings.chain(narrative.map(narrated)).collect();
    let deviation = or_blank(it.deviation_pct.map(|pct| format!("{pct}%")));
    [
        it.market_date.to_string(),
        it.standing.to_string(),
        deviation,
        it.report_id.to_string(),
        findings.join(" "),
    ]
}

fn memory(it: MemoryItem) -> [String; 6] {
    let cost = or_blank(it.cost.map(grouped));
    [
        it.topic,
        it.count.to_string(),
        it.since.to_string(),
        cost,
        it.market_date.to_string(),
        it.text,
    ]
}

fn receipt(Dated { seq, data: it, .. }: Dated<Receipt>) -> [String; 4] {
    let why = or_blank(it.error.map(|error| format!(": {}", error.message)));
    let answer = format!("{}{why}", if it.accepted { "accepted" } else { "refused" });
    [seq.to_string(), it.unit_id.to_string(), format!("{:.12}…", it.proposal_digest), answer]
}

fn trace_event(it: serde_json::Value) -> [String; 4] {
    let text = |name| or_blank(it[name].as_str());
    let named = or_blank(it["payload"]["tool"].as_str().or(it["payload"]["name"].as_str()));
    let gist =
        if named.is_empty() { shortened(&it["payload"].to_string(), TOOL_CHARS) } else { named };
    [it["sequence"].to_string(), text("kind"), text("correlation_id"), gist]
}

fn rejection(Dated { seq, data: it, .. }: Dated<InputHandled>) -> [String; 5] {
    let code = or_blank(it.error.as_ref().map(|error| error.code));
    [seq.to_string(), it.kind, or_blank(it.id), code, or_blank(it.error)]
}
