//! A form that is checked by the console, and previewed, before anything is signed.

use askama::Template;

use crate::frame::Shown;
use crate::language::Language;
use crate::visit::PoolVisit;

#[derive(Template)]
#[template(path = "form.html")]
pub struct Form {
    pub lead: String,
    /// Links to its siblings: each with its label, and whether it is this one.
    pub tabs: Vec<(&'static str, String, bool)>,
    pub fields: Vec<Field>,
    /// Those that few need, under their heading.
    pub folded: Option<(&'static str, Vec<Field>)>,
    /// Each with its label, and the value of the field `action`. The first is the usual one.
    pub buttons: Vec<(&'static str, &'static str)>,
}

impl askama::filters::HtmlSafe for Form {}

#[derive(Template)]
#[template(path = "field.html")]
pub struct Field {
    pub name: &'static str,
    pub label: &'static str,
    /// Its unit, or what to put there.
    pub hint: String,
    pub control: Control,
    pub value: String,
    pub is_required: bool,
}

impl askama::filters::HtmlSafe for Field {}

pub enum Control {
    Text,
    /// It is shown, and cannot be changed.
    Fixed,
    Date,
    Time,
    File,
    /// It is ticked if its value is not empty.
    Tick,
    /// Each value, and its name.
    Choice(Vec<(String, String)>),
}

impl Form {
    pub fn new(t: Language, lead: impl Into<String>, fields: Vec<Field>) -> Self {
        let buttons = vec![(t.pick("Preview", "预览"), "")];
        Self { lead: lead.into(), tabs: Vec::new(), fields, folded: None, buttons }
    }

    pub fn show(&self, at: &PoolVisit, title: impl Into<String>) -> Shown {
        Ok(at.frame(title).for_a_form().around(self))
    }
}

impl Field {
    pub const fn new(name: &'static str, label: &'static str, control: Control) -> Self {
        Self { name, label, control, hint: String::new(), value: String::new(), is_required: false }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    pub fn value(self, value: impl Into<String>) -> Self {
        Self { value: value.into(), ..self }
    }

    pub fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    const fn input_type(&self) -> &'static str {
        match self.control {
            Control::Date => "date",
            Control::Time => "datetime-local",
            Control::File => "file",
            _ => "text",
        }
    }
}
