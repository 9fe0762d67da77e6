//! JSON and JSON Lines. Each list of records is a sheet, named by its path, and its records
//! inherit the plain fields of the objects around it.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Deserializer, Map, Value};

use super::{Budget, Cell, MAX_CELLS, MAX_COLUMNS, MAX_SHEETS, Origin, Row, Sheet, more_than};
use crate::FileError;
use crate::cell::when::When;

/// A parsed object takes some 700 bytes, however little it holds.
const MAX_OBJECTS: usize = 1_000_000;
/// A field's name, with those of the objects around it. Each field inside it has a copy.
const MAX_NAME_BYTES: usize = 1_000;

/// Shared, since every level of a nest inherits it.
type Field = Rc<(String, Cell)>;

fn field(name: impl Into<String>, cell: Cell) -> Field {
    Rc::new((name.into(), cell))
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
    // Parsed values take many times the room of their text, so they are counted first.
    Budget(MAX_CELLS).spend(text.bytes().filter(|byte| b",[{".contains(byte)).count(), 0)?;
    if text.matches('{').count() > MAX_OBJECTS {
        return Err(more_than(MAX_OBJECTS, "objects"));
    }
    let mut lists = Lists { by_path: BTreeMap::new(), budget };
    for value in Deserializer::from_str(text).into_iter::<Value>() {
        let not_json = |error| FileError::new(format!("The file is not valid JSON: {error}."));
        lists.add("", &[], &value.map_err(not_json)?)?;
    }
    Ok(lists.by_path.into_iter().map(|(path, list)| list.into_sheet(path)).collect())
}

struct Lists<'a> {
    by_path: BTreeMap<String, List>,
    budget: &'a mut Budget,
}

#[derive(Default)]
struct List {
    columns: BTreeMap<String, usize>,
    rows: Vec<Row>,
}

impl Lists<'_> {
    fn add(&mut self, path: &str, inherited: &[Field], value: &Value) -> Result<(), FileError> {
        match value {
            Value::Array(items) if is_flat(items) => {
                let cells = items
                    .iter()
                    .enumerate()
                    .map(|(at, item)| field(format!("#{at}"), cell_of(item)));
                self.push(path, inherited, cells)
            }
            Value::Array(items) => {
                items.iter().try_for_each(|item| self.add(path, inherited, item))
            }
            Value::Object(object) => self.add_object(path, inherited, object),
            plain => self.push(path, inherited, [field("value", cell_of(plain))]),
        }
    }

    fn add_object(
        &mut self,
        path: &str,
        inherited: &[Field],
        object: &Map<String, Value>,
    ) -> Result<(), FileError> {
        if !is_keyed_by_time(object) {
            let mut parts = Parts::under(inherited.to_vec());
            object.iter().try_for_each(|(name, value)| parts.sort(name.clone(), value))?;
            return self.add_parts(path, &parts);
        }
        for (time, value) in object {
            let time = field(format!("time {}", inherited.len()), Cell::written(time));
            let mut parts = Parts::under([inherited, &[time]].concat());
            if value.is_array() {
                parts.sort("value".into(), value)?;
                self.add_parts(path, &parts)?;
            } else {
                self.add(path, &parts.fields, value)?;
            }
        }
        Ok(())
    }

    fn add_parts(&mut self, path: &str, parts: &Parts<'_>) -> Result<(), FileError> {
        let length = parts.columns.iter().map(|(_, values)| values.len()).max().unwrap_or(0);
        for at in 0..length {
            let cells = parts
                .columns
                .iter()
                .map(|(name, values)| field(name, values.get(at).map(cell_of).unwrap_or_default()));
            let period = field("period", Cell::stored(at + 1));
            self.push(path, &parts.fields, cells.chain([period]))?;
        }
        for (name, list) in &parts.lists {
            self.add(format!("{path}.{name}").trim_start_matches('.'), &parts.fields, list)?;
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
        list.rows.push(Row { number: list.rows.len() + 1, cells });
        Ok(())
    }
}

/// An object's members, with those of the objects inside it under dotted names.
struct Parts<'a> {
    fields: Vec<Field>,
    columns: Vec<(String, &'a [Value])>,
    lists: Vec<(String, &'a Value)>,
}

impl<'a> Parts<'a> {
    fn under(inherited: Vec<Field>) -> Self {
        Self { fields: inherited, columns: Vec::new(), lists: Vec::new() }
    }

    fn sort(&mut self, name: String, value: &'a Value) -> Result<(), FileError> {
        if name.len() > MAX_NAME_BYTES {
            let cause = format!("A field's name has more than {MAX_NAME_BYTES} bytes. Shorten it.");
            return Err(FileError::new(cause));
        }
        match value {
            Value::Array(items) if is_flat(items) => {
                if items.iter().any(is_figure) {
                    self.columns.push((name, items));
                }
            }
            Value::Object(inner) if !is_keyed_by_time(inner) => {
                for (part, value) in inner {
                    self.sort(format!("{name}.{part}"), value)?;
                }
            }
            Value::Array(_) | Value::Object(_) if self.lists.len() == MAX_SHEETS => {
                return Err(more_than(MAX_SHEETS, "lists"));
            }
            Value::Array(_) | Value::Object(_) => self.lists.push((name, value)),
            plain => self.fields.push(field(name, cell_of(plain))),
        }
        if self.fields.len() + self.columns.len() > MAX_COLUMNS {
            return Err(more_than(MAX_COLUMNS, "columns"));
        }
        Ok(())
    }
}

impl List {
    fn into_sheet(self, path: String) -> Sheet {
        let mut names = vec![Cell::default(); self.columns.len()];
        for (name, column) in self.columns.iter().filter(|(name, _)| !name.starts_with('#')) {
            // The values of a series are named by the list that it is in.
            let list = path.rsplit('.').next().filter(|list| name == "values" && !list.is_empty());
            names[*column] = Cell::written(list.unwrap_or(name));
        }
        let rows = [Row { number: 0, cells: names }].into_iter().chain(self.rows);
        Sheet::new(path, Origin::Json, rows.collect())
    }
}

fn is_flat(items: &[Value]) -> bool {
    items.iter().all(|item| !item.is_array() && !item.is_object())
}

/// A list of remarks or tags is no column.
fn is_figure(item: &Value) -> bool {
    item.as_str().is_none_or(crate::cell::is_figure)
}

fn is_keyed_by_time(object: &Map<String, Value>) -> bool {
    let is_time = |key: &String| When::parse_or_count(key).is_some();
    !object.is_empty() && object.keys().all(is_time)
}

fn cell_of(value: &Value) -> Cell {
    match value {
        Value::Null => Cell::default(),
        Value::String(text) => Cell::written(text),
        Value::Number(number) => Cell::stored(number),
        other => Cell::written(&other.to_string()),
    }
}
