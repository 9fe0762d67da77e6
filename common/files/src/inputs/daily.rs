//! Deals and meter readings: a quantity and a price for every interval of a day.

use std::collections::{BTreeMap, BTreeSet};

use rust_decimal::Decimal;
use serde_json::{Value, json};

use vppflow_domain::calendar::MarketDay;
use vppflow_domain::id::Id;
use vppflow_domain::series::{Series, complete};
use vppflow_domain::time::Date;

use super::deals::{self, Deal, Gaps};
use super::{direction, in_parts, power, quantity};
use crate::curves::{self, Curve, Role};
use crate::days::{self, DaySeries, Days, Fitter};
use crate::error::Faults;
use crate::prices::choice::{self, Stage};
use crate::prices::{column, imbalance};
use crate::sheet::Sheet;
use crate::table::is_total;
use crate::unit::padded;
use crate::wording::{add_note, listed};
use crate::words::Terms;
use crate::{FileError, Options, Positive};

pub const METERED: Terms = "meter|measur|actual|gemessen|messwert|计量|实际|实测";

/// A quantity that does not divide evenly keeps this many places.
const MAX_PLACES: u32 = 9;

type WholeDays = BTreeMap<Date, Series<Decimal>>;

pub fn awards(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    Reader::new(options, notes).deals(sheets, &deals::AWARD)
}

pub fn trades(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    Reader::new(options, notes).deals(sheets, &deals::TRADE)
}

pub fn activations(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    Reader::new(options, notes).deals(sheets, &deals::ACTIVATION)
}

pub fn contracts(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    let bodies = Reader::new(options, notes).deals(sheets, &deals::CONTRACT)?;
    if bodies.iter().any(|body| body.get("contract_id").or(body.get("replaces")).is_none()) {
        notes.push(
            "Without a contract_id, these add to their days' contracts even if they correct one. \
             To correct one, name it in a column \"replaces\"."
                .into(),
        );
    }
    Ok(bodies)
}

pub fn metering(
    sheets: &[Sheet],
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Value>, FileError> {
    Reader::new(options, notes).metering(sheets)
}

struct Reader<'r> {
    options: &'r Options,
    notes: &'r mut Vec<String>,
    gaps: Gaps,
}

impl<'r> Reader<'r> {
    const fn new(options: &'r Options, notes: &'r mut Vec<String>) -> Self {
        Self { options, notes, gaps: Gaps::None }
    }

