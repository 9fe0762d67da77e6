//! `$name` and `$name.path`. Those that a file gives are filled in as it is read, and those that
//! steps keep as it is run.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::Value;
use vppflow_domain::limits::BODY_BYTES;

use crate::matching::Spot;
use crate::node::{Entry, Fault, Node, Place, Shape};

/// What the run's clock gives.
pub const OF_THE_CLOCK: [&str; 3] = ["now", "today", "tomorrow"];
/// How many variables may each be given in terms of the next.
const CHAIN: usize = 16;
/// The memory of all that is filled in for one file, whether or not it is kept. Variables and
/// routines multiply, so a few lines could else take any time and memory.
const FILLED_BYTES: usize = 256 << 20;

pub type Bindings = BTreeMap<String, Node>;

/// The variables of one scenario, while it is read.
#[derive(Default)]
pub struct Scope {
    /// As they were written, so that one can rest on another that a scenario replaces.
    pub given: Bindings,
    /// The names that the steps so far keep.
    pub kept: BTreeSet<String>,
    pub used: RefCell<BTreeSet<String>>,
    /// How much of [`FILLED_BYTES`] the file's scenarios have taken.
    pub filled: Rc<Cell<usize>>,
}

impl Scope {
    /// Fills in what is known by now. `locals` are filled in already, and hide the others.
    pub fn fill(&self, node: &Node, locals: &Bindings) -> Result<Node, Fault> {
        self.fill_at(node, locals, 0)
    }

    fn fill_at(&self, node: &Node, locals: &Bindings, depth: usize) -> Result<Node, Fault> {
        let find = |reference: &str, place: &Place| {
            let mut path = reference.split('.');
            let name = path.next().unwrap_or_default();
            self.used.borrow_mut().insert(name.to_owned());
            let value = match (locals.get(name), self.given.get(name)) {
                (Some(value), _) => value.clone(),
                (None, Some(_)) if depth == CHAIN => {
                    return Err(place.fault(format!("${name} is given in terms of itself.")));
                }
                (None, Some(value)) => self.fill_at(value, &Bindings::new(), depth + 1)?,
                _ if self.kept.contains(name) || OF_THE_CLOCK.contains(&name) => {
                    return Ok(bare(format!("${{{reference}}}"), place));
                }
                _ => {
                    let known = locals.keys().chain(self.given.keys()).chain(&self.kept);
                    let known = known.map(String::as_str).chain(OF_THE_CLOCK);
                    return Err(place.unknown(name, "a variable here", known));
                }
            };
            self.count(&value, place)?;
            path.try_fold(value, |value, key| {
                part_of(&value, key)
                    .ok_or_else(|| place.fault(format!("${reference} leads to no `{key}`.")))
            })
        };
        self.count(node, &node.place)?;
        Filler { find: &find, dollar: "$$", bytes: 0 }.node(node)
    }

    fn count(&self, copied: &Node, place: &Place) -> Result<(), Fault> {
        self.filled.update(|filled| filled + memory_of(copied));
        if self.filled.get() > FILLED_BYTES {
            let most = FILLED_BYTES >> 20;
            return Err(place.fault(format!(
                "Written out, the file's steps and variables take more than {most} MiB. Split it."
            )));
        }
        Ok(())
    }
}

fn memory_of(node: &Node) -> usize {
    let of_entry = |entry: &Entry| entry.key.len() + memory_of(&entry.value);
    size_of::<Entry>()
        + match &node.shape {
            Shape::Bare(text) | Shape::Quoted(text) => text.len(),
            Shape::List(items) => items.iter().map(memory_of).sum(),
            Shape::Map(entries) => entries.iter().map(of_entry).sum(),
        }
}

fn part_of(value: &Node, key: &str) -> Option<Node> {
    match &value.shape {
        Shape::Map(_) => value.get(key).cloned(),
        Shape::List(items) => items.get(key.parse::<usize>().ok()?).cloned(),
        Shape::Bare(text) | Shape::Quoted(text) => match pieces(text)[..] {
            [Piece::Reference(kept)] => Some(bare(format!("${{{kept}.{key}}}"), &value.place)),
            _ => None,
        },
    }
}

fn bare(text: String, place: &Place) -> Node {
    Node { place: place.clone(), shape: Shape::Bare(text) }
}

/// Fills in the rest, with what a run has kept.
pub fn fill_kept(node: &Node, kept: &BTreeMap<String, Value>) -> Result<Node, Fault> {
    let find = |reference: &str, place: &Place| {
        let (name, path) = reference.split_once('.').unwrap_or((reference, ""));
        let Some(value) = kept.get(name) else {
            let why = match OF_THE_CLOCK.contains(&name) {
                true => "It needs a pool, and a clock that `start`, `at` or `advance` has set.",
                false => "The step that keeps it has not run.",
            };
            return Err(place.fault(format!("${name} has no value yet. {why}")));
        };
        let found = Spot::new(format!("${name}"), value.clone()).at(path);
        Ok(Node::of_json(&found.map_err(|absent| place.fault(absent))?.value, place))
    };
    Filler { find: &find, dollar: "$", bytes: 0 }.node(node)
}

