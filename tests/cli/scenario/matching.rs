//! An expectation fails when it should, and says what was there.

use super::*;

/// Checks the events of an award of 4 MW, whose plan waits.
fn awarded(expect: &str) -> String {
    format!("steps:\n  - do: set up\n  - do: award\n    expect: {{{expect}}}")
}

#[test]
fn what_is_true_passes() {
    let expect = "
      ProposalCreated.payload: {shortfall_mwh: 0, cost: '9600.00', allocations.0.mw: {all_day: 4.0}},
      ProposalCreated.payload.cost: {at_least: 9600, at_most: 9600},
      ProposalSuspended: {expires_at: 2026-03-16 00:00, checks.code: [no_envelope], checks.count: 1},
      Alert.every.code: {starts_with: proposal, contains: _susp},
      PotentialAssessed.units: {exactly: {u: {all_day: 10}}},
      DispatchCommand: [], types.last: InputHandled";
    Site::with(&awarded(expect)).run(&["s.yaml"]).success();
}

#[test]
fn what_is_not_true_fails_and_shows_what_is() {
    for (expect, actual) in [
        ("ProposalCreated.payload.cost: 9600.01", r#""9600.00""#),
        ("ProposalCreated.payload.cost: '9600'", r#""9600.00""#),
        ("ProposalCreated.payload.cost.at_least: 9601", r#""9600.00""#),
        ("ProposalCreated.payload.cost.at_most: 9599", r#""9600.00""#),
        ("ProposalCreated.type.at_most: 1", r#""DISPATCH_PLAN""#),
        ("ProposalCreated.type.contains: BID", r#""DISPATCH_PLAN""#),
        ("ProposalCreated.type.starts_with: PLAN", r#""DISPATCH_PLAN""#),
        ("ProposalSuspended.expires_at: 2026-03-15 16:00", r#""2026-03-15T16:00:00Z""#),
        ("ProposalSuspended.checks.code: []", r#"1 items: ["no_envelope"]"#),
        ("ProposalSuspended.checks.some.code: shortfall", r#""no_envelope""#),
        ("ProposalSuspended: none", "1, among ["),
        ("Alert.exactly: {code: proposal_suspended}", r#"{"code":"proposal_suspended","key""#),
        ("PotentialAssessed.units.u: {all_day: 10, 23:45-24:00: 9}", r#""10.000""#),
        (
            "ProposalCreated.payload.allocations.0.mw: {date: 2026-03-16, all_day: 4}",
            "not the 96 intervals of 2026-03-16",
        ),
    ] {
        assert_says(&failure(&awarded(expect)), &format!("actual    {actual}"));
    }
}

#[test]
fn nothing_passes_by_matching_nothing() {
    for (expect, actual) in [
        ("ProposalCreated.paylod: null", "no `paylod`: the fields are [digest, id,"),
        ("ProposalCreated: {}", r#"{"digest":"#),
        ("ProposalCreated.type: {}", r#""DISPATCH_PLAN""#),
        ("ProposalCreated.type.contians: PLAN", "no `contians`"),
        ("ProposalSuspended.checks.cod: [null]", "no `cod`: of its first item, the fields are"),
        ("ProposalSuspended.checks.1.code: null", "no `1`: there are 1 items"),
        ("DispatchCommand.every.unit_id: u", "an empty list"),
        ("DispatchCommand.unit_id: u", "0, among [LedgerEntryAdded, "),
    ] {
        assert_says(&failure(&awarded(expect)), &format!("actual    {actual}"));
    }
    for (steps, told) in [
        ("{expect: {Alert: none}}", "Nothing has been sent"),
        ("{do: set up}, {query: resources, where: {id: h}, expect: []}", r#"actual    "g""#),
        ("{do: set up}, {query: inbox, where: {id: h}, expect: []}", "actual    an empty list"),
        ("{do: set up}, {query: lineage, expect: []}", "rejected as missing_field"),
        (
            "{do: set up, keep: {plan: ProposalCreated}}",
            "This needs one ProposalCreated, and found 0",
        ),
        ("{do: set up, expect: {InputHandled.exactly: {kind.contains: r}}}", "Nest its keys"),
        (
            "{do: set up}, {send: availability, wait: false, body: {from: 2026-03-15 00:00, \
             reason: 2026-03-15 01:00, resources: [{id: g, max_mw: 0}]}}",
            r#"the pool ignored ["reason"]"#,
        ),
        ("{do: set up, expect: {InputHandled.id.contains: ''}}", "Every text would pass this"),
    ] {
        assert_says(&failure(&format!("steps: [{steps}]")), told);
    }
}

#[test]
fn an_input_must_get_the_result_that_its_step_names() {
    let notice =
        "send: availability, body: {from: 2026-03-15 10:00, resources: [{id: g, max_mw: 0}]";
    for (steps, told) in [
        ("{send: award}", "expected  ACCEPTED\n        actual    rejected as missing_field: "),
        (
            "{send: award, rejected: id_conflict}",
            "expected  id_conflict\n        actual    rejected",
        ),
        ("{send: tick, rejected: id_conflict}", "actual    not rejected"),
        ("{send: tick, duplicate: true}", "expected  DUPLICATE\n        actual    ACCEPTED"),
        ("{send: tick, body: {id: $id}, each: [{id: t}, {id: t}]}", "actual    DUPLICATE"),
        ("{send: award, wait: false}", "award/step-3 was not accepted"),
        (
            &format!("{{{notice}, reason: x}}}}"),
            r#"s.yaml:3: "reason" is not a field of `availability`"#,
        ),
    ] {
        assert_says(&failure(&format!("steps: [{{do: set up}}, {steps}]")), told);
    }
}

#[test]
fn a_series_in_short_is_laid_on_by_wall_clock() {
    let hours = Vec::from_iter((0..24).map(|hour| format!("0.{hour:02}"))).join(", ");
    let mwh = format!("{{hourly: [{hours}], 00:15-00:45: 1}}");
    for (date, count, ninth) in
        [("2026-03-29", 92, ["0.03", "0.04"]), ("2026-10-25", 100, ["0.02", "0.02"])]
    {
        let site = Site::with(&format!(
            "steps: [{{do: set up, with: {{market: de-lu}}}}, {{do: award, with: {{date: {date}, mwh: {mwh}}}}}]"
        ));
        site.run(&["s.yaml"]).success();
        let award = parse(site.read("inputs.jsonl").lines().last().unwrap());
        let values = award["body"]["awarded_mwh"]["values"].as_array().unwrap();
        assert_eq!(values.len(), count);
        assert_eq!(
            values[..5],
            ["0.00".into(), Value::from(1), 1.into(), "0.00".into(), "0.01".into()]
        );
        assert_eq!([&values[8], &values[12]], ninth);
    }
}

#[test]
fn a_series_or_a_time_that_could_be_misread_fails() {
    let award = |mwh: &str| format!("{{do: award, with: {{date: 2026-03-29, mwh: {mwh}}}}}");
    for (step, told) in [
        (award("{all_day: 0, 10:05-11:00: 1}"), "10:05-11:00 cuts an interval in two"),
        (award("{all_day: 0, 22:00-06:00: 1}"), r#""22:00-06:00" is not a key of a series"#),
        (
            award("{all_day: 0, 10:00-12:00: 1, 11:00-13:00: 2}"),
            "11:00-13:00 overlaps another span",
        ),
        (award("{all_day: 0, 02:00-03:00: 1}"), "On 2026-03-29 the clocks skip 02:00-03:00"),
        (award("{hourly: [1, 2]}"), "`hourly` has 2 values"),
        ("{advance: 2026-10-25 02:30}".into(), "The clocks of Europe/Berlin skip or repeat"),
        ("{advance: 1h}".into(), "The clock has no time to count on from"),
        (
            "{advance: 2026-01-02 00:00}, {advance: 2026-01-01 00:00}".into(),
            "That is before the clock's time",
        ),
    ] {
        let scenario = format!("steps: [{{do: set up, with: {{market: de-lu}}}}, {step}]");
        assert_says(&failure(&scenario), &format!("s.yaml:3: {told}"));
    }
}