    fn deals(&mut self, sheets: &[Sheet], deal: &Deal) -> Result<Vec<Value>, FileError> {
        let Deal { fields: [energy_field, price_field], terms, roles, .. } = *deal;
        let options = self.options;
        let (mut bodies, mut faults) = (Vec::new(), Faults::default());
        let key = |curve: &Curve<'_>| {
            roles.iter().map(|&(role, _)| curve.key(role).map(str::to_owned)).collect::<Vec<_>>()
        };
        let all = self.curves(sheets)?;
        direction::check_one_side(&all)?;
        if let Some(total) = all.iter().find(|it| it.key(Role::Resource).is_some_and(is_total))
            && all.iter().any(|it| {
                key(it) != key(total) && it.key(Role::Contract) == total.key(Role::Contract)
            })
        {
            return Err(
                total.fault("The rows of the total would count beside their parts. Remove them.")
            );
        }
        for ((keys, _), group) in grouped(all, |it| (key(it), deal.product_of_rows(it, options))) {
            let product = deal.product(&group[0], options)?;
            let parts = quantity::choose(&group, terms, options)?;
            deal.check_heading(parts[0], product.as_ref(), options)?;
            let price = choice::of_a_trade(&group, deal.stage(product.as_ref()), terms, options)?;
            let Some(price) = price else {
                group
                    .iter()
                    .try_for_each(|it| deal.check_heading(it, product.as_ref(), options))?;
                let names = curves::names(&group);
                return Err(FileError::new(format!(
                    "No column holds the price. Add one, or give --column one of {names}."
                )));
            };
            deal.check_heading(price, product.as_ref(), options)?;
            self.gaps = deal.gaps(product.as_ref(), options.market.as_ref());
            let powers = faults.keep(self.powers(&parts));
            let Some(prices) = faults.keep(self.prices("Prices", price)) else { continue };
            let Some(powers) = powers else {
                prices
                    .iter()
                    .for_each(|(&date, day)| drop(faults.keep(self.whole(price, Some(day), date))));
                continue;
            };
            for (date, power) in powers {
                let minutes = Decimal::from(power.interval_minutes);
                let mut body = json!({
                    "market_date": date,
                    energy_field: printed(&power, |mw| mw * minutes / Decimal::from(60)),
                    price_field: faults.keep(self.whole(price, prices.get(&date), date)),
                });
                if let Some(product) = &product {
                    let figures = power.values.iter().copied();
                    faults.keep(deals::check_sign(parts[0], figures, product, options));
                    body["product"] = json!(product);
                }
                for (&(role, field), value) in roles.iter().zip(&keys) {
                    if let Some(value) =
                        value.as_ref().filter(|it| role != Role::Resource || !is_total(it))
                    {
                        body[field] = json!(value);
                    }
                }
                bodies.push((date, body));
            }
        }
        faults.check()?;
        bodies.sort_by_key(|&(date, _)| date);
        Ok(bodies.into_iter().map(|(_, body)| body).collect())
    }

    fn metering(&mut self, sheets: &[Sheet]) -> Result<Vec<Value>, FileError> {
        let all = self.curves(sheets)?;
        let prices = self.real_time_prices(&all)?;
        let (mut total, mut resources, mut faults) = (None, Vec::new(), Faults::default());
        for (id, group) in by_resource(all, self.options)? {
            let is_only_prices = group.iter().all(choice::is_price);
            if id.is_none() && is_only_prices && self.options.quantity_column.is_none() {
                continue;
            }
            let parts = quantity::choose(&group, METERED, self.options)?;
            let Some(powers) = faults.keep(self.powers(&parts)) else { continue };
            match id.map(|id| id.parse::<Id>()) {
                None => total = Some(powers),
                Some(Ok(id)) => resources.push((id, powers)),
                Some(Err(error)) => faults.add(group[0].fault(format_args!("{error}."))),
            }
        }
        faults.check()?;
        let dates = resources.iter().map(|(_, days)| days).chain(&total).flat_map(WholeDays::keys);
        let dates: BTreeSet<Date> = dates.copied().collect();
        if dates.is_empty() {
            return Err(FileError::new(
                "No column holds a power or an energy. Add the meter's readings.",
            ));
        }
        let mut bodies = Vec::new();
        for date in dates {
            let mut body = json!({"market_date": date});
            match total.as_ref().and_then(|days| days.get(&date)) {
                Some(total) => body["metered_mw"] = json!(printed(total, |mw| mw)),
                None => add_note(
                    self.notes,
                    "Without rows for the resource \"total\", the pool's total is the sum of its resources and sites.".into(),
                ),
            }
            match prices.get(&date) {
                Some(prices) => body["actual_price_per_mwh"] = json!(prices),
                None => add_note(
                    self.notes,
                    "A day without all its real-time prices is settled once they are sent.".into(),
                ),
            }
            let readings = resources.iter().filter_map(|(id, days)| {
                Some(json!({"id": id, "metered_mw": printed(days.get(&date)?, |mw| mw)}))
            });
            let readings: Vec<Value> = readings.collect();
            let parts = in_parts(&readings);
            for (number, part) in (1..).zip(&parts) {
                let mut body = body.clone();
                if !part.is_empty() {
                    body["resources"] = json!(part);
                }
                if number < parts.len() {
                    body["more_parts"] = json!(true);
                }
                bodies.push(body);
            }
        }
        Ok(bodies)
    }

    fn curves<'a>(&mut self, sheets: &'a [Sheet]) -> Result<Vec<Curve<'a>>, FileError> {
        let all = curves::joined(curves::find(sheets, self.options, self.notes)?, choice::stage);
        let unread: BTreeSet<_> = all.iter().flat_map(|curve| &curve.context.unread).collect();
        if !unread.is_empty() {
            self.notes.push(format!("Columns of text that are left out: {}.", listed(unread)));
        }
        Ok(all)
    }

    /// The days that have them all. Every resource's rows may repeat them.
    fn real_time_prices(&mut self, all: &[Curve<'_>]) -> Result<WholeDays, FileError> {
        let mut merged = curves::merged_over(all, Role::Resource);
        if let Ok(Some(sides)) = imbalance::choose(&merged, self.options) {
            let names = sides.map(Curve::name);
            merged.retain(|curve| !names.contains(&curve.name()));
            let note = "The long and the short price are left out. Send the file as `prices` too.";
            self.notes.push(note.into());
        }
        let Some(curve) = choice::of_a_trade(&merged, Stage::RealTime, METERED, self.options)?
        else {
            return Ok(WholeDays::new());
        };
        let days = self.prices("Real-time prices", curve)?;
        Ok(days
            .iter()
            .filter_map(|(&date, day)| Some((date, self.whole(curve, Some(day), date).ok()?)))
            .collect())
    }

    fn prices(
        &mut self,
        what: &str,
        curve: &Curve<'_>,
    ) -> Result<BTreeMap<Date, DaySeries>, FileError> {
        Ok(self.days(column::read(what, curve, self.options.market.as_ref(), self.options)?))
    }

    fn powers(&mut self, parts: &[&Curve<'_>]) -> Result<WholeDays, FileError> {
        let mut read = power::read(parts, Positive::Delivery, self.options)?;
        read.notes.extend(days::coverage("Quantities", &read.days));
        let days = self.days(read);
        let whole = |(&date, day): (&Date, &DaySeries)| {
            let has_a_gap = |curve: &&&Curve<'_>| {
                curve.points().any(|it| it.date == date.civil() && !it.is_known())
            };
            let at_fault = parts.iter().filter(|_| day.values.contains(&None)).find(has_a_gap);
            Ok((date, self.whole(at_fault.unwrap_or(&parts[0]), Some(day), date)?))
        };
        Faults::gather(days.iter().map(whole)).map(WholeDays::from_iter)
    }

    /// The days that have any value, as the file has them.
    fn days(&mut self, read: Days) -> BTreeMap<Date, DaySeries> {
        let is_news = |note: &String| self.gaps == Gaps::None || !days::is_about_gaps(note);
        let notes = Vec::from_iter(read.notes.into_iter().filter(is_news));
        notes.into_iter().for_each(|note| add_note(self.notes, note));
        if self.gaps == Gaps::Unlisted {
            add_note(self.notes, "An interval that has no row counts as zero.".into());
        }
        read.days.into_iter().filter(days::has_values).map(|day| (day.date, day)).collect()
    }

    /// That day with every value, at the market's interval if there is a market.
    fn whole(
        &mut self,
        curve: &Curve<'_>,
        day: Option<&DaySeries>,
        date: Date,
    ) -> Result<Series<Decimal>, FileError> {
        let day = day.map(|day| self.gaps.filled(curve, day, self.options)).transpose()?;
        let day = day.as_ref();
        let Some(day) = day.filter(|day| !day.values.contains(&None)) else {
            return Err(self.gap(curve, day, date));
        };
        let day = fitted(day, self.options, self.notes)?;
        let values = complete(&day.values).ok_or_else(|| self.gap(curve, Some(&day), date))?;
        Ok(Series { interval_minutes: day.interval_minutes, date, values })
    }

    /// Says where a day lacks values: in its cells, or after the last row before the gap.
    fn gap(&self, curve: &Curve<'_>, day: Option<&DaySeries>, date: Date) -> FileError {
        const REMEDY: &str = "Every interval needs a figure; write 0 where you mean zero.";
        let name = curve.name();
        let points = || curve.points().filter(|point| point.date == date.civil());
        let unknown = points().filter(|point| !point.is_known()).map(|point| {
            Err::<(), _>(
                point.place.fault(format_args!("leaves {name:?} unknown on {date}. {REMEDY}")),
            )
        });
        if let Err(cells) = Faults::gather(unknown) {
            return cells;
        }
        let interval = day.and_then(|day| day.values.iter().position(Option::is_none)).unwrap_or(0);
        let start = day.zip(self.options.market.as_ref()).map(|(day, market)| {
            let day = MarketDay::new(date, &market.time_zone, day.interval_minutes);
            format!(", which starts at {}", day.clock(interval))
        });
        let near = points().take(interval.max(1)).last().map_or(curve.place(), |it| it.place);
        let (number, start) = (interval + 1, start.unwrap_or_default());
        FileError::at(
            format_args!("near {near}"),
            format_args!("{name:?} lacks interval {number} of {date}{start}. {REMEDY}"),
        )
    }
}