pub fn check_name(name: &str, place: &Place) -> Result<(), Fault> {
    if name.is_empty() || name_length(name) < name.len() {
        return Err(place.fault("A variable's name is a letter, then letters, digits and '_'."));
    }
    if name == "pool" || OF_THE_CLOCK.contains(&name) {
        return Err(place.fault(format!("${name} is built in. Choose another name.")));
    }
    Ok(())
}

struct Filler<'a> {
    find: &'a dyn Fn(&str, &Place) -> Result<Node, Fault>,
    /// What `$$` becomes.
    dollar: &'static str,
    bytes: usize,
}

impl Filler<'_> {
    fn node(&mut self, node: &Node) -> Result<Node, Fault> {
        let shape = match &node.shape {
            Shape::Bare(text) => match pieces(text)[..] {
                [Piece::Reference(reference)] => return self.value(reference, &node.place),
                _ => Shape::Bare(self.text(text, &node.place)?),
            },
            Shape::Quoted(text) => Shape::Quoted(self.text(text, &node.place)?),
            Shape::List(items) => {
                Shape::List(items.iter().map(|item| self.node(item)).collect::<Result<_, _>>()?)
            }
            Shape::Map(entries) => {
                Shape::Map(entries.iter().map(|it| self.entry(it)).collect::<Result<_, _>>()?)
            }
        };
        Ok(Node { place: node.place.clone(), shape })
    }

    fn entry(&mut self, Entry { key, place, value }: &Entry) -> Result<Entry, Fault> {
        Ok(Entry { key: self.text(key, place)?, place: place.clone(), value: self.node(value)? })
    }

    fn text(&mut self, text: &str, place: &Place) -> Result<String, Fault> {
        let mut filled = String::new();
        for piece in pieces(text) {
            match piece {
                Piece::Text(text) => filled += text,
                Piece::Dollar => filled += self.dollar,
                Piece::Reference(reference) => {
                    let value = self.value(reference, place)?;
                    filled += value.text().map_err(|_| {
                        place.fault(format!(
                            "${reference} is a list or a mapping, and cannot be part of a text."
                        ))
                    })?;
                }
            }
        }
        Ok(filled)
    }

    fn value(&mut self, reference: &str, place: &Place) -> Result<Node, Fault> {
        let value = (self.find)(reference, place)?;
        self.bytes += value.to_string().len();
        if self.bytes > BODY_BYTES {
            let most = BODY_BYTES >> 20;
            return Err(place.fault(format!("The variables here come to more than {most} MiB.")));
        }
        Ok(value)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Piece<'a> {
    Text(&'a str),
    Dollar,
    Reference(&'a str),
}

fn pieces(mut rest: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = rest.split_once('$') {
        pieces.extend((!before.is_empty()).then_some(Piece::Text(before)));
        let braced = after.strip_prefix('{').and_then(|inside| inside.split_once('}'));
        let (piece, further) = match (braced, after.split_at(reference_length(after))) {
            (Some((reference, further)), _) => (Piece::Reference(reference), further),
            (None, ("", _)) => (Piece::Dollar, after.strip_prefix('$').unwrap_or(after)),
            (None, (reference, further)) => (Piece::Reference(reference), further),
        };
        pieces.push(piece);
        rest = further;
    }
    pieces.extend((!rest.is_empty()).then_some(Piece::Text(rest)));
    pieces
}

fn name_length(text: &str) -> usize {
    let is_in_a_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    match text.starts_with(|first: char| first.is_ascii_alphabetic()) {
        true => text.bytes().take_while(is_in_a_name).count(),
        false => 0,
    }
}

/// A key of a path may be a unit's name, which can have '-'.
fn reference_length(text: &str) -> usize {
    let is_in_a_key = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    let mut length = name_length(text);
    while let Some(after) = text[length..].strip_prefix('.').filter(|_| length > 0) {
        match after.bytes().take_while(is_in_a_key).count() {
            0 => break,
            key => length += 1 + key,
        }
    }
    length
}

/// The file that a value names, beside the file that the value is written in.
pub fn file_named(name: &Node) -> Result<PathBuf, Fault> {
    let name = fill_kept(name, &BTreeMap::new())?;
    let beside = Path::new(&*name.place.file).parent().unwrap_or(Path::new(""));
    let path = beside.join(name.text()?);
    let found = path.is_file().then_some(path.clone());
    found.ok_or_else(|| name.fault(format!("There is no file {}.", path.display())))
}

#[cfg(test)]
mod tests {
    use super::Piece::*;
    use super::*;

    #[test]
    fn a_reference_ends_where_its_path_does() {
        assert_eq!(pieces("$plan.units.u-1.0"), [Reference("plan.units.u-1.0")]);
        assert_eq!(pieces("a-$day-b"), [Text("a-"), Reference("day"), Text("-b")]);
        assert_eq!(pieces("by $who."), [Text("by "), Reference("who"), Text(".")]);
        assert_eq!(pieces("${day}T"), [Reference("day"), Text("T")]);
        assert_eq!(pieces("$5 $$x$"), [Dollar, Text("5 "), Dollar, Text("x"), Dollar]);
    }
}
