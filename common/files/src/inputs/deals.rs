//! What tells an award, a contract, a trade and an activation apart, in tables that are alike.

use rust_decimal::Decimal;
use vppflow_domain::calendar::MarketDay;
use vppflow_domain::kind::Kind;
use vppflow_domain::market::Market;
use vppflow_domain::product::Product;
use vppflow_domain::reserve::Direction;
use vppflow_domain::time::ClockTime;

use crate::cell::when::Label;
use crate::curves::{Curve, Role};
use crate::days::{DaySeries, instants, wall_time};
use crate::prices::choice::Stage;
use crate::prices::intraday;
use crate::wording::listed;
use crate::words::{Terms, Words};
use crate::{FileError, Options};

pub const AWARDED: Terms = "award|clear|zuschlag|中标|出清|成交";
pub const CONTRACTED: Terms = "contract|vertrag|合同|合约|中长期";

pub struct Deal {
    pub kind: Kind,
    /// Those of its energy and its price.
    pub fields: [&'static str; 2],
    /// The words of its headings.
    pub terms: Terms,
    /// Rows that differ in a column of one of these roles make bodies of their own, in which that
    /// column's value goes to the field named.
    pub roles: &'static [(Role, &'static str)],
}

pub const AWARD: Deal = Deal {
    kind: Kind::Award,
    fields: ["awarded_mwh", "clearing_price_per_mwh"],
    terms: AWARDED,
    roles: &[(Role::Digest, "bid_proposal_digest")],
};
pub const CONTRACT: Deal = Deal {
    kind: Kind::Contract,
    fields: ["contracted_mwh", "price_per_mwh"],
    terms: CONTRACTED,
    roles: &[
        (Role::Contract, "contract_id"),
        (Role::Replaces, "replaces"),
        (Role::Resource, "resource_id"),
    ],
};
pub const TRADE: Deal = Deal {
    kind: Kind::Trade,
    fields: ["traded_mwh", "price_per_mwh"],
    terms: "trade|gehandelt|成交",
    roles: &[(Role::Replaces, "replaces"), (Role::Resource, "resource_id")],
};
pub const ACTIVATION: Deal = Deal {
    kind: Kind::Activation,
    fields: ["activated_mwh", "price_per_mwh"],
    terms: "activat|called|abruf|abgerufen|调用",
    roles: &[(Role::Resource, "resource_id")],
};

/// Which of a day's intervals need no figure, and are then zero.
#[derive(Clone, Copy, PartialEq)]
pub enum Gaps {
    None,
    /// Those before an auction's first.
    Before(ClockTime),
    /// Those that have no row.
    Unlisted,
}

