//! A month's statements as tables: a workbook, or the lines alone as CSV.

use rust_decimal::Decimal;
use vppflow_domain::digest::Digest;
use vppflow_domain::statement::*;
use vppflow_domain::units::Money;

use super::{Field, Format, Page, as_csv, as_xlsx, text, unwritable};
use crate::FileError;

type Column = (&'static str, fn(&Share) -> Decimal);

const FIGURES: [Column; 10] = [
    ("delivered_mwh", |it| it.delivered_mwh.value()),
    ("absorbed_mwh", |it| it.absorbed_mwh.value()),
    ("imbalance_mwh", |it| it.imbalance_mwh.value()),
    ("energy_amount", |it| it.energy_amount.value()),
    ("imbalance_amount", |it| it.imbalance_amount.value()),
    ("adjustment_amount", |it| it.adjustment_amount.value()),
    ("pooled_amount", |it| it.pooled_amount.value()),
    ("income", |it| it.income.value()),
    ("aggregator_share", |it| it.aggregator_share.value()),
    ("payable", |it| it.payable.value()),
];

/// These follow the others, all together, in a statement that has a use for one of them.
const FURTHER_FIGURES: [Column; 5] = [
    ("reserve_amount", |it| it.reserve_amount.rounded().value()),
    ("trading_amount", |it| it.trading_amount.rounded().value()),
    ("cost", |it| it.cost.rounded().value()),
    ("fee", |it| it.fee.rounded().value()),
    ("floor_top_up", |it| it.floor_top_up.rounded().value()),
];

#[derive(Clone, Copy, Debug)]
pub struct MonthStatement<'a> {
    pub pool: &'a str,
    pub summary: &'a MonthSummary,
    pub owners: &'a [OwnerStatement],
    /// The one owner whose eyes it is for. It then leaves out the pool's figures.
    pub only_for: Option<&'a str>,
}

/// The file's bytes.
impl MonthStatement<'_> {
    /// A file's name, without its extension. A draft, or one owner's statement, never takes the place
    /// of the pool's.
    pub fn file_stem(&self) -> String {
        let mut name = format!("{}-{}", self.pool, self.summary.month);
        if let Some(owner) = self.only_for {
            let letters =
                String::from_iter(owner.chars().filter(|it| it.is_alphanumeric()).take(40));
            name = format!("{name}-{letters}-{:.6}", Digest::of_bytes(owner.as_bytes()));
        }
        if self.summary.status == MonthStatus::Open { name + "-draft" } else { name }
    }
}

pub fn statement(of: MonthStatement<'_>, format: Format) -> Result<Vec<u8>, FileError> {
    match format {
        Format::Csv => as_csv(&of.lines()),
        Format::Xlsx => as_xlsx(&[
            of.summary(),
            of.owners(),
            of.lines(),
            of.entries(),
            of.products(),
            of.terms(),
        ]),
    }
    .map_err(unwritable)
}

