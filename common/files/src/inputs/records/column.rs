//! One column of a table of records: the unit of its heading, and the values of its cells.

use std::str::FromStr;

use jiff::tz::TimeZone;
use rust_decimal::Decimal;
use serde_json::{Value, json};
use vppflow_domain::Malformed;
use vppflow_domain::id::{Id, Token};

use super::fields::{CellKind, Field, NumberKind, Schema, split_time_unit};
use crate::cell::is_unknown;
use crate::cell::number::unit_beside;
use crate::cell::weekdays::weekdays;
use crate::cell::when::{Clock, Label, MINUTES_IN_A_DAY, When};
use crate::days::{instants, wall_time};
use crate::notation::{Notation, date_at};
use crate::sheet::Place;
use crate::table::Table;
use crate::unit::check_currency;
use crate::unit::{Unit, shifted};
use crate::wording::listed;
use crate::words::{Terms, Words};
use crate::{DateOrder, FileError, Options};

/// A ramp that does not divide evenly keeps this many places.
const RAMP_PLACES: u32 = 9;

pub struct Column {
    pub at: usize,
    pub field: &'static Field,
    unit: Unit,
    /// The unit of time that its heading ends with.
    seconds: Option<u32>,
    notation: Notation,
    /// `None` if it is in doubt, which is a fault of the whole column.
    pub date_order: Option<DateOrder>,
    /// That of times without an offset.
    pub zone: TimeZone,
}

impl Column {
    pub fn new(
        table: &Table<'_>,
        at: usize,
        field: &'static Field,
        mut unit: Unit,
        options: &Options,
    ) -> Self {
        let timed = split_time_unit(&table.headings[at]);
        if let (Some(NumberKind::Ramp), Some((power, _))) = (field.figure(), timed) {
            unit = Unit::named_in(power.trim_end_matches("per").trim_end_matches("pro"));
        }
        let percent = matches!(
            field.figure(),
            Some(NumberKind::Ratio | NumberKind::Level | NumberKind::Output)
        );
        let places = table.body.iter().map(|row| table.sheet.place(row, at));
        let notation = Notation::of(places, options.decimal, unit.in_percent(percent));
        let seconds = timed.map(|(_, seconds)| seconds);
        Self { at, field, unit, seconds, notation, date_order: None, zone: TimeZone::UTC }
    }

    pub fn check_unit(&self, heading: Place<'_>, options: &Options) -> Result<(), FileError> {
        let (Some(figure), unit) = (self.field.figure(), self.unit) else { return Ok(()) };
        let example = match figure {
            NumberKind::Level | NumberKind::Output if unit.percent && unit.measure.is_none() => {
                return Ok(());
            }
            NumberKind::Power | NumberKind::Absorption => "MW or kW",
            NumberKind::Output => "MW, kW or %",
            NumberKind::Ramp => "MW or kW for a second, a minute or an hour, as in MW/min",
            NumberKind::Energy => "MWh or kWh",
            NumberKind::Level => "MWh, kWh or %",
            NumberKind::Cost => "per MWh or per kWh, in a currency or its cents",
            NumberKind::Money => "a currency alone, or nothing",
            NumberKind::Duration | NumberKind::Count | NumberKind::Degrees | NumberKind::Ratio => {
                "no power or energy"
            }
        };
        let is_unclear = unit.is_compound
            || figure == NumberKind::Cost && unit.has_unknown_money
            || figure == NumberKind::Ramp && self.seconds.is_none();
        if is_unclear || unit.measure.map(|measure| measure.is_energy) != self.field.is_energy() {
            return Err(heading.fault(format_args!(
                "is read as {}, and must say {example}. Put that in the heading.",
                self.field.name
            )));
        }
        let market = options.market.as_ref().filter(|_| self.field.is_money());
        market.map_or(Ok(()), |market| {
            check_currency(unit.currency(Some(market)), market)
                .map_err(|it| FileError::at(heading, it))
        })
    }

    /// Whether that cell is a share of another figure of its resource.
    pub fn is_share(&self, place: Place<'_>) -> bool {
        matches!(self.field.figure(), Some(NumberKind::Level | NumberKind::Output))
            && (unit_beside(place.text()).percent || self.unit.measure.is_none())
    }

    pub fn value(&self, place: Place<'_>, schema: &Schema) -> Result<Option<Value>, FileError> {
        let (text, name) = (place.text(), self.field.name);
        let is_required = schema.required.contains(&name);
        let value = match self.field.holds {
            _ if text.is_empty() => None,
            CellKind::Id if is_required || !is_unknown(text) => Some(json!(parsed::<Id>(place)?)),
            CellKind::UnitId => Some(json!(parsed::<Token>(place)?)),
            CellKind::Text => Some(json!(text)),
            CellKind::Tags => {
                let tags = text.split([';', ',', '；', '，', '、']).map(str::trim);
                Some(tags.filter(|tag| !is_unknown(tag)).collect())
            }
            CellKind::Id => None,
            _ if is_unknown(text) => None,
            CellKind::Number(NumberKind::Duration) => self.minutes(place)?.map(|it| json!(it)),
            CellKind::Number(figure) => self.figure(figure, place)?.map(|it| json!(it)),
            CellKind::Choice(choices) => Some(json!(chosen(choices, text).ok_or_else(|| {
                let values = listed(choices.iter().map(|(value, _)| value));
                place.fault(format_args!("is no {name} of {}. Write one of {values}.", schema.noun))
            })?)),
            CellKind::Date | CellKind::Instant => return self.time(place),
            CellKind::TimeOfDay => {
                let cause = "is not a time of day such as 05:30. Correct it.";
                let minute =
                    time_of_day(text).ok_or_else(|| place.fault(cause))? % MINUTES_IN_A_DAY;
                Some(json!(format!("{:02}:{:02}", minute / 60, minute % 60)))
            }
            CellKind::Weekdays => Some(json!(weekdays(text).ok_or_else(|| {
                place.fault("names no days of the week. Write them as Mon-Fri, or Mon; Wed.")
            })?)),
        };
        if value.is_none() && is_required {
            return Err(place.fault(format_args!("leaves {name} unknown. Every row needs it.")));
        }
        Ok(value)
    }

