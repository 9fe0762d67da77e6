//! JSON and JSON Lines. Each list of records is a sheet, named by its path, and its records
//! inherit the plain fields of the objects around it.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Deserializer;
use serde_json::value::RawValue;
use vppflow_domain::limits::DEPTH;

use super::{Budget, Cell, MAX_CELLS, MAX_COLUMNS, MAX_SHEETS, Origin, Rows, Sheet, more_than};
use crate::FileError;
use crate::cell::when::When;

const MAX_OBJECTS: usize = 1_000_000;
/// A field's name, with those of the objects around it. Each field inside it has a copy.
const MAX_NAME_BYTES: usize = 1_000;

/// Shared, since every level of a nest inherits it.
type Field = Rc<(String, Cell)>;

fn field(name: impl Into<String>, cell: Cell) -> Field {
    Rc::new((name.into(), cell))
}

/// One level of a value. What it holds stays text until its turn, since a whole parsed file would
/// take many times its room.
enum Level<'a> {
    List(Vec<&'a RawValue>),
    Object(BTreeMap<String, &'a RawValue>),
    Plain(Cell),
}

impl<'a> Level<'a> {
    fn of(value: &'a RawValue) -> Result<Self, FileError> {
        match value.get().as_bytes()[0] {
            b'[' => serde_json::from_str(value.get()).map(Self::List).map_err(not_json),
            b'{' => serde_json::from_str(value.get()).map(Self::Object).map_err(not_json),
            _ => Ok(Self::Plain(cell_of(value))),
        }
    }
}

fn not_json(error: serde_json::Error) -> FileError {
    FileError::new(format!("The file is not valid JSON: {error}."))
}

pub fn is_one(text: &str) -> bool {
    // JSON after a comment or a code fence is JSON still, and is refused as such.
    let lines = text.lines().skip_while(|line| line.starts_with("//") || line.starts_with("```"));
    let mut marks = lines.flat_map(str::chars).filter(|character| !character.is_whitespace());
    // A CSV file can start with a heading such as "[Date]".
    matches!(
        (marks.next(), marks.next()),
        (Some('{'), _) | (Some('['), None | Some('{' | '[' | ']'))
    )
}

pub fn read(text: &str, budget: &mut Budget) -> Result<Vec<Sheet>, FileError> {
    Budget(MAX_CELLS).spend(text.bytes().filter(|byte| b",[{".contains(byte)).count(), 0)?;
    if text.matches('{').count() > MAX_OBJECTS {
        return Err(more_than(MAX_OBJECTS, "objects"));
    }
    let mut lists = Lists { by_path: BTreeMap::new(), budget };
    for value in Deserializer::from_str(text).into_iter::<&RawValue>() {
        lists.add("", &[], value.map_err(not_json)?, DEPTH)?;
    }
    lists.by_path.into_iter().map(|(path, list)| list.into_sheet(path)).collect()
}

/// How many levels may lie below one that has `levels` left. Each reads the text below it again.
fn below(levels: usize) -> Result<usize, FileError> {
    let too_deep = || FileError::new(format!("The JSON has more than {DEPTH} levels. Flatten it."));
    levels.checked_sub(1).ok_or_else(too_deep)
}

struct Lists<'a> {
    by_path: BTreeMap<String, List>,
    budget: &'a mut Budget,
}

#[derive(Default)]
struct List {
    columns: BTreeMap<String, usize>,
    rows: Rows,
}