impl MonthStatement<'_> {
    fn summary(&self) -> Page {
        let summary = self.summary;
        let total = self.owners.iter().map(|owner| owner.total.clone()).sum::<Share>().rounded();
        let lines = self.owners.iter().flat_map(|owner| &owner.lines);
        let earlier = lines.filter(|line| line.for_month != summary.month);
        let earlier = earlier.map(|line| line.share.income).sum::<Money>().rounded();
        let own_terms = self.only_for.and(self.owners.first()).and_then(|it| it.terms);
        let share_pct =
            own_terms.map_or(summary.aggregator_share_pct, |it| it.aggregator_share_pct);
        let rows = [
            ("month", text(summary.month)),
            ("status", text(summary.status)),
            ("closed_by", or_blank(summary.closed_by.as_ref())),
            ("currency", text(&summary.currency)),
            ("income", Field::Number(total.income.value())),
            ("for_earlier_months", Field::Number(earlier.value())),
            ("aggregator_share_pct", Field::Number(share_pct.value())),
            ("aggregator_share", Field::Number(total.aggregator_share.value())),
            ("payable", Field::Number(total.payable.value())),
        ];
        let rows = [("pool", text(self.pool))].into_iter().chain(rows);
        let mut rows: Vec<_> = rows.map(|(name, value)| vec![text(name), value]).collect();
        for (product, amount) in summary.by_product.iter().filter(|_| self.only_for.is_none()) {
            rows.push(vec![
                text(format_args!("by_product.{product}")),
                Field::Number(amount.value()),
            ]);
        }
        Page { name: "summary", headings: vec!["item", "value"], rows }
    }

    fn figures(&self) -> Vec<Column> {
        let mut lines = self.owners.iter().flat_map(|owner| &owner.lines);
        let is_used =
            lines.any(|line| FURTHER_FIGURES.iter().any(|(_, of)| !of(&line.share).is_zero()));
        FIGURES.into_iter().chain(FURTHER_FIGURES.into_iter().filter(|_| is_used)).collect()
    }

    fn owners(&self) -> Page {
        let figures = self.figures();
        let row =
            |owner: &OwnerStatement| row([or_blank(owner.owner.as_ref())], &figures, &owner.total);
        let (headings, rows) = (headings(&["owner"], &figures), self.owners.iter().map(row));
        Page { name: "owners", headings, rows: rows.collect() }
    }

    /// Each line's `reserve_amount` and `trading_amount`, by product.
    fn products(&self) -> Page {
        let mut rows = Vec::new();
        for owner in self.owners {
            for line in &owner.lines {
                rows.extend(line.share.by_product.iter().map(|(product, amount)| {
                    let (owner, resource) = (owner.owner.as_ref(), line.resource_id.as_ref());
                    let amount = Field::Number(amount.value());
                    vec![
                        or_blank(owner),
                        or_blank(resource),
                        text(line.for_month),
                        text(product),
                        amount,
                    ]
                }));
            }
        }
        let headings = vec!["owner", "resource_id", "for_month", "product", "amount"];
        Page { name: "products", headings, rows }
    }

    fn terms(&self) -> Page {
        let amount = |it: Option<Money>| it.map_or(text(""), |it| Field::Number(it.value()));
        let row = |owner: &OwnerStatement| {
            let terms = owner.terms?;
            Some(vec![
                or_blank(owner.owner.as_ref()),
                Field::Number(terms.aggregator_share_pct.value()),
                text(terms.aggregator_share_of),
                amount(terms.fee_per_month),
                amount(terms.floor_per_month),
            ])
        };
        let headings = vec![
            "owner",
            "aggregator_share_pct",
            "aggregator_share_of",
            "fee_per_month",
            "floor_per_month",
        ];
        Page { name: "terms", headings, rows: self.owners.iter().filter_map(row).collect() }
    }

    fn lines(&self) -> Page {
        let figures = self.figures();
        let rows = self.owners.iter().flat_map(|owner| {
            owner.lines.iter().map(|line| {
                let names = [
                    text(owner.month),
                    text(owner.status),
                    or_blank(owner.owner.as_ref()),
                    or_blank(line.resource_id.as_ref()),
                    text(line.for_month),
                    text(&self.summary.currency),
                ];
                row(names, &figures, &line.share)
            })
        });
        let names = ["month", "status", "owner", "resource_id", "for_month", "currency"];
        Page { name: "lines", headings: headings(&names, &figures), rows: rows.collect() }
    }

    /// An owner sees only the adjustments that they bear.
    fn entries(&self) -> Page {
        let row = |StatedEntry { seq, entry, owner }: &StatedEntry| {
            let note = entry.adjustment.as_ref();
            let resource = note.and_then(|note| note.resource_id.as_ref());
            self.only_for.is_none_or(|reader| owner.as_deref() == Some(reader)).then(|| {
                vec![
                    Field::Number((*seq).into()),
                    text(entry.market_date),
                    note.map_or(text(entry.kind), |note| text(note.adjustment_type)),
                    Field::Number(entry.amount.unwrap_or_default().value()),
                    text(&entry.reference),
                    or_blank(resource),
                    or_blank(note.map(|note| &note.by)),
                    or_blank(note.map(|note| &note.reason)),
                    or_blank(Some(&entry.product).filter(|it| !it.is_day_ahead())),
                ]
            })
        };
        let headings = vec![
            "seq",
            "market_date",
            "kind",
            "amount",
            "reference",
            "resource_id",
            "by",
            "reason",
            "product",
        ];
        Page {
            name: "entries",
            headings,
            rows: self.summary.entries.iter().filter_map(row).collect(),
        }
    }
}

fn or_blank(value: Option<impl ToString>) -> Field {
    value.map_or(text(""), text)
}

fn headings(names: &[&'static str], figures: &[Column]) -> Vec<&'static str> {
    names.iter().copied().chain(figures.iter().map(|(name, _)| *name)).collect()
}

fn row(names: impl IntoIterator<Item = Field>, figures: &[Column], share: &Share) -> Vec<Field> {
    names.into_iter().chain(figures.iter().map(|(_, of)| Field::Number(of(share)))).collect()
}
