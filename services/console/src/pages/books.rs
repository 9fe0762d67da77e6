//! The ledger, and each month's statements.

use askama::Template;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use vppflow_domain::event::LedgerEntry;
use vppflow_domain::kind::Kind;
use vppflow_domain::statement::{MonthStatus, MonthSummary, OwnerStatement, StatementLine};
use vppflow_domain::time::Month;
use vppflow_domain::units::Money;
use vppflow_views::Dated;

use super::{ROWS, tone};
use crate::error::PageError;
use crate::figure::Figure;
use crate::frame::Shown;
use crate::language::{Language, say};
use crate::pager::Pager;
use crate::visit::PoolVisit;

/// The view starts from the oldest, so one page holds ten years.
const MONTHS_ON_A_PAGE: usize = 120;

#[derive(Template)]
#[template(path = "ledger.html")]
struct Ledger<'a> {
    t: Language,
    at: &'a PoolVisit,
    entries: Vec<Dated<LedgerEntry>>,
    pager: Pager,
}

pub async fn ledger(at: PoolVisit) -> Shown {
    let page = at.page("ledger", ROWS, json!({"reversed": true})).await?;
    let (t, pager) = (at.t, at.pager(&page.next));
    at.show(t.pick("Ledger", "台账"), &Ledger { t, at: &at, entries: page.items, pager })
}

#[derive(Template)]
#[template(path = "months.html")]
struct Months<'a> {
    t: Language,
    at: &'a PoolVisit,
    months: Vec<MonthSummary>,
    pager: Pager,
}

pub async fn months(at: PoolVisit) -> Shown {
    let mut page = at.page("months", MONTHS_ON_A_PAGE, json!({})).await?;
    page.items.reverse();
    let (t, pager) = (at.t, at.pager(&page.next));
    at.show(t.pick("Statements", "结算单"), &Months { t, at: &at, months: page.items, pager })
}

#[derive(Template)]
#[template(path = "month.html")]
struct Owners<'a> {
    t: Language,
    at: &'a PoolVisit,
    month: MonthSummary,
    owners: Vec<OwnerStatement>,
    pager: Pager,
}

pub async fn month(at: PoolVisit) -> Shown {
    let (t, month) = (at.t, at.segment::<Month>("month")?);
    let only = json!({"month": month});
    let (summary, page) =
        tokio::try_join!(at.one("months", only.clone()), at.page("statements", ROWS, only))?;
    let pager = at.pager(&page.next);
    let owners = Owners { t, at: &at, month: summary, owners: page.items, pager };
    at.show(say!(t, "Statements for {month}", "{month} 结算单"), &owners)
}

impl Owners<'_> {
    fn closing(&self) -> String {
        json!({"month": self.month.month, "by": self.at.person.id}).to_string()
    }

    fn link(&self, statement: &OwnerStatement) -> String {
        let encoded = |name| format!("?name={}", utf8_percent_encode(name, NON_ALPHANUMERIC));
        let query = statement.owner.as_deref().map(encoded).unwrap_or_default();
        format!("{}/statements/{}/owner{query}", self.at.home(), statement.month)
    }
}

#[derive(Template)]
#[template(path = "statement.html")]
struct Statement<'a> {
    t: Language,
    at: &'a PoolVisit,
    statement: &'a OwnerStatement,
    lines: &'a [StatementLine],
    pager: Pager,
}

impl Statement<'_> {
    /// What the aggregator keeps, without its fee and the floor.
    fn share_alone(&self) -> Money {
        let total = &self.statement.total;
        total.aggregator_share - total.fee + total.floor_top_up
    }
}

/// With no name it is the statement of the resources that have no owner, which comes first.
pub async fn owner(at: PoolVisit) -> Shown {
    let (t, month, name) = (at.t, at.segment::<Month>("month")?, at.given("name"));
    let request = json!({"month": month, "owner": name, "limit": 1});
    let statement: OwnerStatement = at.one("statements", request).await?;
    if statement.owner.as_deref() != name {
        return Err(PageError::NotFound);
    }
    let (lines, pager) = at.part_of(&statement.lines, ROWS);
    let page = Statement { t, at: &at, statement: &statement, lines, pager };
    at.show(owner_name(&t, &statement), &page)
}

fn owner_name<'a>(t: &Language, statement: &'a OwnerStatement) -> &'a str {
    statement.owner.as_deref().unwrap_or(t.pick("No owner", "未登记业主"))
}