impl Lists<'_> {
    fn add(
        &mut self,
        path: &str,
        inherited: &[Field],
        value: &RawValue,
        levels: usize,
    ) -> Result<(), FileError> {
        match Level::of(value)? {
            Level::List(items) if is_flat(&items) => {
                let cell = |(at, item)| field(format!("#{at}"), cell_of(item));
                self.push(path, inherited, items.into_iter().enumerate().map(cell))
            }
            Level::List(items) => {
                items.iter().try_for_each(|item| self.add(path, inherited, item, below(levels)?))
            }
            Level::Object(object) => self.add_object(path, inherited, object, below(levels)?),
            Level::Plain(cell) => self.push(path, inherited, [field("value", cell)]),
        }
    }

    fn add_object(
        &mut self,
        path: &str,
        inherited: &[Field],
        object: BTreeMap<String, &RawValue>,
        levels: usize,
    ) -> Result<(), FileError> {
        if !is_keyed_by_time(&object) {
            let mut parts = Parts::under(inherited.to_vec());
            object.into_iter().try_for_each(|(name, value)| parts.sort(name, value, levels))?;
            return self.add_parts(path, &parts);
        }
        for (time, value) in object {
            let time = field(format!("time {}", inherited.len()), Cell::written(&time));
            let mut parts = Parts::under([inherited, &[time]].concat());
            if value.get().starts_with('[') {
                parts.sort("value".into(), value, levels)?;
                self.add_parts(path, &parts)?;
            } else {
                self.add(path, &parts.fields, value, levels)?;
            }
        }
        Ok(())
    }

    fn add_parts(&mut self, path: &str, parts: &Parts<'_>) -> Result<(), FileError> {
        let length = parts.columns.iter().map(|(_, values)| values.len()).max().unwrap_or(0);
        for at in 0..length {
            let cells = parts.columns.iter().map(|(name, values)| {
                field(name, values.get(at).copied().map(cell_of).unwrap_or_default())
            });
            let period = field("period", Cell::stored(at + 1));
            self.push(path, &parts.fields, cells.chain([period]))?;
        }
        for (name, list, levels) in &parts.lists {
            self.add(
                format!("{path}.{name}").trim_start_matches('.'),
                &parts.fields,
                list,
                *levels,
            )?;
        }
        if length == 0 && parts.lists.is_empty() {
            self.push(path, &parts.fields, [])?;
        }
        Ok(())
    }

    fn push(
        &mut self,
        path: &str,
        inherited: &[Field],
        own: impl IntoIterator<Item = Field>,
    ) -> Result<(), FileError> {
        if self.by_path.len() == MAX_SHEETS && !self.by_path.contains_key(path) {
            return Err(more_than(MAX_SHEETS, "lists"));
        }
        let list = self.by_path.entry(path.to_owned()).or_default();
        let mut cells = Vec::new();
        for field in inherited.iter().cloned().chain(own) {
            let (name, cell) = Rc::unwrap_or_clone(field);
            let next = list.columns.len();
            let column = *list.columns.entry(name).or_insert(next);
            self.budget.put(&mut cells, column, cell)?;
        }
        list.rows.push(list.rows.count() + 1, &cells)
    }
}

/// An object's members, with those of the objects inside it under dotted names.
struct Parts<'a> {
    fields: Vec<Field>,
    columns: Vec<(String, Vec<&'a RawValue>)>,
    /// Each with the levels that it may have.
    lists: Vec<(String, &'a RawValue, usize)>,
}

impl<'a> Parts<'a> {
    fn under(inherited: Vec<Field>) -> Self {
        Self { fields: inherited, columns: Vec::new(), lists: Vec::new() }
    }

    fn sort(&mut self, name: String, value: &'a RawValue, levels: usize) -> Result<(), FileError> {
        if name.len() > MAX_NAME_BYTES {
            let cause = format!("A field's name has more than {MAX_NAME_BYTES} bytes. Shorten it.");
            return Err(FileError::new(cause));
        }
        match Level::of(value)? {
            Level::Plain(cell) => self.fields.push(field(name, cell)),
            Level::List(items) if is_flat(&items) => {
                if items.iter().any(|item| is_figure(item)) {
                    self.columns.push((name, items));
                }
            }
            Level::Object(inner) if !is_keyed_by_time(&inner) => {
                for (part, value) in inner {
                    self.sort(format!("{name}.{part}"), value, below(levels)?)?;
                }
            }
            _ if self.lists.len() == MAX_SHEETS => return Err(more_than(MAX_SHEETS, "lists")),
            _ => self.lists.push((name, value, levels)),
        }
        if self.fields.len() + self.columns.len() > MAX_COLUMNS {
            return Err(more_than(MAX_COLUMNS, "columns"));
        }
        Ok(())
    }
}

impl List {
    fn into_sheet(mut self, path: String) -> Result<Sheet, FileError> {
        let mut names = vec![Cell::default(); self.columns.len()];
        for (name, column) in self.columns.iter().filter(|(name, _)| !name.starts_with('#')) {
            // The values of a series are named by the list that it is in.
            let list = path.rsplit('.').next().filter(|list| name == "values" && !list.is_empty());
            names[*column] = Cell::written(list.unwrap_or(name));
        }
        self.rows.push(0, &names)?;
        Ok(self.rows.into_sheet(path, Origin::Records))
    }
}

fn is_flat(items: &[&RawValue]) -> bool {
    items.iter().all(|item| !item.get().starts_with(['[', '{']))
}

/// A list of remarks or tags is no column.
fn is_figure(item: &RawValue) -> bool {
    !item.get().starts_with('"') || crate::cell::is_figure(&cell_of(item).text)
}

fn is_keyed_by_time(object: &BTreeMap<String, &RawValue>) -> bool {
    let is_time = |key: &String| When::parse_or_count(key).is_some();
    !object.is_empty() && object.keys().all(is_time)
}

fn cell_of(value: &RawValue) -> Cell {
    match value.get() {
        "null" => Cell::default(),
        number if number.starts_with(|c: char| c == '-' || c.is_ascii_digit()) => {
            Cell::stored(number)
        }
        other => Cell::written(serde_json::from_str::<String>(other).as_deref().unwrap_or(other)),
    }
}