impl Deal {
    /// Those of the market that it can be for.
    fn products(&self, options: &Options) -> Vec<Product> {
        let all = options.market.iter().flat_map(|market| &market.products);
        match self.kind {
            Kind::Award => intraday::products(options),
            Kind::Activation => {
                all.filter(|it| it.1.reserve.is_some()).map(|it| it.0.clone()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The product that a column gives for a curve's rows.
    pub fn product_of_rows(&self, curve: &Curve<'_>, options: &Options) -> Option<Product> {
        let keys = curve.keys.iter().filter(|key| key.role.is_none()).map(|key| &key.value);
        let texts = Vec::from_iter(keys.chain(&curve.context.constants));
        let is_named = |it: &Product| texts.iter().any(|text| Words::alike(text, it.as_str()));
        self.products(options).into_iter().find(is_named)
    }

    /// That of the rows or of `--product`. `None` for the day-ahead auction, and for no auction.
    pub fn product(
        &self,
        curve: &Curve<'_>,
        options: &Options,
    ) -> Result<Option<Product>, FileError> {
        let (known, own) = (self.products(options), self.product_of_rows(curve, options));
        if let Some((own, given)) = own.as_ref().zip(options.product.as_ref())
            && own != given
        {
            let cause =
                format!("The rows are for {own}, and --product says {given}. Leave the flag out.");
            return Err(curve.fault(cause));
        }
        let is_mixed = |heading: &String| Words::of(heading).is("product|produkt");
        if self.kind == Kind::Activation && curve.context.unread.iter().any(is_mixed) {
            return Err(FileError::new(
                "The rows are for several products. Send a table for each.",
            ));
        }
        let product = own.or(options.product.clone());
        match product.filter(|it| !it.is_day_ahead()) {
            Some(product) if known.contains(&product) => Ok(Some(product)),
            None if self.kind != Kind::Activation => Ok(None),
            _ if known.is_empty() => Err(FileError::new(format!(
                "The market has no product for this {}. Describe it in `market.products`.",
                self.kind
            ))),
            _ => Err(FileError::new(format!(
                "Say which product the {} is for: give --product one of {}.",
                self.kind,
                listed(known)
            ))),
        }
    }

    /// Refuses a column that is headed with another product than it would be booked for.
    pub fn check_heading(
        &self,
        curve: &Curve<'_>,
        product: Option<&Product>,
        options: &Options,
    ) -> Result<(), FileError> {
        let is_insisted_on = options.product.as_ref().is_some_and(Product::is_day_ahead);
        match intraday::named_by(curve, &self.products(options)) {
            Some(named) if Some(named) != product && !is_insisted_on => {
                Err(curve.fault(format_args!(
                    "{:?} seems to be for {named}. Pass --product {named}, or correct the file.",
                    curve.name()
                )))
            }
            _ => Ok(()),
        }
    }

    /// The stage that its price may be headed with.
    pub fn stage(&self, product: Option<&Product>) -> Stage {
        if product.is_some() || self.kind == Kind::Trade { Stage::Other } else { Stage::DayAhead }
    }

    pub fn gaps(&self, product: Option<&Product>, market: Option<&Market>) -> Gaps {
        match product.and_then(|it| market?.products.get(it)).map(|rules| rules.delivery_from) {
            _ if matches!(self.kind, Kind::Trade | Kind::Activation) => Gaps::Unlisted,
            Some(from) if from != ClockTime::MIDNIGHT => Gaps::Before(from),
            _ => Gaps::None,
        }
    }
}

/// Grid operators list downward energy without a sign, and it would be booked as delivery.
pub fn check_sign(
    curve: &Curve<'_>,
    mut figures: impl Iterator<Item = Decimal>,
    product: &Product,
    options: &Options,
) -> Result<(), FileError> {
    let rules = options.market.as_ref().and_then(|market| market.products.get(product)?.reserve);
    let is_down = rules.is_some_and(|it| it.direction == Direction::Down);
    if is_down && options.positive.is_none() && figures.any(|it| it > Decimal::ZERO) {
        return Err(curve.fault(format_args!(
            "{:?} has positive figures, which would count as delivery, but {product} absorbs. \
             Make them negative, or pass --positive consumption.",
            curve.name()
        )));
    }
    Ok(())
}

impl Gaps {
    /// The day, with zero in those intervals.
    pub fn filled(
        self,
        curve: &Curve<'_>,
        day: &DaySeries,
        options: &Options,
    ) -> Result<DaySeries, FileError> {
        let (mut day, market) = (day.clone(), options.market.as_ref());
        let has_an_empty_cell =
            || curve.points().any(|it| it.date == day.date.civil() && !it.is_known());
        let count = match (self, market) {
            (Self::Before(from), Some(Market { time_zone, .. })) => {
                MarketDay::new(day.date, time_zone, day.interval_minutes)
                    .begun_before(time_zone.instant(day.date, from))
            }
            (Self::Unlisted, _) if day.values.contains(&None) && !has_an_empty_cell() => {
                // Two quarter-hours that lie an hour apart look like two hours.
                if let Some(usual) = market.map(|it| it.interval_minutes)
                    && usual < day.interval_minutes
                    && options.interval_minutes.is_none()
                {
                    return Err(curve.fault(format_args!(
                        "The rows of {} may be for {} minutes each, or for {usual}. Pass --interval.",
                        day.date, day.interval_minutes
                    )));
                }
                market.iter().try_for_each(|it| check_repeated_hour(curve, &day, it))?;
                day.values.len()
            }
            _ => 0,
        };
        day.values.iter_mut().take(count).for_each(|it| *it = it.or(Some(Decimal::ZERO)));
        Ok(day)
    }
}

/// Where only some intervals are listed, nothing but an offset or a second row tells the two hours
/// apart that repeat when clocks go back.
fn check_repeated_hour(
    curve: &Curve<'_>,
    day: &DaySeries,
    market: &Market,
) -> Result<(), FileError> {
    let date = day.date.civil();
    let repeated = curve.points().filter(|it| it.date == date).filter_map(|point| {
        let (Label::Clock(clock) | Label::Range(clock, _)) = point.label else { return None };
        let shown = instants(wall_time(date, clock.minute), clock.offset, market.time_zone.rules());
        (shown.len() > 1).then_some((clock.minute, point.place))
    });
    let repeated = Vec::from_iter(repeated);
    match repeated.iter().find(|one| repeated.iter().filter(|it| it.0 == one.0).count() == 1) {
        None => Ok(()),
        Some((_, place)) => Err(place.fault(format_args!(
            "is for a time that {date} has twice. Give its offset, as in 02:00+01:00, or a row for each."
        ))),
    }
}
