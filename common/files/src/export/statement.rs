//! A month's statements as tables: a workbook of four sheets, or the lines alone as CSV.

use vppflow_domain::digest::Digest;
use vppflow_domain::statement::*;
use vppflow_domain::units::Money;

use super::{Field, Format, Page, as_csv, as_xlsx, text, unwritable};
use crate::FileError;

const FIGURES: [&str; 10] = [
    "delivered_mwh",
    "absorbed_mwh",
    "imbalance_mwh",
    "energy_amount",
    "imbalance_amount",
    "adjustment_amount",
    "pooled_amount",
    "income",
    "aggregator_share",
    "payable",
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
        Format::Xlsx => as_xlsx(&[of.summary(), of.owners(), of.lines(), of.entries()]),
    }
    .map_err(unwritable)
}

impl MonthStatement<'_> {
    fn summary(&self) -> Page {
        let summary = self.summary;
        let total = self.owners.iter().map(|owner| owner.total).sum::<Share>().rounded();
        let lines = self.owners.iter().flat_map(|owner| &owner.lines);
        let earlier = lines.filter(|line| line.for_month != summary.month);
        let earlier = earlier.map(|line| line.share.income).sum::<Money>().rounded();
        let rows = [
            ("month", text(summary.month)),
            ("status", text(summary.status)),
            ("closed_by", or_blank(summary.closed_by.as_ref())),
            ("currency", text(&summary.currency)),
            ("income", Field::Number(total.income.value())),
            ("for_earlier_months", Field::Number(earlier.value())),
            ("aggregator_share_pct", Field::Number(summary.aggregator_share_pct.value())),
            ("aggregator_share", Field::Number(total.aggregator_share.value())),
            ("payable", Field::Number(total.payable.value())),
        ];
        let rows = [("pool", text(self.pool))].into_iter().chain(rows);
        let rows = rows.map(|(name, value)| vec![text(name), value]).collect();
        Page { name: "summary", headings: vec!["item", "value"], rows }
    }

    fn owners(&self) -> Page {
        let row = |owner: &OwnerStatement| row([or_blank(owner.owner.as_ref())], owner.total);
        let headings = [&["owner"][..], &FIGURES].concat();
        Page { name: "owners", headings, rows: self.owners.iter().map(row).collect() }
    }

    fn lines(&self) -> Page {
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
                row(names, line.share)
            })
        });
        let names = ["month", "status", "owner", "resource_id", "for_month", "currency"];
        Page { name: "lines", headings: [&names[..], &FIGURES].concat(), rows: rows.collect() }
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

fn row(names: impl IntoIterator<Item = Field>, share: Share) -> Vec<Field> {
    let figures = [
        share.delivered_mwh.value(),
        share.absorbed_mwh.value(),
        share.imbalance_mwh.value(),
        share.energy_amount.value(),
        share.imbalance_amount.value(),
        share.adjustment_amount.value(),
        share.pooled_amount.value(),
        share.income.value(),
        share.aggregator_share.value(),
        share.payable.value(),
    ];
    names.into_iter().chain(figures.map(Field::Number)).collect()
}
