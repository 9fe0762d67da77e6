//! From files to scenarios: what each uses and shares, and its routines written out.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use vppflow_domain::refusal::quoted;

use crate::node::{self, Fault, Node, Shape};
use crate::step::{self, Step};
use crate::variables::{Bindings, Scope, check_name, file_named};
use crate::{Scenario, time};

const DEFAULT_POOL: &str = "drill";
const DEFAULT_DEADLINE: Duration = Duration::from_secs(300);
/// How far directories, used files and routines may each nest.
const NESTING: usize = 16;
/// The steps of one scenario, with its routines written out.
const STEPS_MOST: usize = 10_000;

/// A scenario's keys. It can share all but the first two with others.
const KEYS: [&str; 10] = [
    "scenario",
    "steps",
    "use",
    "pool",
    "start",
    "deadline",
    "expected_errors",
    "vars",
    "routines",
    "finally",
];

/// The scenarios in those files and directories, or the first fault of each that has any.
pub fn load(paths: &[PathBuf]) -> Result<Vec<Scenario>, Vec<Fault>> {
    let (mut scenarios, mut faults) = (Vec::new(), Vec::new());
    for path in paths {
        let mut read = Vec::new();
        read_all(path, 0, &mut read);
        if read.is_empty() {
            faults.push(Fault(format!(
                "{}: There is no scenario here. One starts with `scenario: NAME`, in a .yaml file.",
                path.display()
            )));
        }
        for scenario in read {
            match scenario {
                Ok(scenario) => scenarios.push(scenario),
                Err(fault) if faults.contains(&fault) => {}
                Err(fault) => faults.push(fault),
            }
        }
    }
    if faults.is_empty() { Ok(scenarios) } else { Err(faults) }
}

fn read_all(path: &Path, depth: usize, read: &mut Vec<Result<Scenario, Fault>>) {
    if path == Path::new("-") {
        return read.push(Err(Fault("A run copies its scenario, so name a file.".into())));
    }
    if !path.is_dir() {
        return read.extend(read_file(path).unwrap_or_else(|fault| vec![Err(fault)]));
    }
    let listed = path.read_dir().and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    let mut entries: Vec<PathBuf> = match listed {
        Ok(entries) if depth < NESTING => entries,
        Ok(_) => return read.push(Err(Fault(format!("{}: It is too deep.", path.display())))),
        Err(cause) => return read.push(Err(Fault(format!("{}: {cause}.", path.display())))),
    };
    entries.sort();
    for entry in entries {
        let name = entry.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        // A workspace holds copies of the scenarios that were run in it.
        let is_wanted = match entry.is_dir() {
            true => !entry.join(super::workspace::LOG).exists(),
            false => name.ends_with(".yaml") || name.ends_with(".yml"),
        };
        if is_wanted && !name.starts_with('.') {
            read_all(&entry, depth + 1, read);
        }
    }
}

fn read_file(path: &Path) -> Result<Vec<Result<Scenario, Fault>>, Fault> {
    let (head, documents) = split(path)?;
    let mut shared = Shared { sources: vec![path.into()], ..Shared::default() };
    head.iter().try_for_each(|head| shared.add(head, 0))?;
    let mut lines = BTreeMap::new();
    let read = |document: &Node| {
        let scenario = shared.clone().scenario(document)?;
        match lines.insert(scenario.name.clone(), scenario.place.line) {
            Some(line) => {
                Err(document.fault(format!("The scenario on line {line} has this name.")))
            }
            None => Ok(scenario),
        }
    };
    Ok(documents.iter().map(read).collect())
}

/// What a file's scenarios share, which comes first, and the scenarios.
fn split(path: &Path) -> Result<(Option<Node>, Vec<Node>), Fault> {
    let mut documents = node::read(path)?;
    documents.iter().try_for_each(|document| document.allow(&KEYS, "a scenario"))?;
    let is_head = |it: &Node| it.get("scenario").is_none() && it.get("steps").is_none();
    let head = documents.first().is_some_and(is_head).then(|| documents.remove(0));
    Ok((head, documents))
}

/// What is in force for a scenario. Whatever is added later replaces what has its name.
#[derive(Clone, Default)]
struct Shared {
    settings: BTreeMap<&'static str, Node>,
    vars: Bindings,
    routines: BTreeMap<String, Node>,
    finally: Vec<Node>,
    sources: Vec<PathBuf>,
    filled: Rc<Cell<usize>>,
}

