//! One step: what it does, and what must follow.

use std::path::PathBuf;

use vppflow_domain::kind::{Kind, Role};
use vppflow_domain::refusal::{Code, quoted, shortened};
use vppflow_files::Options;
use vppflow_pipeline::views::View;

use crate::node::{Entry, Fault, Node, Place, Shape};
use crate::variables::file_named;
use crate::{events, time};
use vppflow_sim::link::Disk;

/// How much of a turn's variables its step's name repeats.
const TURN_CHARS: usize = 60;

/// Each thing that a step can do, and the keys that go with it.
const VERBS: [(&str, &[&str]); 8] = [
    (
        "send",
        &[
            "body",
            "file",
            "table",
            "raw",
            "at",
            "as",
            "wait",
            "duplicate",
            "rejected",
            "expect",
            "keep",
        ],
    ),
    ("advance", &["expect", "keep"]),
    ("query", &["body", "where", "rejected", "expect", "keep"]),
    ("do", &["with", "at", "rejected", "expect", "keep"]),
    ("kill", &[]),
    ("restart", &["disk"]),
    ("expect", &["keep"]),
    ("keep", &[]),
];

#[derive(Debug)]
pub struct Step {
    pub name: String,
    pub place: Place,
    pub action: Action,
    /// The code with which its input or query is to be refused.
    pub rejected: Option<Node>,
    pub expect: Vec<Node>,
    /// Each variable's name, and the path to its value.
    pub keep: Vec<Entry>,
}

#[derive(Debug)]
pub enum Action {
    Send(Box<Input>),
    Advance(Node),
    Query {
        view: View,
        body: Option<Node>,
        filter: Option<Node>,
    },
    /// Only looks, at every event so far.
    Look,
    Kill(Vec<Role>),
    Restart(Vec<Role>, Disk),
}

#[derive(Debug)]
pub struct Input {
    pub kind: Kind,
    pub body: Option<Node>,
    pub file: Option<(PathBuf, Options)>,
    pub raw: Option<Node>,
    pub at: Option<Node>,
    pub signer: Option<Node>,
    pub waits: bool,
    pub is_duplicate: bool,
}

/// What a step does. Refuses any key that does not go with that.
pub fn verb(step: &Node) -> Result<&'static str, Fault> {
    let of = |(verb, more): &(&'static str, &[&'static str])| {
        [&[*verb], *more, &["name", "each"]].concat()
    };
    let verbs = VERBS.map(|(verb, _)| verb);
    let Some(found) = VERBS.iter().find(|(verb, _)| step.get(verb).is_some()) else {
        let mut keys: Vec<_> = VERBS.iter().flat_map(of).collect();
        keys.sort_unstable();
        keys.dedup();
        step.allow(&keys, "a step")?;
        let verbs = verbs.join(", ");
        return Err(step.fault(format!("The step does nothing. Give it one of {verbs}.")));
    };
    // A misspelt verb leaves its step looking like one that only expects.
    if matches!(found.0, "expect" | "keep") {
        let mut stray = step.entries()?.iter();
        if let Some(it) = stray.find(|it| !VERBS.iter().flat_map(of).any(|key| key == it.key)) {
            return Err(it.place.unknown(&it.key, "a key of a step", verbs));
        }
    }
    step.allow(&of(found), &format!("a step with `{}`", found.0))?;
    Ok(found.0)
}

/// The name that a step was given, or else what it does.
pub fn name(step: &Node, verb: &str, turn: Option<&Node>) -> Result<String, Fault> {
    let name = match (step.get("name"), step.get(verb)) {
        (Some(name), _) => name.text()?.to_owned(),
        (None, Some(routine)) if verb == "do" => routine.text()?.to_owned(),
        (None, Some(object)) if !matches!(object.shape, Shape::Map(_)) => {
            format!("{verb} {object}")
        }
        _ => verb.to_owned(),
    };
    Ok(match turn.filter(|_| step.get("name").is_none()) {
        Some(turn) => format!("{name} {}", shortened(&turn.to_string(), TURN_CHARS)),
        None => name,
    })
}

impl Step {
    pub fn read(step: &Node, verb: &str, name: String) -> Result<Self, Fault> {
        let (object, given) = (step.get(verb).unwrap_or(step), |key| step.get(key).cloned());
        step.get("body").into_iter().try_for_each(check_is_mapping)?;
        let action = match verb {
            "send" => Action::Send(Box::new(Input::read(step, object)?)),
            "advance" => Action::Advance(time::checked(object)?),
            "query" => Action::Query {
                view: object.choice("a view", &View::ALL)?,
                body: given("body"),
                filter: given("where"),
            },
            "kill" => Action::Kill(workers(object)?),
            "restart" => {
                let disk = step.get("disk").map(|it| it.choice("a fate of a disk", &Disk::ALL));
                Action::Restart(workers(object)?, disk.unwrap_or(Ok(Disk::Kept))?)
            }
            _ => Action::Look,
        };
        let place = step.place.clone();
        Ok(Self { name, place, action, rejected: None, expect: Vec::new(), keep: Vec::new() })
    }

    /// Takes on the `at` of a `do` whose routine starts with it.
    pub fn set_time(&mut self, at: &Node) -> Result<(), Fault> {
        match &mut self.action {
            Action::Send(input) if input.at.is_none() => input.at = Some(time::checked(at)?),
            _ => return Err(at.fault("The routine must start with a `send` that has no `at`.")),
        }
        Ok(())
    }

