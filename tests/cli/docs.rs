//! The manual and the examples say what the product does.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use vppflow_domain::event::Event;
use vppflow_domain::kind::Kind;
use vppflow_domain::limits::*;
use vppflow_pipeline::views::View;
use vppflow_test_support::{checkout, finish, vppflow};

use crate::pool::parse;

fn read(path: &str) -> String {
    fs::read_to_string(checkout().join(path)).unwrap()
}

/// The code that starts each row of a page's tables.
fn first_cells(text: &str) -> BTreeSet<String> {
    text.lines()
        .filter_map(|line| Some(line.strip_prefix("| `")?.split('`').next()?.to_owned()))
        .collect()
}

/// The known values of an enum, from a generated schema.
fn values(event: &str, definition: &str) -> BTreeSet<String> {
    let schema = &parse(&read(&format!("schemas/events/{event}.json")))["definitions"][definition];
    let known = schema["anyOf"].as_array().unwrap();
    let listed = known.iter().filter_map(|it| it["enum"].as_array()).flatten();
    let described = known.iter().filter_map(|it| it.get("const"));
    listed.chain(described).map(|value| value.as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_console_has_words_for_every_code() {
    let glossary = read("services/console/src/language/glossary.rs");
    let codes = [values("InputHandled", "Code"), values("Alert", "AlertCode")];
    let lacking = codes.iter().flatten().filter(|code| !glossary.contains(&format!("({code:?},")));
    assert_eq!(Vec::from_iter(lacking), [""; 0]);
}

#[test]
fn every_code_is_explained_and_no_other() {
    let page = read("docs/errors.md");
    let (rejections, alerts) = page.split_once("## Alerts").unwrap();
    assert_eq!(first_cells(rejections), values("InputHandled", "Code"));
    assert_eq!(first_cells(alerts), values("Alert", "AlertCode"));
}

#[test]
fn every_kind_event_view_and_limit_is_listed() {
    let page = read("docs/messages.md");
    let events = Event::catalogue().into_iter().map(|event| event.name.to_owned());
    for name in
        events.chain(Kind::ALL.map(|it| it.to_string())).chain(View::ALL.map(|it| it.to_string()))
    {
        assert!(page.contains(&format!("`{name}`")), "{name}");
    }
    for (what, limit) in [
        ("A body", BODY_BYTES >> 20),
        ("Nesting", DEPTH),
        ("comment or reason", TEXT_CHARS),
        ("Resources in a pool", RESOURCES_IN_A_POOL),
        ("Labels on a resource", LABELS_ON_A_RESOURCE),
        ("People in a pool", PEOPLE_IN_A_POOL),
        ("Contracts for a date", CONTRACTS_FOR_A_DATE),
        ("of a `prices`", SERIES_IN_A_LIST),
        ("Drivers for a date", DRIVERS_FOR_A_DATE),
        ("`max_segments`", SEGMENTS_IN_A_DIRECTION),
        ("window or streak", POLICY_DAYS),
        ("planned again", OPEN_DAYS),
        ("is the mean of", BASELINE_DAYS),
        ("baseline's calendar", CALENDAR_DATES),
        ("no adjustment", ENTRIES_IN_A_MONTH),
    ] {
        assert!(page.replace(',', "").contains(&format!("{what} | {limit} ")), "{what}");
    }
}

#[test]
fn every_command_is_listed_and_its_help_has_an_example() {
    let (page, help) = (read("docs/commands.md"), finish(vppflow().arg("--help"), "").success());
    let listing = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let commands = listing.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands: Vec<_> = commands.filter(|&name| !name.is_empty() && name != "help").collect();
    assert!(commands.contains(&"worker"));
    for command in commands {
        assert!(
            page.contains(&format!("`{command} ")) || page.contains(&format!("`{command}`")),
            "{command}"
        );
        assert!(
            finish(vppflow().args([command, "--help"]), "").success().contains("Example"),
            "{command}"
        );
    }
}

/// A page without its blocks of code.
fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.replace(|it: char| !it.is_alphanumeric() && it != '-' && it != '_', "")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_leads_to_every_page() {
    let docs = fs::read_dir(checkout().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<_> = docs.filter(|path| path.extension().is_some_and(|it| it == "md")).collect();
    let mut broken = Vec::new();
    for page in pages.iter().chain([&checkout().join("README.md")]) {
        let text = prose(page);
        let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !anchor.is_empty() && !anchors(&target).contains(&anchor.into())
            {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    let readme = read("README.md");
    for name in pages.iter().map(|page| page.file_name().unwrap().display()) {
        assert!(readme.contains(&format!("](docs/{name})")), "{name}");
    }
}

#[test]
fn the_other_examples_run() {
    let run = |arguments: &[&str]| {
        finish(vppflow().current_dir(checkout()).args(arguments), "").success()
    };
    let ledger = parse(run(&["run", "examples/first-day.jsonl"]).lines().last().unwrap());
    assert_eq!(ledger["items"][1]["amount"], "7540.00");
    // 9.025 MWh come back from the battery at 20, and the other 4.975 from the load at 450.
    assert!(
        run(&["plan", "examples/problem.json"]).contains("Cost: 2,419.25. Shortfall: 0.000 MWh.")
    );
}
