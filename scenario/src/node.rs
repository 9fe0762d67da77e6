//! YAML as a tree that knows the line of every value, and leaves each number as it was written.
//!
//! The parser is saphyr's. Its own tree would let a repeated key replace the first in silence.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use serde::Serialize;
use serde_json::Value;
use vppflow_domain::limits::DEPTH;
use vppflow_domain::refusal::quoted;

/// A known word that is this like an unknown one is suggested in its place.
const ALIKE: f64 = 0.6;
/// Comparing two words takes memory for each pair of their letters.
const COMPARED_BYTES: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Place {
    pub file: Arc<str>,
    pub line: usize,
}

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Fault(pub(crate) String);

#[derive(Clone, Debug)]
pub struct Node {
    pub place: Place,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// Without quotes, so it may be a number, a time, `true`, `false` or `null`.
    Bare(String),
    Quoted(String),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub place: Place,
    pub value: Node,
}

impl Place {
    pub(crate) fn fault(&self, message: impl Display) -> Fault {
        Fault(format!("{self}: {message}"))
    }

    /// Refuses a word that is not among those known, and names the one that was likely meant.
    pub(crate) fn unknown<T: Display>(
        &self,
        word: &str,
        what: &str,
        known: impl IntoIterator<Item = T>,
    ) -> Fault {
        let known: Vec<String> = known.into_iter().map(|it| it.to_string()).collect();
        let likeness = |it: &str| match word.len().max(it.len()) {
            ..=COMPARED_BYTES => strsim::normalized_damerau_levenshtein(word, it),
            _ => 0.0,
        };
        let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let remedy = match nearest {
            Some(nearest) if likeness(nearest) >= ALIKE => format!("Did you mean `{nearest}`?"),
            Some(_) => format!("Use one of {}.", known.join(", ")),
            None => "There is none.".into(),
        };
        self.fault(format!("{} is not {what}. {remedy}", quoted(word)))
    }
}

impl Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

impl Node {
    /// A value that a run has seen. Its texts are taken letter for letter.
    pub fn of_json(value: &Value, place: &Place) -> Self {
        let entry = |(key, value): (&String, _)| Entry {
            key: key.clone(),
            place: place.clone(),
            value: Self::of_json(value, place),
        };
        let shape = match value {
            Value::String(text) => Shape::Quoted(text.clone()),
            Value::Array(items) => {
                Shape::List(items.iter().map(|item| Self::of_json(item, place)).collect())
            }
            Value::Object(fields) => Shape::Map(fields.iter().map(entry).collect()),
            other => Shape::Bare(other.to_string()),
        };
        Self { place: place.clone(), shape }
    }

    pub fn fault(&self, message: impl Display) -> Fault {
        self.place.fault(message)
    }

    pub fn text(&self) -> Result<&str, Fault> {
        match &self.shape {
            Shape::Bare(text) | Shape::Quoted(text) => Ok(text),
            _ => Err(self.fault("This is a list or a mapping. Give one value.")),
        }
    }

    pub fn parse<T: FromStr<Err: Display>>(&self) -> Result<T, Fault> {
        self.text()?.parse().map_err(|cause| self.fault(cause))
    }

    /// The one of `known` that it spells.
    pub fn choice<T: Display + Copy>(&self, what: &str, known: &[T]) -> Result<T, Fault> {
        let word = self.text()?;
        let found = known.iter().find(|it| it.to_string() == word);
        found.copied().ok_or_else(|| self.place.unknown(word, what, known))
    }

