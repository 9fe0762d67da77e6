//! The manual and the examples say what the product does.

mod reference;

use std::fs;
use std::path::Path;

use vppflow_test_support::{Server, checkout, finish, vppflow};

use crate::pool::parse;
use reference::{Schemas, values};

fn read(path: &str) -> String {
    fs::read_to_string(checkout().join(path)).unwrap()
}

#[test]
fn the_console_has_words_for_every_code() {
    let (schemas, glossary) =
        (Schemas::generated(), read("services/console/src/language/glossary.rs"));
    let codes = [("events/InputHandled", "Code"), ("events/Alert", "AlertCode")];
    let codes = codes.map(|(event, name)| values(&schemas.get(event)["definitions"][name]));
    let codes = Vec::from_iter(codes.into_iter().flatten().map(|(code, _)| code));
    assert!(codes.contains(&"too_deep".into()) && codes.contains(&"shortfall".into()));
    let lacking = codes.iter().filter(|code| !glossary.contains(&format!("({code:?},")));
    assert_eq!(Vec::from_iter(lacking), [""; 0]);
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
fn the_readmes_example_prints_what_it_shows() {
    let Some(server) = Server::start() else { return };
    let _worker = server.worker("w", &["--shards", "1"]);
    let run = |line: &str| {
        finish(server.vppflow().current_dir(checkout()).args(line.split(' ')), "").success()
    };
    for (kind, file) in
        [("pool", "pool.toml"), ("resources", "fleet.xlsx"), ("envelope", "envelope.toml")]
    {
        run(&format!("send my-pool {kind} examples/my-pool/{file}"));
    }
    let readme = read("README.md");
    let example = readme.split("```console\n").nth(1).unwrap().split("```").next().unwrap();
    let mut printed = String::new();
    for line in example.lines() {
        match line.strip_prefix("$ vppflow ") {
            Some(command) => printed = run(command),
            None => assert!(printed.contains(line), "{line}\n\n{printed}"),
        }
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
