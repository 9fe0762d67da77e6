//! Insight cards: a headline, and figures that each lead to the event that they came from.

use std::collections::BTreeMap;
use std::fmt::Display;

use vppflow_domain::envelope::EnvelopeStatus;
use vppflow_domain::event::ProfileUpdate;
use vppflow_domain::id::Token;
use vppflow_domain::prices::Basis;
use vppflow_state::{Pool, Review};
use vppflow_views::{Audience, Card, Dated, Metric, ValueRef, dated, narrative};

/// A card shows at most this many figures.
const METRICS_ON_A_CARD: usize = 20;

fn card(id: impl Display, title: impl Display, headline: String, mut metrics: Vec<Metric>) -> Card {
    metrics.truncate(METRICS_ON_A_CARD);
    Card { id: format!("card-{id}"), title: title.to_string(), headline, metrics, narrative: None }
}

fn metric(label: impl Display, value: impl Display, seq: u64, path: impl Display) -> Metric {
    let source = ValueRef { seq, path: path.to_string() };
    Metric { label: label.to_string(), value: value.to_string(), source }
}

pub fn cards(pool: &Pool<'_>, audience: Audience) -> Vec<Card> {
    match audience {
        Audience::TradingDesk => situation(pool).into_iter().chain(review(pool)).collect(),
        Audience::ResourcePool => reliability(pool).unwrap_or_default(),
        Audience::OperationsDashboard => vec![cases(pool), envelopes(pool)],
    }
}

fn situation(pool: &Pool<'_>) -> Option<Card> {
    let Dated { seq, data, .. } = dated!(pool, pool.head().last_forecast?, SituationForecast)?;
    let card = |headline, metrics| {
        let card = card("situation", "Day-ahead situation", headline, metrics);
        Some(Card { narrative: narrative(pool, seq), ..card })
    };
    if data.basis == Basis::MarketLimits {
        let date = data.market_date;
        return card(format!("No prices are known yet from which to forecast {date}."), Vec::new());
    }
    let (p10, p50, p90) =
        (data.quantiles.p10.values, data.quantiles.p50.values, data.quantiles.p90.values);
    let peak = (0..p50.len()).rev().max_by_key(|&at| p50[at])?;
    let trough = (0..p50.len()).min_by_key(|&at| p50[at])?;
    let (day, currency) = (pool.market_day(data.market_date), &pool.settings().market.currency);
    let headline = format!(
        "On {} prices should peak at {} {currency}/MWh at {}, and bottom out at {} at {}.",
        data.market_date,
        p50[peak],
        day.label(peak),
        p50[trough],
        day.label(trough),
    );
    let path = |quantile: &str, at: usize| format!("quantiles.{quantile}.values.{at}");
    let metrics = vec![
        metric("Peak price (p50)", p50[peak], seq, path("p50", peak)),
        metric("Peak price, low case (p10)", p10[peak], seq, path("p10", peak)),
        metric("Peak price, high case (p90)", p90[peak], seq, path("p90", peak)),
        metric("Lowest price (p50)", p50[trough], seq, path("p50", trough)),
    ];
    card(headline, metrics)
}

fn review(pool: &Pool<'_>) -> Option<Card> {
    let Dated { seq, data, .. } = dated!(pool, pool.last::<Review>(..)?.1.event?, ReviewCompleted)?;
    let mut headline = match data.deviation_pct {
        Some(pct) => format!("{} deviated from its award by {pct}%.", data.market_date),
        None => format!("Nothing was awarded for {}.", data.market_date),
    };
    if let Some(finding) = data.findings.first() {
        headline = format!("{headline} {}", finding.summary);
    }
    let deviation = data.deviation_pct.map(|pct| metric("Deviation, %", pct, seq, "deviation_pct"));
    let findings = data.findings.iter().enumerate().map(|(at, finding)| {
        metric("Finding", &finding.summary, seq, format_args!("findings.{at}.summary"))
    });
    let card =
        card("review", "D+1 review", headline, deviation.into_iter().chain(findings).collect());
    Some(Card { narrative: narrative(pool, seq), ..card })
}

/// A card for each unit whose scores the latest such review moved.
fn reliability(pool: &Pool<'_>) -> Option<Vec<Card>> {
    let Dated { seq, data, .. } = dated!(pool, pool.head().last_profiles?, ResourceProfileUpdated)?;
    let mut units: BTreeMap<&Token, Vec<(usize, &ProfileUpdate)>> = BTreeMap::new();
    for (at, profile) in data.profiles.iter().enumerate() {
        units.entry(&profile.unit_id).or_default().push((at, profile));
    }
    let unit_card = |(unit, mut profiles): (&Token, Vec<(usize, &ProfileUpdate)>)| {
        profiles.sort_by_key(|(_, it)| -(it.reliability_score - it.previous_score).abs());
        let ProfileUpdate { resource_id, previous_score, reliability_score, .. } = profiles[0].1;
        let others = match profiles.len() - 1 {
            0 => String::new(),
            others => format!(", and {others} more moved"),
        };
        let headline = format!(
            "Reliability {previous_score} → {reliability_score} for {resource_id} after {}{others}.",
            data.market_date
        );
        let score = |(at, it): (usize, &ProfileUpdate)| {
            metric(
                &it.resource_id,
                it.reliability_score,
                seq,
                format_args!("profiles.{at}.reliability_score"),
            )
        };
        card(format_args!("unit-{unit}"), unit, headline, profiles.into_iter().map(score).collect())
    };
    Some(units.into_iter().map(unit_card).collect())
}

fn cases(pool: &Pool<'_>) -> Card {
    let inbox = pool.inbox();
    let headline = match inbox.len() {
        0 => "Nothing waits for a person.".into(),
        1 => "1 proposal waits for a person.".into(),
        count => format!("{count} proposals wait for a person."),
    };
    let reasons = inbox.iter().take(METRICS_ON_A_CARD).filter_map(|state| {
        let Dated { seq, data, .. } = dated!(pool, state.suspension?, ProposalSuspended)?;
        Some(metric(&data.proposal.proposal_id, data.reasons.first()?, seq, "reasons.0"))
    });
    card("ops-cases", "Open cases", headline, reasons.collect())
}

fn envelopes(pool: &Pool<'_>) -> Card {
    let envelopes = pool.envelopes();
    let active = envelopes.iter().filter(|it| it.envelope.status == EnvelopeStatus::Active).count();
    let headline = match &pool.head().halt {
        Some(halt) => format!("{} halted the pool: nothing is released.", halt.by),
        None => format!("{active} of {} envelopes are active.", envelopes.len()),
    };
    let statuses =
        envelopes.iter().map(|it| metric(&it.envelope.id, it.envelope.status, it.seq, "status"));
    card("ops-envelopes", "Autonomy", headline, statuses.collect())
}
