//! Long lists, a page at a time.

use askama::Template;
use vppflow_views::Cursor;

use crate::language::Language;
use crate::visit::Caller;

/// The links from one page of a list to the first and the next.
#[derive(Template)]
#[template(path = "pager.html")]
pub struct Pager {
    t: Language,
    first: Option<String>,
    next: Option<String>,
}

impl askama::filters::HtmlSafe for Pager {}

impl Caller {
    /// The page of a list in hand that the address asks for.
    pub fn part_of<'a, T>(&self, all: &'a [T], rows: usize) -> (&'a [T], Pager) {
        let start = self.given("after").and_then(|it| it.parse().ok()).unwrap_or(0).min(all.len());
        let end = all.len().min(start + rows);
        (&all[start..end], self.pager(&(end < all.len()).then(|| Cursor(end.to_string()))))
    }

    pub fn pager(&self, next: &Option<Cursor>) -> Pager {
        Pager {
            t: self.t,
            first: self.given("after").map(|_| self.link_with("after", None)),
            next: next.as_ref().map(|Cursor(next)| self.link_with("after", Some(next))),
        }
    }
}