    /// A list's items. Any other value stands for a list of itself.
    pub fn items(&self) -> &[Self] {
        match &self.shape {
            Shape::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entries(&self) -> Result<&[Entry], Fault> {
        match &self.shape {
            Shape::Map(entries) => Ok(entries),
            _ => Err(self.fault("This must be a mapping, such as {key: value}.")),
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        let Shape::Map(entries) = &self.shape else { return None };
        entries.iter().find(|entry| entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// Refuses anything but a mapping with some of those keys.
    pub fn allow(&self, keys: &[&str], of: &str) -> Result<(), Fault> {
        match self.entries()?.iter().find(|entry| !keys.contains(&entry.key.as_str())) {
            Some(entry) => Err(entry.place.unknown(&entry.key, &format!("a key of {of}"), keys)),
            None => Ok(()),
        }
    }
}

/// As it could be written on one line.
impl Display for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shape {
            Shape::Bare(text) => formatter.write_str(text),
            Shape::Quoted(text) => write!(formatter, "{}", Value::from(text.as_str())),
            Shape::List(items) => {
                let items: Vec<_> = items.iter().map(Self::to_string).collect();
                write!(formatter, "[{}]", items.join(", "))
            }
            Shape::Map(entries) => {
                let entry = |entry: &Entry| format!("{}: {}", entry.key, entry.value);
                let entries: Vec<_> = entries.iter().map(entry).collect();
                write!(formatter, "{{{}}}", entries.join(", "))
            }
        }
    }
}

/// The documents of a file that hold anything.
pub fn read(path: &Path) -> Result<Vec<Node>, Fault> {
    let text = vppflow_files::read_text(path).map_err(|error| Fault(error.to_string()))?;
    let file: Arc<str> = path.display().to_string().into();
    // The parser would take a NUL for the end of the file, and drop the steps after it.
    if let Some((before, _)) = text.split_once('\0') {
        let place = Place { file, line: before.split('\n').count() };
        return Err(place.fault("This is not text. Save the file again as UTF-8."));
    }
    let mut reader = Reader { parser: Parser::new_from_str(&text), file };
    let mut documents = Vec::new();
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => return Ok(documents),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, _) if is_empty(&event) => {}
            first => documents.push(reader.node(first, 0)?),
        }
    }
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    file: Arc<str>,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Place), Fault> {
        let place = |line| Place { file: self.file.clone(), line };
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, place(span.start.line()))),
            Some(Err(error)) => {
                Err(place(error.marker().line())
                    .fault(format!("This is not YAML: {}.", error.info())))
            }
            None => Ok((Event::StreamEnd, place(0))),
        }
    }

    fn node(&mut self, (first, place): (Event<'a>, Place), depth: usize) -> Result<Node, Fault> {
        let shape = match first {
            _ if depth > DEPTH => {
                return Err(place.fault(format!("This is nested more than {DEPTH} levels deep.")));
            }
            _ if is_empty(&first) => return Err(place.fault("A value is missing here.")),
            Event::Scalar(text, ScalarStyle::Plain, 0, None) => Shape::Bare(text.into()),
            Event::Scalar(text, _, 0, None) => Shape::Quoted(text.into()),
            Event::SequenceStart(0, None) => Shape::List(self.items(depth + 1)?),
            Event::MappingStart(0, None) => Shape::Map(self.entries(depth + 1)?),
            _ => {
                return Err(place.fault(
                    "YAML's anchors and tags are not read. Use `vars`, or put the text in quotes.",
                ));
            }
        };
        Ok(Node { place, shape })
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Node>, Fault> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, _) => return Ok(items),
                first => items.push(self.node(first, depth)?),
            }
        }
    }

    fn entries(&mut self, depth: usize) -> Result<Vec<Entry>, Fault> {
        let (mut entries, mut lines) = (Vec::new(), BTreeMap::new());
        loop {
            let key = match self.next()? {
                (Event::MappingEnd, _) => return Ok(entries),
                first => self.node(first, depth)?,
            };
            let (name, first) = (key.text()?, self.next()?);
            if is_empty(&first.0) {
                return Err(key.fault(format!(
                    "{} has no value. Put a colon, a space and a value after it, and quotes \
                     around a text that has a comma.",
                    quoted(name)
                )));
            }
            if let Some(line) = lines.insert(name.to_owned(), key.place.line) {
                let name = quoted(name);
                return Err(key.fault(format!("{name} is on line {line} already. Give it once.")));
            }
            let value = self.node(first, depth)?;
            entries.push(Entry { key: name.into(), place: key.place, value });
        }
    }
}

fn is_empty(event: &Event<'_>) -> bool {
    matches!(event, Event::Scalar(text, ScalarStyle::Plain, 0, None) if text.is_empty())
}