impl Shared {
    fn add(&mut self, document: &Node, depth: usize) -> Result<(), Fault> {
        for name in document.get("use").map_or(&[][..], Node::items) {
            let path = file_named(name)?;
            if depth == NESTING {
                return Err(name.fault(format!("Files use files more than {NESTING} deep.")));
            }
            let same = |known: &PathBuf| known.canonicalize().ok() == path.canonicalize().ok();
            if !self.sources.iter().any(same) {
                self.sources.push(path.clone());
                let head = split(&path)?.0.ok_or_else(|| {
                    name.fault("That file shares nothing: it starts with a scenario.")
                })?;
                self.add(&head, depth + 1)?;
            }
        }
        for key in ["pool", "start", "deadline", "expected_errors"] {
            self.settings.extend(document.get(key).map(|value| (key, value.clone())));
        }
        self.vars.extend(document.get("vars").map(bindings).transpose()?.unwrap_or_default());
        for entry in document.get("routines").map_or(Ok(&[][..]), Node::entries)? {
            entry.value.allow(&["needs", "defaults", "steps"], "a routine")?;
            self.routines.insert(entry.key.clone(), entry.value.clone());
        }
        if document.get("finally").is_some() {
            self.finally.splice(..0, list_of_steps(document, "finally")?.iter().cloned());
        }
        Ok(())
    }

    fn scenario(mut self, document: &Node) -> Result<Scenario, Fault> {
        let name = document.get("scenario").ok_or_else(|| {
            document.fault("This has no `scenario: NAME`. What scenarios share goes first.")
        })?;
        self.add(document, 0)?;
        let unnamed = Node { place: name.place.clone(), shape: Shape::Bare(DEFAULT_POOL.into()) };
        self.vars.insert("pool".into(), self.settings.get("pool").unwrap_or(&unnamed).clone());
        let scope = Scope { given: self.vars, filled: self.filled, ..Scope::default() };
        let setting = |key| self.settings.get(key).map(|it| scope.fill(it, &Bindings::new()));
        let pool = setting("pool").unwrap_or(Ok(unnamed))?.parse()?;
        let start = setting("start").transpose()?;
        start.iter().try_for_each(|start| time::Time::read(start).map(drop))?;
        let deadline = setting("deadline").map_or(Ok(DEFAULT_DEADLINE), |it| time::length(&it?))?;
        let errors = setting("expected_errors").transpose()?;
        let errors = errors.iter().flat_map(Node::items).map(|error| match error.text()?.trim() {
            "" => Err(error.fault("This would excuse every error. Give a part of its text.")),
            text => Ok(text.to_owned()),
        });
        let expected_errors = errors.collect::<Result<_, _>>()?;

        let mut writer = Writer { scope, routines: &self.routines, steps: Vec::new() };
        writer.write_all(list_of_steps(document, "steps")?, &Bindings::new(), &[])?;
        let count = writer.steps.len();
        writer.write_all(&self.finally, &Bindings::new(), &[])?;
        document.get("vars").into_iter().try_for_each(|vars| writer.check_used(vars))?;
        Ok(Scenario {
            name: name.text()?.into(),
            place: name.place.clone(),
            pool,
            start,
            deadline,
            expected_errors,
            finally: writer.steps.split_off(count),
            steps: writer.steps,
            sources: self.sources,
        })
    }
}

fn bindings(node: &Node) -> Result<Bindings, Fault> {
    let entries = node.entries()?.iter();
    entries
        .map(|it| check_name(&it.key, &it.place).map(|()| (it.key.clone(), it.value.clone())))
        .collect()
}

fn list_of_steps<'a>(owner: &'a Node, key: &str) -> Result<&'a [Node], Fault> {
    match owner.get(key).map(|steps| &steps.shape) {
        Some(Shape::List(steps)) if !steps.is_empty() => Ok(steps),
        _ => Err(owner.fault(format!("`{key}` must be a list of steps, each after a dash."))),
    }
}

/// The mappings of an `each` or a `with`, or one turn with none.
fn turns(given: Option<&Node>) -> Result<Vec<Option<&Node>>, Fault> {
    match given {
        Some(list) if list.items().is_empty() => {
            Err(list.fault("The list is empty, so the step would never run."))
        }
        Some(list) => Ok(list.items().iter().map(Some).collect()),
        None => Ok(vec![None]),
    }
}

