//! What a draft would do, and the button that sends it.

use askama::Template;
use axum::Json;
use serde_json::{Value, json};
use vppflow_domain::kind::Kind;

use crate::chart::Drawing;
use crate::error::PageError;
use crate::language::Language;
use crate::visit::PoolVisit;

const ROWS_SHOWN: usize = 30;

pub type Drafted = Result<Json<Value>, PageError>;

#[derive(Template)]
#[template(path = "preview.html")]
pub struct Preview<'a> {
    t: Language,
    at: &'a PoolVisit,
    kind: Kind,
    heading: String,
    pub warnings: Vec<String>,
    /// The file reader's, in English.
    pub notes: Vec<String>,
    pub tables: Vec<Table>,
    pub charts: Vec<Drawing>,
    /// The page that shows what came of it.
    then: String,
}

pub struct Table {
    caption: String,
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
    unlisted: usize,
}

impl Table {
    pub fn new(
        caption: impl Into<String>,
        headings: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        let (headings, mut all) =
            (headings.iter().map(ToString::to_string).collect(), rows.into_iter());
        let rows = all.by_ref().take(ROWS_SHOWN).collect();
        Self { caption: caption.into(), headings, rows, unlisted: all.count() }
    }
}

impl<'a> Preview<'a> {
    pub fn new(at: &'a PoolVisit, kind: Kind, heading: impl Into<String>, then: String) -> Self {
        let (warnings, notes, tables, charts) = Default::default();
        Self { t: at.t, at, kind, heading: heading.into(), warnings, notes, tables, charts, then }
    }

    /// The browser gives an id to each body that has none.
    pub fn of(self, bodies: Vec<Value>) -> Drafted {
        Ok(Json(json!({"html": self.render().map_err(PageError::fault)?, "bodies": bodies})))
    }
}
