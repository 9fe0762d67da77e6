//! The commands and their flags, from the binary's own help.

use vppflow_test_support::{finish, vppflow};

use super::{section, table};

/// The groups of flags that many commands have. They are shown once.
const SHARED_GROUPS: [&str; 2] = ["Server:", "General:"];

fn help(command: &str) -> String {
    let mut program = vppflow();
    program.args(command.split_whitespace()).arg("--help");
    finish(program.env("COLUMNS", "1000"), "").success()
}

/// The commands below one, each with its help and followed by those below itself.
fn below(parent: &str, text: &str) -> Vec<(String, String)> {
    let listing = text.split("\n\n").find_map(|it| it.strip_prefix("Commands:\n"));
    let names = listing.unwrap_or_default().lines().filter_map(|it| it.split_whitespace().next());
    let with_its_own = |name| {
        let command = format!("{parent} {name}").trim().to_owned();
        let text = help(&command);
        let own = below(&command, &text);
        [(command, text)].into_iter().chain(own)
    };
    names.filter(|&name| name != "help").flat_map(with_its_own).collect()
}

fn block(paragraphs: &[&str]) -> String {
    let text = paragraphs.join("\n\n");
    format!("```text\n{}\n```", Vec::from_iter(text.lines().map(str::trim_end)).join("\n"))
}

pub fn commands() -> String {
    let (commands, send) = (below("", &help("")), help("send"));
    let is_shared = |it: &&str| SHARED_GROUPS.iter().any(|title| it.starts_with(title));
    let shared = Vec::from_iter(send.split("\n\n").filter(is_shared));
    assert_eq!(shared.len(), SHARED_GROUPS.len());
    let (mut rows, mut sections) = (Vec::new(), String::new());
    for (command, text) in &commands {
        assert!(text.contains("Example"), "The help of {command} needs an example.");
        let (summary, rest) = text.trim().split_once("\n\n").unwrap();
        let anchor = command.replace(' ', "-");
        rows.push(vec![format!("[`{command}`](#vppflow-{anchor})"), summary.into()]);
        let (common, own): (Vec<_>, Vec<_>) =
            rest.split("\n\n").partition(|it| shared.contains(it));
        let note = match common.contains(&shared[0]) {
            true => " It also takes the [server flags](#shared-flags).",
            false => "",
        };
        let text = format!("{summary}.{note}\n\n{}", block(&own));
        sections += &section(&format!("### `vppflow {command}`"), &text);
    }
    section("## Shared flags", &block(&shared))
        + &section("## Every command", &table(&["Command", "What it does"], rows))
        + &sections
}
