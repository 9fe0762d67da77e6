//! What makes a resource possible.

use std::ops::RangeInclusive;

use super::{Labels, PowerLimit, Resource};
use crate::calendar::MINUTES_IN_AN_ORDINARY_DAY;
use crate::limits::{
    LABELS_ON_A_RESOURCE, PRODUCTS_IN_A_MARKET, check_count, check_range, check_text,
};
use crate::refusal::{Code, Refusal};
use crate::units::{Figure, Money, Mw, Price, Ratio};

/// No run, rest or call is limited to more than a week.
const LONGEST_MINUTES: u32 = 7 * 24 * 60;

impl Resource {
    /// Refuses figures that no resource can have. `path` is its place in the message.
    pub fn check(&self, interval_minutes: u16, path: &str) -> Result<(), Refusal> {
        self.max_mw.check_as_max(interval_minutes, path)?;
        self.min_mw.check_as_min(interval_minutes, path)?;
        let any_price = -Price::LARGEST..=Price::LARGEST;
        check_range(self.cost_per_mwh, any_price, format_args!("{path}.cost_per_mwh"))?;
        if let Some(score) = self.reliability_score {
            check_range(score, Ratio::ZERO..=Ratio::ONE, format_args!("{path}.reliability_score"))?;
        }
        check_text(self.name.as_deref(), format_args!("{path}.name"))?;
        check_text(self.owner.as_deref(), format_args!("{path}.owner"))?;
        if self.owner.as_ref().is_some_and(|owner| owner.trim().is_empty()) {
            // Its statement could not be told from that of the resources without an owner.
            return Err(Refusal::at(Code::InvalidValue, format!("{path}.owner"), "is blank")
                .remedy("Name the owner, or leave the field out."));
        }
        let labels: Vec<&String> = match &self.labels {
            Some(Labels::Named(labels)) => labels.values().collect(),
            Some(Labels::Tags(labels)) => labels.iter().collect(),
            None => Vec::new(),
        };
        check_count(labels.len(), LABELS_ON_A_RESOURCE, format_args!("{path}.labels"))?;
        for label in labels {
            check_text(Some(label), format_args!("{path}.labels"))?;
        }
        let charge_cost = self.charge_cost_per_mwh.unwrap_or_default();
        let not_negative = Price::ZERO..=Price::LARGEST;
        check_range(charge_cost, not_negative, format_args!("{path}.charge_cost_per_mwh"))?;
        self.check_runs(interval_minutes.into(), path)?;
        self.check_place(path)?;
        check_count(self.reserves.len(), PRODUCTS_IN_A_MARKET, format_args!("{path}.reserves"))?;
        for (product, &mw) in &self.reserves {
            check_range(mw, Mw::ZERO..=Mw::LARGEST, format_args!("{path}.reserves.{product}"))?;
        }
        self.energy.as_ref().map_or(Ok(()), |energy| energy.check(path))
    }

    fn check_runs(&self, interval: u32, path: &str) -> Result<(), Refusal> {
        let field = |name: &str| format!("{path}.{name}");
        let least = self.min_run_mw.unwrap_or_default();
        check_range(least, Mw::ZERO..=self.max_mw.furthest(), field("min_run_mw"))?;
        let start_cost = self.start_cost.unwrap_or_default();
        check_range(start_cost, Money::ZERO..=Money::LARGEST, field("start_cost"))?;
        let (run, rest) = (self.min_run_minutes.unwrap_or(0), self.min_rest_minutes.unwrap_or(0));
        check_range(run, 0..=LONGEST_MINUTES, field("min_run_minutes"))?;
        check_range(rest, 0..=LONGEST_MINUTES, field("min_rest_minutes"))?;
        if let Some(call) = self.max_call_minutes {
            check_range(call, 1..=LONGEST_MINUTES, field("max_call_minutes"))?;
            let shortest = run.max(1).next_multiple_of(interval);
            if call < shortest {
                let cause = format!(
                    "is {call}, and {} cannot run for less than {shortest} minutes",
                    self.id
                );
                return Err(Refusal::at(Code::InvalidValue, field("max_call_minutes"), cause).remedy(
                    "A run lasts whole intervals, and `min_run_minutes` at least. Check both figures.",
                ));
            }
        }
        let Some(ramp) = self.ramp_mw_per_minute else { return Ok(()) };
        check_range(ramp, Mw::ZERO..=Mw::LARGEST, field("ramp_mw_per_minute"))?;
        let (step, first) = (ramp * Ratio::whole(interval.into()), least.max(Mw::thousandths(1)));
        if step.truncated() < first {
            let cause = format!(
                "comes to {step} MW in an interval, so {} can never start at {first} MW",
                self.id
            );
            return Err(Refusal::at(Code::InvalidValue, field("ramp_mw_per_minute"), cause)
                .remedy(
                    "Give a ramp that reaches `min_run_mw` in one interval, or leave it out.",
                ));
        }
        Ok(())
    }

    fn check_place(&self, path: &str) -> Result<(), Refusal> {
        let halves = [("latitude", self.latitude, 90), ("longitude", self.longitude, 180)];
        for (name, degrees, most) in halves {
            let (path, most) = (format!("{path}.{name}"), Figure::whole(most));
            match degrees {
                Some(degrees) => check_range(degrees, -most..=most, path)?,
                None if self.latitude.or(self.longitude).is_none() => {}
                None => {
                    return Err(Refusal::at(Code::MissingField, path, "is missing")
                        .remedy("Give both `latitude` and `longitude`, or neither."));
                }
            }
        }
        Ok(())
    }
}

impl PowerLimit {
    /// Checks it as the `max_mw` of the resource at `path`.
    pub fn check_as_max(&self, interval_minutes: u16, path: &str) -> Result<(), Refusal> {
        self.check(Mw::ZERO..=Mw::LARGEST, interval_minutes, &format!("{path}.max_mw"))
    }

    /// Checks it as the `min_mw` of the resource at `path`.
    pub fn check_as_min(&self, interval_minutes: u16, path: &str) -> Result<(), Refusal> {
        self.check(-Mw::LARGEST..=Mw::ZERO, interval_minutes, &format!("{path}.min_mw"))
    }

    pub(crate) fn check(
        &self,
        range: RangeInclusive<Mw>,
        minutes: u16,
        path: &str,
    ) -> Result<(), Refusal> {
        let limits = match self {
            Self::Constant(limit) => return check_range(*limit, range, path),
            Self::Daily(limits) => limits,
        };
        let wanted = MINUTES_IN_AN_ORDINARY_DAY / usize::from(minutes);
        if limits.len() != wanted {
            let cause = format!("has {} values, but an ordinary day has {wanted}", limits.len());
            return Err(Refusal::at(Code::SeriesLength, path, cause)
                .remedy(format!("Send one value, or a list of {wanted}.")));
        }
        let check = |(at, &limit)| check_range(limit, range.clone(), format_args!("{path}[{at}]"));
        limits.iter().enumerate().try_for_each(check)
    }
}
