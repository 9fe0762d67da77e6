//! Any number of alerts as one short message, in which users' text can do nothing.

use std::collections::BTreeMap;

use crate::{Notice, Phase, PublicUrl};

/// With its last line, a message stays under the 2,000 bytes that the strictest chats take.
const TEXT_BYTES: usize = 1_800;
const LINE_BYTES: usize = 600;
const NOTE_BYTES: usize = 300;
const TALLY_BYTES: usize = 600;

#[derive(Debug)]
pub(crate) struct AlertBatch {
    pub(crate) text: String,
    /// Those of the gravest alert.
    pub(crate) severity: String,
    pub(crate) state: Phase,
    pub(crate) link: String,
    pub(crate) count: usize,
}

impl AlertBatch {
    pub(crate) fn of(notices: &[Notice], console: Option<&PublicUrl>) -> Option<Self> {
        // Lines are put in order of gravity, so only an alert's last word may stand.
        let last: BTreeMap<_, _> = notices.iter().enumerate().map(|it| (&it.1.key, it)).collect();
        let mut alerts: Vec<_> = last.into_values().collect();
        alerts.sort_by_key(|&(at, notice)| (notice.phase(), notice.rank(), at));
        let alerts: Vec<_> = alerts.into_iter().map(|(_, notice)| notice).collect();
        let gravest = *alerts.first()?;
        let text =
            if alerts.len() == 1 { line(gravest, console) } else { folded(&alerts, console) };
        let (severity, state) = (inert(&gravest.severity, LINE_BYTES), gravest.phase());
        let link = console.map(|it| it.link_to(gravest)).unwrap_or_default();
        Some(Self { text, severity, state, link, count: alerts.len() })
    }
}

fn line(notice: &Notice, console: Option<&PublicUrl>) -> String {
    let Notice { severity, code, pool, summary, by, note, .. } = notice;
    let by = by.as_ref().map(|by| format!(" by {by}")).unwrap_or_default();
    let note = note.as_ref().map(|it| format!(" ({})", inert(it, NOTE_BYTES))).unwrap_or_default();
    let text = format!("{} {severity} {code} in {pool}{by}{note}: {summary}", notice.phase());
    let link = console.map(|it| format!(" {}", it.link_to(notice))).unwrap_or_default();
    inert(&text, LINE_BYTES) + &link
}

fn folded(alerts: &[&Notice], console: Option<&PublicUrl>) -> String {
    let mut tally = BTreeMap::<_, usize>::new();
    for alert in alerts {
        *tally.entry((alert.phase().to_string().to_lowercase(), &alert.code)).or_default() += 1;
    }
    let tally = tally.iter().map(|((state, code), count)| format!("{count} {code} {state}"));
    let tally = inert(&tally.collect::<Vec<_>>().join(", "), TALLY_BYTES);
    let mut text = format!("{} alerts: {tally}", alerts.len());
    for (shown, line) in alerts.iter().map(|it| line(it, console)).enumerate() {
        if text.len() + line.len() >= TEXT_BYTES {
            let more = alerts.len() - shown;
            return format!("{text}\nAnd {more} more: see vppflow show POOL alerts.");
        }
        text.extend(["\n", &line]);
    }
    text
}

/// One line of at most about that many bytes. What chats read as a mention, a link or markup gives
/// way to its full-width twin, which looks the same and means nothing to them.
fn inert(text: &str, bytes: usize) -> String {
    const FULL_WIDTH_OFFSET: u32 = 0xfee0;
    let twin = |c: char| match c {
        '@' | '<' | '>' | '[' | ']' | '&' | '*' | '`' | '~' | '|' | '\\' => {
            char::from_u32(u32::from(c) + FULL_WIDTH_OFFSET).unwrap_or(' ')
        }
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => ' ',
        _ if c.is_control() => ' ',
        _ => c,
    };
    let mut text: String = text.replace("://", "：//").chars().map(twin).collect();
    if text.len() > bytes {
        text.truncate(text.floor_char_boundary(bytes));
        text.push('…');
    }
    text
}

#[cfg(test)]
pub(crate) mod tests {
    use vppflow_domain::event::AlertState;

    use super::*;

    /// A firing alert whose key is its summary.
    pub(crate) fn notice(severity: &str, summary: &str) -> Notice {
        let alert = serde_json::json!({
            "code": "shortfall", "key": summary, "severity": severity, "state": "FIRING",
            "summary": summary, "pool": "p",
        });
        serde_json::from_value(alert).unwrap()
    }

    #[test]
    fn users_text_mentions_nobody_links_nowhere_and_starts_no_line() {
        let digest =
            AlertBatch::of(&[notice("info", "@all <!here> [a](http://b)\nRESOLVED")], None)
                .unwrap();
        let expected = "FIRING info shortfall in p: ＠all ＜!here＞ ［a］(http：//b) RESOLVED";
        assert_eq!(digest.text, expected);
    }

    #[test]
    fn an_alerts_last_word_stands() {
        let resolved = Notice { state: AlertState::Resolved, ..notice("critical", "a") };
        let notices = [notice("critical", "a"), resolved, notice("info", "b")];
        let digest = AlertBatch::of(&notices, None).unwrap();
        let lines = [
            "2 alerts: 1 shortfall firing, 1 shortfall resolved",
            "FIRING info shortfall in p: b",
            "RESOLVED critical shortfall in p: a",
        ];
        assert_eq!((digest.text, digest.severity), (lines.join("\n"), "info".into()));
    }

    #[test]
    fn an_acknowledgement_follows_what_fires_and_only_the_console_is_linked() {
        let (by, note) = (Some("@lead".into()), Some("see https://x".into()));
        let notices = [Notice { by, note, ..notice("critical", "a") }, notice("info", "b")];
        let digest = AlertBatch::of(&notices, Some(&"https://c".parse().unwrap())).unwrap();
        let lines = [
            "2 alerts: 1 shortfall acknowledged, 1 shortfall firing",
            "FIRING info shortfall in p: b https://c/pools/p/alerts?key=b",
            "ACKNOWLEDGED critical shortfall in p by ＠lead (see https：//x): a https://c/pools/p/alerts?key=a",
        ];
        assert_eq!(
            (digest.text, &*digest.link),
            (lines.join("\n"), "https://c/pools/p/alerts?key=b")
        );
    }

    #[test]
    fn a_flood_is_short_counts_everything_and_leads_with_the_gravest() {
        let long = |n| notice("warning", &format!("{n} {}", "储".repeat(1_000)));
        let notices: Vec<_> = (0..999).map(long).chain([notice("critical", "fire")]).collect();
        let text = AlertBatch::of(&notices, None).unwrap().text;
        let lines: Vec<_> = text.lines().collect();
        assert_eq!(lines[0], "1000 alerts: 1000 shortfall firing");
        assert_eq!(lines[1], "FIRING critical shortfall in p: fire");
        // Two lines of 600 bytes fit beside those, and a third does not.
        assert_eq!(lines[4..], ["And 997 more: see vppflow show POOL alerts."]);
        assert!(text.len() < 2_000);
    }
}