/// Writes a scenario's steps out in the order in which they run.
struct Writer<'a> {
    scope: Scope,
    routines: &'a BTreeMap<String, Node>,
    steps: Vec<Step>,
}

impl Writer<'_> {
    /// `callers` are the names of the steps that have led here.
    fn write_all(
        &mut self,
        steps: &[Node],
        locals: &Bindings,
        callers: &[String],
    ) -> Result<(), Fault> {
        for step in steps {
            let each = step.get("each").map(|each| self.scope.fill(each, locals)).transpose()?;
            let entries = step.entries()?.iter().filter(|entry| entry.key != "each");
            let step =
                Node { place: step.place.clone(), shape: Shape::Map(entries.cloned().collect()) };
            for turn in turns(each.as_ref())? {
                let mut locals = locals.clone();
                locals.extend(turn.map(bindings).transpose()?.unwrap_or_default());
                let earlier = self.scope.used.take();
                let step = self.scope.fill(&step, &locals)?;
                turn.into_iter().try_for_each(|turn| self.check_used(turn))?;
                self.scope.used.get_mut().extend(earlier);
                self.write(&step, &locals, callers, turn)?;
            }
        }
        Ok(())
    }

    fn write(
        &mut self,
        node: &Node,
        locals: &Bindings,
        callers: &[String],
        turn: Option<&Node>,
    ) -> Result<(), Fault> {
        let verb = step::verb(node)?;
        let callers = [callers, &[step::name(node, verb, turn)?]].concat();
        for arguments in turns(node.get("with"))? {
            if verb == "do" {
                let first = self.steps.len();
                self.call(node, arguments, &callers)?;
                node.get("at").into_iter().try_for_each(|at| self.steps[first].set_time(at))?;
            } else if self.steps.len() == STEPS_MOST {
                return Err(node.fault(format!("The scenario has more than {STEPS_MOST} steps.")));
            } else {
                self.steps.push(Step::read(node, verb, callers.join(" > "))?);
            }
            self.steps.last_mut().expect("a routine has a step").add_checks(node)?;
        }
        for entry in node.get("keep").map_or(Ok(&[][..]), Node::entries)? {
            check_name(&entry.key, &entry.place)?;
            if locals.contains_key(&entry.key) || self.scope.given.contains_key(&entry.key) {
                let message =
                    format!("${} is given already. Keep it under another name.", entry.key);
                return Err(entry.place.fault(message));
            }
            self.scope.kept.insert(entry.key.clone());
        }
        Ok(())
    }

    fn call(&mut self, step: &Node, given: Option<&Node>, callers: &[String]) -> Result<(), Fault> {
        let name = step.get("do").unwrap_or(step).text()?;
        let Some(routine) = self.routines.get(name) else {
            return Err(step.place.unknown(name, "a routine", self.routines.keys()));
        };
        if callers.len() > NESTING {
            return Err(step.fault(format!("The routine {} leads back to itself.", quoted(name))));
        }
        let needs = routine.get("needs").map_or(&[][..], Node::items);
        let needs = needs.iter().map(Node::text).collect::<Result<Vec<_>, _>>()?;
        let defaults = routine.get("defaults").map_or(Ok(&[][..]), Node::entries)?;
        let known: Vec<_> =
            needs.iter().copied().chain(defaults.iter().map(|it| &*it.key)).collect();
        given.into_iter().try_for_each(|it| it.allow(&known, &format!("the routine `{name}`")))?;
        let mut locals = given.map(bindings).transpose()?.unwrap_or_default();
        if let Some(missing) = needs.iter().find(|name| !locals.contains_key(**name)) {
            return Err(step.fault(format!("`{name}` needs `with: {{{missing}: …}}`.")));
        }
        for default in defaults {
            if !locals.contains_key(&default.key) {
                locals.insert(default.key.clone(), self.scope.fill(&default.value, &locals)?);
            }
        }
        self.write_all(list_of_steps(routine, "steps")?, &locals, callers)
    }

    /// A variable that nothing reads is most likely a misspelling of one that keeps its default.
    fn check_used(&self, variables: &Node) -> Result<(), Fault> {
        let used = self.scope.used.borrow();
        match variables.entries()?.iter().find(|entry| !used.contains(&entry.key)) {
            Some(entry) => Err(entry.place.unknown(&entry.key, "used by any step", used.iter())),
            None => Ok(()),
        }
    }
}
