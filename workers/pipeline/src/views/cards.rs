//! Insight cards: a headline, and figures that each lead to the event that they came from.

use std::collections::BTreeMap;
use std::fmt::Display;

use vppflow_domain::envelope::EnvelopeStatus;
use vppflow_domain::event::ProfileUpdate;
use vppflow_domain::id::Token;
use vppflow_domain::prices::Basis;
use vppflow_domain::reason::{self, Reason, in_english};
use vppflow_state::{Pool, Review};
use vppflow_views::{Audience, Card, Dated, Metric, ValueRef, dated, narrative};

/// A card shows at most this many figures.
const METRICS_ON_A_CARD: usize = 20;

fn card(
    id: impl Display,
    title: impl Display,
    reason_codes: Vec<Reason>,
    mut metrics: Vec<Metric>,
) -> Card {
    metrics.truncate(METRICS_ON_A_CARD);
    let (id, title, headline) =
        (format!("card-{id}"), title.to_string(), in_english(&reason_codes));
    Card { id, title, headline, reason_codes, metrics, narrative: None }
}

/// A figure of whatever has that id.
fn metric(id: impl Display, value: impl Display, seq: u64, path: impl Display) -> Metric {
    let (label, source) = (id.to_string(), ValueRef { seq, path: path.to_string() });
    Metric { label, code: None, value: value.to_string(), reason_codes: Vec::new(), source }
}

fn measure(code: &str, label: &str, value: impl Display, seq: u64, path: impl Display) -> Metric {
    Metric { code: Some(code.into()), ..metric(label, value, seq, path) }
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
        let card = card("situation", "Day-ahead situation", vec![headline], metrics);
        Some(Card { narrative: narrative(pool, seq), ..card })
    };
    if data.basis == Basis::MarketLimits {
        let date = data.market_date;
        return card(reason::no_prices_yet(date), Vec::new());
    }
    let (p10, p50, p90) =
        (data.quantiles.p10.values, data.quantiles.p50.values, data.quantiles.p90.values);
    let peak = (0..p50.len()).rev().max_by_key(|&at| p50[at])?;
    let trough = (0..p50.len()).min_by_key(|&at| p50[at])?;
    let (day, currency) = (pool.market_day(data.market_date), &pool.settings().market.currency);
    let headline = reason::prices_expected(
        data.market_date,
        p50[peak],
        currency,
        day.label(peak),
        p50[trough],
        day.label(trough),
    );
    let path = |quantile: &str, at: usize| format!("quantiles.{quantile}.values.{at}");
    let metrics = vec![
        measure("peak_p50", "Peak price (p50)", p50[peak], seq, path("p50", peak)),
        measure("peak_p10", "Peak price, low case (p10)", p10[peak], seq, path("p10", peak)),
        measure("peak_p90", "Peak price, high case (p90)", p90[peak], seq, path("p90", peak)),
        measure("lowest_p50", "Lowest price (p50)", p50[trough], seq, path("p50", trough)),
    ];
    card(headline, metrics)
}

fn review(pool: &Pool<'_>) -> Option<Card> {
    let Dated { seq, data, .. } = dated!(pool, pool.last::<Review>(..)?.1.event?, ReviewCompleted)?;
    let mut headline = vec![match data.deviation_pct {
        Some(pct) => reason::day_deviated(data.market_date, pct),
        None => reason::nothing_awarded(data.market_date),
    }];
    headline.extend(data.findings.first().map(|finding| finding.detail.reason()));
    let deviation = data
        .deviation_pct
        .map(|pct| measure("deviation_pct", "Deviation, %", pct, seq, "deviation_pct"));
    let findings = data.findings.iter().enumerate().map(|(at, finding)| {
        let path = format!("findings.{at}.summary");
        Metric {
            reason_codes: vec![finding.detail.reason()],
            ..measure("finding", "Finding", &finding.summary, seq, path)
        }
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
        let ProfileUpdate { resource_id: id, previous_score: old, reliability_score: new, .. } =
            profiles[0].1;
        let headline = vec![match profiles.len() - 1 {
            0 => reason::reliability_moved(old, new, id, data.market_date),
            others => reason::reliabilities_moved(old, new, id, data.market_date, others),
        }];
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
        0 => reason::nothing_waits(),
        1 => reason::one_waits(),
        count => reason::several_wait(count),
    };
    let reasons = inbox.iter().take(METRICS_ON_A_CARD).filter_map(|state| {
        let Dated { seq, data, .. } = dated!(pool, state.suspension?, ProposalSuspended)?;
        let reason_codes = data.checks.first()?.reason_codes.clone();
        Some(Metric {
            reason_codes,
            ..metric(&data.proposal.proposal_id, data.reasons.first()?, seq, "reasons.0")
        })
    });
    card("ops-cases", "Open cases", vec![headline], reasons.collect())
}

fn envelopes(pool: &Pool<'_>) -> Card {
    let envelopes = pool.envelopes();
    let active = envelopes.iter().filter(|it| it.envelope.status == EnvelopeStatus::Active).count();
    let headline = match &pool.head().halt {
        Some(halt) => reason::nothing_is_released(&halt.by),
        None => reason::envelopes_active(active, envelopes.len()),
    };
    let statuses =
        envelopes.iter().map(|it| metric(&it.envelope.id, it.envelope.status, it.seq, "status"));
    card("ops-envelopes", "Autonomy", vec![headline], statuses.collect())
}