    /// Takes on the checks of `step`: its own, or those of a `do` whose routine ends with it.
    pub fn add_checks(&mut self, step: &Node) -> Result<(), Fault> {
        let (sees_events, has_result) = match &self.action {
            Action::Send(input) => (input.waits, input.waits),
            Action::Advance(_) | Action::Look => (true, false),
            Action::Query { .. } => (false, true),
            Action::Kill(_) | Action::Restart(..) => (false, false),
        };
        let blind = |check: &Node| check.fault("The step waits for nothing that this could check.");
        if let Some(code) = step.get("rejected") {
            if !has_result {
                return Err(blind(code));
            }
            if code.parse::<Code>().is_err() {
                return Err(code.fault(format!(
                    "{} is not the code of a rejection. docs/errors.md lists them.",
                    quoted(code.text()?)
                )));
            }
            self.rejected = Some(code.clone());
        }
        let mut checks = ["expect", "keep"].into_iter().filter_map(|key| step.get(key));
        if let Some(check) = checks.next().filter(|_| !sees_events && !has_result) {
            return Err(blind(check));
        }
        if let Some(expect) = step.get("expect") {
            if matches!(&expect.shape, Shape::Map(entries) if entries.is_empty()) {
                return Err(expect.fault("This expects nothing. Say what, or leave it out."));
            }
            if sees_events {
                expect
                    .entries()?
                    .iter()
                    .try_for_each(|it| events::check_path(&it.key, &it.place))?;
            }
            self.expect.push(expect.clone());
        }
        for entry in step.get("keep").map_or(Ok(&[][..]), Node::entries)? {
            let path = entry.value.text()?;
            if sees_events {
                events::check_path(path, &entry.place)?;
            }
            self.keep.push(entry.clone());
        }
        Ok(())
    }
}

impl Input {
    fn read(step: &Node, kind: &Node) -> Result<Self, Fault> {
        let given = |key| step.get(key).cloned();
        for (one, other) in [
            ("raw", "body"),
            ("raw", "file"),
            ("raw", "as"),
            ("duplicate", "rejected"),
            ("duplicate", "wait"),
        ] {
            if let (Some(_), Some(other_value)) = (step.get(one), step.get(other)) {
                return Err(other_value.fault(format!("Give `{one}` or `{other}`, not both.")));
            }
        }
        let file = match (step.get("file"), step.get("table")) {
            (Some(name), table) => {
                Some((file_named(name)?, table.map_or_else(|| Ok(Options::default()), options)?))
            }
            (None, Some(table)) => return Err(table.fault("`table` goes with a `file`.")),
            (None, None) => None,
        };
        Ok(Self {
            kind: kind.choice("a kind of input", &Kind::ALL)?,
            body: given("body"),
            file,
            raw: given("raw"),
            at: step.get("at").map(time::checked).transpose()?,
            signer: given("as"),
            waits: flag(step, "wait")?.unwrap_or(true),
            is_duplicate: flag(step, "duplicate")?.unwrap_or(false),
        })
    }
}

/// A value that a run will keep may turn out to be one.
fn check_is_mapping(node: &Node) -> Result<(), Fault> {
    match &node.shape {
        Shape::Bare(text) if text.starts_with("${") => Ok(()),
        _ => node.entries().map(drop),
    }
}

fn flag(owner: &Node, key: &str) -> Result<Option<bool>, Fault> {
    owner.get(key).map(|it| it.choice("true or false", &[true, false])).transpose()
}

fn workers(names: &Node) -> Result<Vec<Role>, Fault> {
    match names.items() {
        [] => Err(names.fault("Name a worker by its role, or say `all`.")),
        [all] if all.text()? == "all" => Ok(Role::ALL.into()),
        names => names.iter().map(|name| name.choice("a worker", &Role::ALL)).collect(),
    }
}

/// The flags that `vppflow send` has for tables.
fn options(table: &Node) -> Result<Options, Fault> {
    macro_rules! options {
        ($($key:literal => $field:ident),+) => {{
            table.allow(&[$($key,)+ "cumulative", "event", "layout"], "`table`")?;
            Options { $($field: table.get($key).map(Node::parse).transpose()?,)+ ..Options::default() }
        }};
    }
    let valued = options! {
        "column" => column, "real_time_column" => real_time_column, "unit" => unit,
        "quantity_column" => quantity_column, "quantity_unit" => quantity_unit,
        "positive" => positive, "sheet" => sheet, "date" => date, "date_order" => date_order,
        "decimal" => decimal, "labels" => labels, "interval" => interval_minutes,
        "time_zone" => time_zone, "resource" => resource, "encoding" => encoding
    };
    let is_set = |key| Ok::<_, Fault>(flag(table, key)?.unwrap_or(false));
    let layout = |name: &Node| match name.text()? {
        text if text.contains('.') => Ok(file_named(name)?.display().to_string()),
        built_in => Ok::<_, Fault>(built_in.to_owned()),
    };
    let layout = table.get("layout").map(layout).transpose()?;
    Ok(Options { cumulative: is_set("cumulative")?, event: is_set("event")?, layout, ..valued })
}
