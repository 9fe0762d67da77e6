//! An audit's report.

use serde_json::Value;
use vppflow_domain::refusal::shortened;
use vppflow_runtime::audit::{Difference, Fault, Finding, Report};

use super::{grouped, plain, table};

/// How much a table shows of a value that the other side lacks. `--json` has more.
const LONE_VALUE_CHARS: usize = 64;

pub fn text(report: &Report) -> String {
    let mut parts: Vec<String> = report.findings.iter().map(finding).collect();
    let mut lines = Vec::new();
    for it in &report.interrupted {
        lines.push(format!(
            "Taken as recorded: {} was rejected as {}. {}",
            it.at, it.code, it.message
        ));
    }
    if let Some(last) = report.earlier_rules.last() {
        lines.push(format!(
            "Taken as recorded: {} records, up to {last}, were decided by the rules of an earlier \
             release. Their money agrees. Audit the rest with that release.",
            grouped(report.earlier_rules.len())
        ));
    }
    if report.unlisted > 0 {
        lines.push(format!("Too many to list: {} more.", grouped(report.unlisted)));
    }
    for kept in &report.kept_heads {
        lines.extend(
            kept.at.as_ref().map(|at| format!("The kept head {:.12}… is that of {at}.", kept.head)),
        );
    }
    if report.waiting > 0 {
        lines.push(format!("Inputs that still wait for a result: {}.", grouped(report.waiting)));
    }
    let size = format!("{} records and {} events", grouped(report.records), grouped(report.events));
    if report.passed {
        lines.push(format!("{} passed: {size} agree with their inputs.", report.pool));
        lines.push(format!("Head, to keep elsewhere: {}", report.head));
    } else {
        lines.push(format!(
            "{} FAILED, in {size}. Findings: {}.",
            report.pool,
            grouped(report.findings.len())
        ));
        lines.push(format!("Head of the chain as it is: {}", report.head));
    }
    parts.push(lines.iter().map(|line| plain(line)).collect::<Vec<_>>().join("\n"));
    parts.join("\n\n")
}

fn finding(Finding { fault, at, message, differences }: &Finding) -> String {
    let title = at.as_ref().map_or(fault.to_string(), |at| format!("{fault}: {at}"));
    let mut text = format!("{}\n  {}", plain(&title), plain(message));
    if !differences.is_empty() {
        let other = if *fault == Fault::EventsDiffer { "Published" } else { "Recomputed" };
        let rows = table(["Event", "Field", "Recorded", other], differences.iter().map(row));
        text.extend(rows.lines().map(|row| format!("\n  {row}")));
    }
    text
}

fn row(it: &Difference) -> [String; 4] {
    let sides = [it.recorded.as_ref(), it.recomputed.as_ref().or(it.published.as_ref())];
    let most = if sides.contains(&None) { LONE_VALUE_CHARS } else { usize::MAX };
    let shown = |value: Option<&Value>| match value {
        None => "(absent)".into(),
        Some(Value::String(text)) => shortened(text, most),
        Some(value) => shortened(&value.to_string(), most),
    };
    [
        it.event.map(|seq| seq.to_string()).unwrap_or_default(),
        it.field.clone(),
        shown(sides[0]),
        shown(sides[1]),
    ]
}
