//! A resource, a connection or an envelope as a form. What the form does not show stays as it is.

use serde_json::{Map, Value, json};

use super::preview::Table;
use crate::error::PageError;
use crate::filled::{Filled, missing, number};
use crate::form::{Control, Field};
use crate::language::Language;

/// One of its values.
pub struct Entry {
    /// Its field, or `object/field`.
    pub path: &'static str,
    pub english: &'static str,
    pub chinese: &'static str,
    /// `¤` stands for the currency.
    pub unit: &'static str,
    pub shape: Shape,
    pub is_required: bool,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Number,
    Whole,
    /// One number, or one for each interval with spaces between them.
    Limit,
    /// Codes, which the glossary names.
    Choice(&'static [&'static str]),
}

pub const fn entry(
    path: &'static str,
    english: &'static str,
    chinese: &'static str,
    unit: &'static str,
    shape: Shape,
) -> Entry {
    Entry { path, english, chinese, unit, shape, is_required: false }
}

impl Entry {
    pub const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub const fn label(&self, t: Language) -> &'static str {
        t.pick(self.english, self.chinese)
    }

    fn of<'v>(&self, record: &'v Value) -> &'v Value {
        self.path.split('/').fold(record, |value, name| &value[name])
    }

    pub fn field(&self, t: Language, currency: &str, record: &Value) -> Field {
        let control = match self.shape {
            Shape::Choice(codes) => {
                Control::Choice(codes.iter().map(|&it| (it.into(), t.term(it))).collect())
            }
            _ if self.path == "id" && !record.is_null() => Control::Fixed,
            _ => Control::Text,
        };
        let field = Field::new(self.path, self.label(t), control).value(as_text(self.of(record)));
        Field { is_required: self.is_required, ..field.hint(self.unit.replace('¤', currency)) }
    }

    /// For a table, in which a limit for each interval would not fit.
    pub fn shown(&self, t: Language, record: &Value) -> String {
        match (self.of(record), self.shape) {
            (Value::Null, _) => "–".into(),
            (Value::Array(all), _) => {
                let mut numbers =
                    Vec::from_iter(all.iter().filter_map(|it| number(t, "", &as_text(it)).ok()));
                numbers.sort();
                let ends = numbers.first().zip(numbers.last());
                ends.map(|(least, most)| format!("{least} … {most} (×{})", all.len()))
                    .unwrap_or_default()
            }
            (value, Shape::Choice(_)) => t.term(as_text(value)),
            (value, _) => as_text(value),
        }
    }

    pub fn read(&self, t: Language, form: &Filled) -> Result<Option<Value>, PageError> {
        let label = self.label(t);
        let Some(text) = form.text(self.path) else {
            return if self.is_required { Err(missing(t, label)) } else { Ok(None) };
        };
        let figure = |text| Ok(json!(number(t, label, text)?.to_string()));
        Ok(Some(match self.shape {
            Shape::Text | Shape::Choice(_) => json!(text),
            Shape::Limit if text.contains(char::is_whitespace) => {
                text.split_whitespace().map(figure).collect::<Result<_, PageError>>()?
            }
            Shape::Whole if let Ok(whole) = text.parse::<u32>() => json!(whole),
            Shape::Number | Shape::Limit | Shape::Whole => figure(text)?,
        }))
    }
}

fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(all) => Vec::from_iter(all.iter().map(as_text)).join(" "),
        other => other.to_string(),
    }
}

/// The record, with the form's values in place of its own. An empty field removes its value.
pub fn amended<'e>(
    t: Language,
    entries: impl IntoIterator<Item = &'e Entry>,
    form: &Filled,
    record: &Value,
) -> Result<Value, PageError> {
    let mut all = record.as_object().cloned().unwrap_or_default();
    for entry in entries {
        let value = entry.read(t, form)?;
        match entry.path.split_once('/') {
            None => set(&mut all, entry.path, value),
            Some((object, name)) => {
                let mut inner =
                    all.get(object).and_then(Value::as_object).cloned().unwrap_or_default();
                set(&mut inner, name, value);
                set(&mut all, object, (!inner.is_empty()).then(|| inner.into()));
            }
        }
    }
    Ok(all.into())
}

fn set(object: &mut Map<String, Value>, name: &str, value: Option<Value>) {
    match value {
        Some(value) => object.insert(name.into(), value),
        None => object.remove(name),
    };
}

/// The rows of the values that differ.
pub fn differences<'e>(
    (t, currency): (Language, &str),
    entries: impl IntoIterator<Item = &'e Entry>,
    [before, after]: [&Value; 2],
) -> Vec<Vec<String>> {
    let changed = entries.into_iter().filter(|it| as_text(it.of(before)) != as_text(it.of(after)));
    let row = |it: &Entry| {
        let name = format!("{} {}", it.label(t), it.unit.replace('¤', currency));
        vec![name, it.shown(t, before), it.shown(t, after)]
    };
    changed.map(row).collect()
}

pub fn table_of_changes(t: Language, rows: Vec<Vec<String>>) -> Table {
    let caption =
        if rows.is_empty() { t.pick("Nothing would change.", "没有任何变更。") } else { "" };
    Table::new(caption, &["", t.pick("Now", "当前"), t.pick("Then", "变更后")], rows)
}
