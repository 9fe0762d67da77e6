//! Raising and resolving alerts. An alert is named by its pool, its code and what it is about.

use std::fmt::Display;
use std::sync::Arc;

use vppflow_domain::event::{Alert, AlertCode, AlertState, Event, Severity};
use vppflow_domain::id::Token;
use vppflow_domain::reason::{Reason, in_english};
use vppflow_domain::time::Date;

use crate::{AlertLine, Draft, Firing, Order, Pool};

fn key(pool: &Pool<'_>, code: AlertCode, subject: impl Display) -> String {
    format!("{}/{code}/{subject}", pool.id())
}

/// An alert that is to fire.
pub fn alert(
    pool: &Draft<'_>,
    code: AlertCode,
    subject: impl Display,
    severity: Severity,
    reasons: impl IntoIterator<Item = Reason>,
) -> Alert {
    let (key, reason_codes) = (key(pool, code, subject), Vec::from_iter(reasons));
    let (state, summary) = (AlertState::Firing, in_english(&reason_codes));
    Alert { code, key, severity, state, summary, reason_codes, reminder: None }
}

pub fn raise(
    pool: &mut Draft<'_>,
    code: AlertCode,
    subject: impl Display,
    severity: Severity,
    reasons: impl IntoIterator<Item = Reason>,
) {
    pool.record(Event::Alert(alert(pool, code, subject, severity, reasons)));
}

/// Raises an alert, unless it is firing for those very reasons.
pub fn raise_if_news(
    pool: &mut Draft<'_>,
    code: AlertCode,
    subject: impl Display,
    severity: Severity,
    reasons: impl IntoIterator<Item = Reason>,
) {
    let reasons = Vec::from_iter(reasons);
    if firing(pool, code, &subject).is_none_or(|line| line.alert.reason_codes != reasons) {
        raise(pool, code, subject, severity, reasons);
    }
}

/// The alert as it stands, if it is firing.
pub fn firing(pool: &Pool<'_>, code: AlertCode, subject: impl Display) -> Option<Arc<AlertLine>> {
    pool.get(&pool.get::<Firing>(&key(pool, code, subject))?.0)
}

/// The subject of an alert on one unit's day.
pub fn unit_day(unit: &Token, date: Date) -> String {
    format!("{unit}/{date}")
}

pub fn is_firing(pool: &Pool<'_>, code: AlertCode, subject: impl Display) -> bool {
    pool.get::<Firing>(&key(pool, code, subject)).is_some()
}

/// That of the alert, if it is firing.
pub fn severity(pool: &Draft<'_>, code: AlertCode, subject: impl Display) -> Option<Severity> {
    firing(pool, code, subject).map(|line| line.alert.severity)
}

/// What each firing alert with that code is about.
pub fn subjects(pool: &Pool<'_>, code: AlertCode) -> impl Iterator<Item = String> + use<> {
    let first = key(pool, code, "");
    let (prefix, end) = (first.len(), format!("{first}{}", char::MAX));
    let firing = pool.scan::<Firing>(first..end, Order::Ascending, usize::MAX);
    firing.into_iter().map(move |(key, _)| key[prefix..].to_owned())
}

/// Resolves the alert, if it is firing.
pub fn resolve(pool: &mut Draft<'_>, code: AlertCode, subject: impl Display) {
    if pool.head().firing_alerts == 0 {
        return;
    }
    if let Some(line) = firing(pool, code, subject) {
        pool.record(Event::Alert(Alert { state: AlertState::Resolved, ..line.alert.clone() }));
    }
}
