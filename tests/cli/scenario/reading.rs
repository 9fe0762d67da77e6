//! Every fault that needs no run is refused with its line, and nothing starts.

use super::*;

#[track_caller]
fn refusal(site: &Site, paths: &[&str]) -> String {
    let finished = site.run(paths);
    assert_eq!((finished.code, &*finished.stdout), (Some(1), ""), "{}", finished.stderr);
    assert!(!site.path("vppflow-runs").exists());
    finished.stderr
}

#[test]
fn a_fault_in_a_step_names_its_line() {
    for (step, fault) in [
        (
            "{send: tick, expcet: {Alert: 1}}",
            r#""expcet" is not a key of a step with `send`. Did you mean `expect`?"#,
        ),
        (
            "{sned: tick, expect: {Alert: 1}}",
            r#""sned" is not a key of a step. Did you mean `send`?"#,
        ),
        ("{send: tick, query: inbox}", r#""query" is not a key of a step with `send`"#),
        ("{name: Nothing}", "The step does nothing"),
        ("{send: awrad}", r#""awrad" is not a kind of input. Did you mean `award`?"#),
        ("{query: legder}", r#""legder" is not a view. Did you mean `ledger`?"#),
        ("{kill: meter}", r#""meter" is not a worker. Did you mean `metering`?"#),
        ("{do: setup}", r#""setup" is not a routine. Did you mean `set up`?"#),
        ("{do: award, with: {dat: x}}", r#""dat" is not a key of the routine `award`"#),
        ("{do: award, with: []}", "The list is empty"),
        ("{expect: {DispatchComand: none}}", r#""DispatchComand" is not a type of event"#),
        ("{expect: {}}", "This expects nothing"),
        ("{expect: {Alert}}", r#""Alert" has no value"#),
        ("{send: tick, wait: false, expect: {Alert: none}}", "The step waits for nothing"),
        ("{send: tick, rejected: not_human}", r#""not_human" is not the code of a rejection"#),
        (
            "{send: tick, body: {id: $plan}, keep: {plan: Alert}}",
            r#""plan" is not a variable here"#,
        ),
        ("{send: tick, each: [{a: 1}]}", r#""a" is not used by any step"#),
        ("{send: tick, send: award}", r#""send" is on line 5 already"#),
        ("{send: tick, body: {id: 1,5}}", r#""5" has no value"#),
        ("{send: award, file: none.csv}", "There is no file none.csv"),
        ("{send: award, file: s.yaml, table: {shet: 1}}", r#""shet" is not a key of `table`"#),
        ("{advance: 10:05:00}", r#""10:05:00" is not a time such as"#),
        ("&anchor {send: tick}", "YAML's anchors and tags are not read"),
        ("{send: tick]", "This is not YAML"),
        ("{send: tick}\0\n  - kill: all", "This is not text"),
    ] {
        let site = Site::with(&format!("steps:\n  - do: set up\n  - {step}"));
        assert_says(&refusal(&site, &["s.yaml"]), &format!("s.yaml:5: {fault}"));
    }
}

#[test]
fn a_fault_in_what_a_scenario_rests_on_names_its_line() {
    for (keys, fault) in [
        (
            "finaly: [{send: tick}]",
            r#""finaly" is not a key of a scenario. Did you mean `finally`?"#,
        ),
        ("deadline: soon", r#""soon" is not a length of time"#),
        ("pool: a.b", r#""a.b" is not a name"#),
        ("expected_errors: ['']", "This would excuse every error"),
        ("vars: {unused: 1}", r#""unused" is not used by any step"#),
        ("vars: {a: $a}\nfinally: [{advance: $a}]", "$a is given in terms of itself"),
        (
            "routines: {award: {steps: [{do: award}]}}",
            r#"The routine "award" leads back to itself"#,
        ),
    ] {
        let site = Site::with(&format!("{keys}\nsteps: [{{do: award}}]"));
        assert_says(&refusal(&site, &["s.yaml"]), &format!("s.yaml:3: {fault}"));
    }
}

#[test]
fn a_missing_fixture_keeps_even_the_sound_scenarios_from_starting() {
    let site = Site::with("steps: [{do: set up}]");
    site.write(
        "t.yaml",
        "scenario: T\nsteps: [{send: pool}]\nfinally: [{send: award, file: a.csv}]",
    );
    assert_says(&refusal(&site, &[".", "--junit", "out/junit.xml"]), "t.yaml:3: There is no file");
    let junit = fs::read_to_string(site.path("out/junit.xml")).unwrap();
    assert_says(&junit, r#"<error message="./t.yaml:3: There is no file ./a.csv."/>"#);
}

#[test]
fn running_nothing_is_no_success() {
    let site = Site::new();
    assert_says(&refusal(&site, &["."]), "There is no scenario here");
    assert_says(&refusal(&site, &["none.yaml"]), "none.yaml: The file cannot be read");
    site.write("s.yaml", "scenario: S\nsteps: []");
    assert_says(&refusal(&site, &["."]), "`steps` must be a list of steps");
    site.write("s.yaml", "scenario: S\nsteps: [{send: pool}]");
    assert_says(&refusal(&site, &[".", "--only", "T"]), r#"no scenario has "T" in its name"#);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = "scenario: 电池\r\nuse: plant.yaml\r\nsteps:\r\n  - do: set up\r\n";
    let marked = format!("\u{feff}{text}");
    for bytes in
        [marked.clone().into_bytes(), marked.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        let site = Site::new();
        site.write("s.yaml", bytes);
        assert_says(&site.run(&["s.yaml"]).success(), "passed   电池 (s.yaml:1)");
    }
}

#[test]
fn the_manuals_example_passes_and_fails_as_it_says() {
    let checkout = vppflow_test_support::checkout();
    let page = fs::read_to_string(checkout.join("docs/scenarios.md")).unwrap();
    let block = |language: &str| page.split(language).nth(1).unwrap().split("```").next().unwrap();
    let (site, drills) = (Site::new(), checkout.join("examples/drills"));
    let example = block("```yaml\n").replace("plant/", &format!("{}/plant/", drills.display()));
    site.write("trip.yaml", &example);
    site.run(&["trip.yaml"]).success();
    site.write("trip.yaml", example.replace("20:00: 3", "20:00: 2"));
    assert_says(&site.run(&["trip.yaml"]).stdout, block("```text\n"));
}