/// `None` stands for the pool's total. `--resource` names the one resource, or picks it.
fn by_resource<'a>(
    mut all: Vec<Curve<'a>>,
    options: &Options,
) -> Result<BTreeMap<Option<String>, Vec<Curve<'a>>>, FileError> {
    if let Some(id) = &options.resource {
        keep_resource(&mut all, id)?;
        return Ok([(Some(id.to_string()), all)].into());
    }
    Ok(grouped(all, |it| it.key(Role::Resource).filter(|id| !is_total(id)).map(str::to_owned)))
}

/// Keeps that resource's curves, if the rows name any resource.
pub fn keep_resource(all: &mut Vec<Curve<'_>>, id: &Id) -> Result<(), FileError> {
    if all.iter().any(|curve| curve.key(Role::Resource).is_some()) {
        all.retain(|curve| curve.key(Role::Resource) == Some(id.as_str()));
    }
    match all.is_empty() {
        true => Err(FileError::new(format!("No row is of the resource {id}. Check --resource."))),
        false => Ok(()),
    }
}

/// The days that have every value, ready to send. A note names the others.
pub fn whole_days(
    id: &Id,
    read: Days,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Series<Decimal>>, FileError> {
    read.notes.into_iter().for_each(|note| add_note(notes, note));
    let (mut whole, mut partial) = (Vec::new(), Vec::new());
    for day in &read.days {
        let Series { interval_minutes, date, values } = fitted(day, options, notes)?;
        match complete(&values) {
            Some(values) => {
                whole.push(printed(&Series { interval_minutes, date, values }, |mw| mw))
            }
            None => partial.push(date),
        }
    }
    if !partial.is_empty() {
        let dates = days::spans(partial);
        add_note(notes, format!("Left out, since {id} lacks some of their readings: {dates}."));
    }
    Ok(whole)
}

/// The day at the market's interval if there is a market, with a note on what that took.
fn fitted(
    day: &DaySeries,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<DaySeries, FileError> {
    let Some(market) = &options.market else { return Ok(day.clone()) };
    let mut fitter = Fitter::new(market, |mean| padded(mean.round_dp(MAX_PLACES)));
    let day = fitter.fit(day)?;
    fitter.notes().into_iter().for_each(|note| add_note(notes, note));
    Ok(day)
}

pub fn grouped<'a, K: Ord>(
    all: Vec<Curve<'a>>,
    key: impl Fn(&Curve<'a>) -> K,
) -> BTreeMap<K, Vec<Curve<'a>>> {
    let mut groups = BTreeMap::<K, Vec<_>>::new();
    for curve in all {
        groups.entry(key(&curve)).or_default().push(curve);
    }
    groups
}

fn printed(day: &Series<Decimal>, convert: impl Fn(Decimal) -> Decimal) -> Series<Decimal> {
    let values = day.values.iter().map(|&value| padded(convert(value).round_dp(MAX_PLACES)));
    Series { values: values.collect(), ..*day }
}
