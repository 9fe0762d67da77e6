//! Exports that someone has edited, with more or less care.

use vppflow_domain::digest::Digest;
use vppflow_domain::units::Price;

use super::*;

const BID: usize = 7;
const AWARD: usize = 8;
const METERING: usize = 10;

/// Changes a record's decision and its published events alike, and leaves its input.
fn edit(lines: &mut [String], record: usize, from: &str, to: &str) {
    let (input, rest) = lines[record].split_once(r#""decision":"#).unwrap();
    assert!(rest.contains(from), "{from}");
    lines[record] = format!(r#"{input}"decision":{}"#, rest.replace(from, to));
}

/// Makes every hash, number and count fit again, as docs/architecture.md defines them.
fn cover_tracks(lines: &mut [String]) {
    let (mut previous, mut seq, end) = (Digest::default(), 1, lines.len() - 1);
    for line in &mut lines[1..end] {
        let mut record = parse(line)["record"].take();
        record["decision"]["first_seq"] = json!(seq);
        for published in record["published"].as_array_mut().unwrap() {
            published["event"]["seq"] = json!(seq);
            published["event"]["id"] = json!(format!("{POOL}-{seq}"));
            seq += 1;
        }
        let it = &mut record["decision"];
        previous = Digest::of_json(&json!({
            "previous": previous, "pool": it["pool"], "cause": it["cause"], "time": it["time"],
            "input": it["input"], "facts": Digest::of_bytes(it["facts"].to_string().as_bytes()),
        }));
        it["hash"] = json!(previous);
        *line = json!({"record": record}).to_string();
    }
    lines[end] = json!({"end": {"records": end - 1, "waiting": 0}}).to_string();
}

/// Gives the proposal of a record the digest that its payload now has, and ends the export there.
fn digest_again(lines: &mut Vec<String>, record: usize) {
    let published = parse(&lines[record])["record"]["published"].take();
    let mut data = published.as_array().unwrap().iter().map(|it| &it["event"]["data"]);
    let it = data.find(|data| data["payload"].is_object()).unwrap();
    let digest = Digest::of_json(&json!({
        "pool": POOL, "id": it["id"], "type": it["type"], "market_date": it["market_date"],
        "payload": it["payload"],
    }));
    edit(lines, record, it["digest"].as_str().unwrap(), &digest.to_string());
    lines.truncate(record + 2);
}

/// Has the two resources trade places, in a plan and in its commands.
fn swap_setpoints(value: &mut Value) {
    match value {
        Value::Array(items) => match &mut items[..] {
            [one, two] if one["resource_id"].is_string() && !one["mw"].is_null() => {
                std::mem::swap(&mut one["mw"], &mut two["mw"]);
            }
            items => items.iter_mut().for_each(swap_setpoints),
        },
        Value::Object(fields) => fields.values_mut().for_each(swap_setpoints),
        _ => {}
    }
}

#[test]
fn a_changed_amount_and_score_are_listed_though_the_hashes_were_recomputed() {
    let Some(mut lines) = export() else { return };
    // 96 × (1 × 400 + 2 × 418.30 − 0.6 × 421), and 0.8 × 0.9 + 0.2 × 0.8.
    edit(&mut lines, METERING, r#""amount":"94464.00""#, r#""amount":"99464.00""#);
    edit(&mut lines, METERING, r#""reliability_score":"0.880""#, r#""reliability_score":"0.980""#);
    assert_eq!(
        faults(&offline(&lines, &[])),
        ["changed metering/m", "decision_differs metering/m"]
    );

    cover_tracks(&mut lines);
    let report = offline(&lines, &[]);
    assert_eq!(faults(&report), ["decision_differs metering/m"]);
    let listed = differences(&report["findings"][0]);
    for expected in [
        json!(["LedgerEntryAdded.amount", "99464.00", "94464.00"]),
        json!(["ResourceProfileUpdated.profiles.0.reliability_score", "0.980", "0.880"]),
        json!(["ReviewCompleted.updated_profiles.0.reliability_score", "0.980", "0.880"]),
    ] {
        assert!(listed.contains(&expected), "{listed:?}");
    }
    let printed = run_offline(&lines, &[]).stdout;
    let row = printed.lines().find(|row| row.contains("LedgerEntryAdded.amount")).unwrap();
    assert_eq!(row.split_whitespace().skip(2).collect::<Vec<_>>(), ["99464.00", "94464.00"]);
}

#[test]
fn a_release_that_the_safety_chain_would_not_give_is_found() {
    let Some(mut lines) = export() else { return };
    // The resource has 24 MW.
    edit(&mut lines, AWARD, r#""12.000""#, r#""25.000""#);
    digest_again(&mut lines, AWARD);
    cover_tracks(&mut lines);
    let report = offline(&lines, &[]);
    assert_eq!(faults(&report), ["decision_differs award/a"]);
    let listed = differences(&report["findings"][0]);
    let sides = |field| {
        listed.iter().find(|it| it[0] == field).map(|it| [&it[1], &it[2]].map(|it| !it.is_null()))
    };
    assert_eq!(sides("DispatchCommand"), Some([true, false]), "{listed:?}");
    assert_eq!(sides("ProposalRejected"), Some([false, true]), "{listed:?}");
}

#[test]
fn another_planners_forecast_bid_and_plan_pass_and_only_a_kept_head_tells() {
    let Some(lines) = export() else { return };
    let head = offline(&lines[..=BID], &[])["head"].take();
    let mut other_bid = lines.clone();
    edit(&mut other_bid, BID, r#""420.000""#, r#""419.000""#);
    edit(&mut other_bid, BID, r#""price_per_mwh":"300.000""#, r#""price_per_mwh":"301.000""#);
    // The journal also notes how far the furthest price is from the forecast.
    let [before, after] = [["120", "420"], ["118", "419"]].map(|it| {
        let [gap, forecast] = it.map(|it| it.parse::<Price>().unwrap());
        json!(gap.share_of(forecast).unwrap().in_percent()).to_string()
    });
    edit(&mut other_bid, BID, &before, &after);
    digest_again(&mut other_bid, BID);
    cover_tracks(&mut other_bid);
    assert_eq!(faults(&offline(&other_bid, &[])), [""; 0]);
    assert_eq!(
        faults(&offline(&other_bid, &["--head", head.as_str().unwrap()])),
        ["head_not_found"]
    );

    let mut other_plan = lines;
    let mut record = parse(&other_plan[AWARD]);
    swap_setpoints(&mut record);
    other_plan[AWARD] = record.to_string();
    // The standby makes the 288 MWh, at 500 in place of 300.
    edit(&mut other_plan, AWARD, r#""cost":"86400.00""#, r#""cost":"144000.00""#);
    digest_again(&mut other_plan, AWARD);
    cover_tracks(&mut other_plan);
    assert_eq!(offline(&other_plan, &[])["findings"], json!([]));
}

#[test]
fn a_changed_input_is_named() {
    let Some(mut lines) = export() else { return };
    lines[METERING] = lines[METERING].replacen(r#"\"9.6\""#, r#"\"9.7\""#, 1);
    let report = offline(&lines, &[]);
    assert_eq!(faults(&report), ["input_changed metering/m", "decision_differs metering/m"]);
    // 0.1 MW for a quarter of an hour at 421 is 10.525.
    let amount = json!(["LedgerEntryAdded.amount", "94464.00", "94474.53"]);
    assert!(differences(&report["findings"][1]).contains(&amount));
}

#[test]
fn a_dropped_record_is_named_or_shows_in_what_rested_on_it() {
    let Some(mut lines) = export() else { return };
    let mut without_decision = lines.clone();
    let mut contract = parse(&lines[3]);
    contract["record"]["decision"] = Value::Null;
    without_decision[3] = contract.to_string();
    let lost = ["dropped contract/contract-2026-03-15", "decision_differs metering/m"];
    assert_eq!(faults(&offline(&without_decision, &[])), lost);

    lines.remove(3);
    let report = offline(&lines, &[]);
    assert_eq!(faults(&report), ["dropped prices/prices-1", lost[1], "export_incomplete"]);
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("from event 3 to event 4"));

    cover_tracks(&mut lines);
    assert!(faults(&offline(&lines, &[])).contains(&lost[1].to_owned()));
}

#[test]
fn a_reordered_or_repeated_record_is_named() {
    let Some(lines) = export() else { return };
    let (mut swapped, mut repeated) = (lines.clone(), lines);
    swapped.swap(3, 4);
    assert_eq!(faults(&offline(&swapped, &[])), ["reordered contract/contract-2026-03-15"]);
    cover_tracks(&mut swapped);
    assert_eq!(faults(&offline(&swapped, &[])), ["reordered contract/contract-2026-03-15"]);

    repeated.insert(4, repeated[4].clone());
    assert_eq!(faults(&offline(&repeated, &[]))[0], "reordered prices/prices-1");
}

#[test]
fn events_that_are_not_the_journals_are_listed() {
    let Some(mut lines) = export() else { return };
    let (journal, published) = lines[METERING].split_once(r#""published":"#).unwrap();
    let published = published.replacen(r#""amount":"94464.00""#, r#""amount":"1.00""#, 1);
    lines[METERING] = format!(r#"{journal}"published":{published}"#);
    let report = offline(&lines, &[]);
    assert_eq!(faults(&report), ["events_differ metering/m"]);
    assert_eq!(
        differences(&report["findings"][0]),
        [json!(["LedgerEntryAdded.data.amount", "94464.00", "1.00"])]
    );
}

#[test]
fn records_that_make_no_sense_are_findings_and_no_crash() {
    let Some(lines) = export() else { return };
    let mut without_a_pool = lines.clone();
    without_a_pool.remove(1);
    assert_eq!(
        faults(&offline(&without_a_pool, &[]))[0..1],
        ["decision_differs resources/resources-1"]
    );
    for (from, to) in
        [(r#""first_seq":1,"#, r#""first_seq":0,"#), (r#""configured""#, r#""unheard_of""#)]
    {
        let mut lines = lines.clone();
        edit(&mut lines, 1, from, to);
        assert_eq!(faults(&offline(&lines, &[]))[0], format!("unreadable pool/{POOL}"));
    }
}

#[test]
fn what_is_slipped_in_beside_the_hashed_fields_is_found() {
    let Some(whole) = export() else { return };
    let forged = |from: &str, to: &str| {
        let mut lines = whole.clone();
        let at = lines[10].rfind(from).unwrap();
        lines[10].replace_range(at..at + from.len(), to);
        faults(&offline(&lines, &[]))
    };
    assert_eq!(
        forged(r#""earned":"#, r#""earned":"1.00","earned":"#),
        ["events_differ metering/m"]
    );
    assert_eq!(forged(r#""first_seq":"#, r#""by":"me","first_seq":"#)[0], "unreadable metering/m");

    let mut lines = whole.clone();
    lines[1..].rotate_right(1);
    assert!(faults(&offline(&lines, &[])).contains(&"export_incomplete".into()));
    let empty = [whole[0].clone(), r#"{"end":{"records":0,"waiting":0}}"#.into()];
    assert_eq!(run_offline(&empty, &[]).code, Some(1));
}

#[test]
fn passing_a_history_off_as_an_earlier_releases_hides_no_change_to_its_money() {
    let Some(mut lines) = export() else { return };
    edit(&mut lines, 1, r#"{"rules_adopted":{"edition":2}},"#, "");
    edit(&mut lines, METERING, r#""earned":""#, r#""earned":"1"#);
    cover_tracks(&mut lines);
    let report = offline(&lines, &[]);
    assert_eq!(report["earlier_rules"][0]["cause"], "metering/m");
    edit(&mut lines, METERING, r#""amount":""#, r#""amount":"1"#);
    cover_tracks(&mut lines);
    assert_eq!(faults(&offline(&lines, &[])), ["decision_differs metering/m"]);
}