    /// A date, or an instant. A spreadsheet leaves out the time at midnight.
    fn time(&self, place: Place<'_>) -> Result<Option<Value>, FileError> {
        let is_date = self.field.holds == CellKind::Date;
        let example =
            if is_date { "a date such as 2026-03-15" } else { "a time such as 2026-03-15 08:00" };
        let (date, clock) = match When::parse_or_count(place.text()) {
            Some(When { date: Some(date), label: None }) => (date, Clock::at(0)),
            Some(When { date: Some(date), label: Some(Label::Clock(clock)) }) => (date, clock),
            _ => return Err(place.fault(format_args!("is not {example}. Correct it."))),
        };
        let Some(order) = self.date_order else { return Ok(None) };
        let date = date_at(place, date, order)?;
        if is_date {
            return Ok(Some(json!(date)));
        }
        match instants(wall_time(date, clock.minute), clock.offset, &self.zone)[..] {
            [instant] => Ok(Some(json!(instant))),
            _ => Err(place
                .fault("is skipped or repeated as clocks change. Add its offset, as in +01:00.")),
        }
    }

    /// `2` under a heading in hours, `90 min`, or `1:30`, to the nearest minute.
    fn minutes(&self, place: Place<'_>) -> Result<Option<u32>, FileError> {
        if let Some(minutes) = time_of_day(place.text())
            && self.seconds.is_none_or(|it| it == 3600)
        {
            return Ok(Some(minutes.unsigned_abs()));
        }
        let own = split_time_unit(place.text());
        let number = own.map_or(place.text(), |(number, _)| number);
        let Some(value) = self.notation.read_part(place, number)? else { return Ok(None) };
        let seconds = own.map(|(_, seconds)| seconds).or(self.seconds).ok_or_else(|| {
            place.fault("may be hours or minutes. End its heading with (h) or (min).")
        })?;
        let minutes = (value * Decimal::from(seconds) / Decimal::from(60)).round();
        let cause = format_args!("is out of range: {} is from 0 to a week.", self.field.name);
        minutes.try_into().map(Some).map_err(|_| place.fault(cause))
    }

    fn figure(&self, figure: NumberKind, place: Place<'_>) -> Result<Option<Decimal>, FileError> {
        let number = place.text().trim_end_matches('°');
        let Some(value) = self.notation.read_part(place, number)? else { return Ok(None) };
        let is_ratio = figure == NumberKind::Ratio || self.is_share(place);
        // A spreadsheet stores 95% as 0.95, whatever the heading says.
        let in_percent = unit_beside(number).percent || self.unit.percent && value > Decimal::ONE;
        let exponent = match figure {
            _ if is_ratio => -2 * i8::from(in_percent),
            NumberKind::Cost => self.unit.price_exponent(),
            NumberKind::Money => self.unit.coin_exponent(),
            _ => self.unit.measure.map_or(0, |measure| measure.exponent),
        };
        let value = shifted(value, exponent);
        let range = match figure {
            // Without any unit, it is the heading that is at fault.
            NumberKind::Level | NumberKind::Output
                if is_ratio && !in_percent && !self.unit.percent =>
            {
                return Ok(None);
            }
            _ if is_ratio && (value < Decimal::ZERO || value > Decimal::ONE) => {
                "runs from 0 to 1, or from 0% to 100%"
            }
            NumberKind::Absorption if value > Decimal::ZERO => {
                "is the most that is absorbed, so it is zero or negative"
            }
            NumberKind::Absorption | NumberKind::Cost | NumberKind::Money | NumberKind::Degrees => {
                return Ok(Some(value));
            }
            _ if value < Decimal::ZERO => "cannot be negative",
            NumberKind::Ramp => {
                let each_minute =
                    value * Decimal::from(60) / Decimal::from(self.seconds.unwrap_or(60));
                return Ok(Some(each_minute.trunc_with_scale(RAMP_PLACES).normalize()));
            }
            _ => return Ok(Some(value)),
        };
        Err(place.fault(format_args!("is out of range: {} {range}.", self.field.name)))
    }
}

/// The minutes after midnight of a time that has no date and no offset.
pub fn time_of_day(text: &str) -> Option<i32> {
    match When::parse(text)? {
        When { date: None, label: Some(Label::Clock(Clock { minute, offset: None })) } => {
            Some(minute)
        }
        _ => None,
    }
}

pub fn chosen(choices: &[(&'static str, Terms)], text: &str) -> Option<&'static str> {
    let words = Words::of(text);
    choices.iter().find(|(_, spellings)| words.is(spellings)).map(|&(value, _)| value)
}

fn parsed<T: FromStr<Err = Malformed>>(place: Place<'_>) -> Result<T, FileError> {
    place.text().parse().map_err(|error| FileError::at(place, format_args!("{error}.")))
}
