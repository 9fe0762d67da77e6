//! What makes a resource possible.

use std::ops::RangeInclusive;

use super::{Energy, Labels, PowerLimit, Resource};
use crate::calendar::MINUTES_IN_AN_ORDINARY_DAY;
use crate::limits::{LABELS_ON_A_RESOURCE, check_count, check_range, check_text};
use crate::refusal::{Code, Refusal};
use crate::units::{Mw, Mwh, Price, Ratio};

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
        self.energy.map_or(Ok(()), |energy| energy.check(path))
    }
}

impl Energy {
    fn check(&self, path: &str) -> Result<(), Refusal> {
        let field = |name: &str| format!("{path}.energy.{name}");
        check_range(self.capacity_mwh, Mwh::ZERO..=Mwh::LARGEST, field("capacity_mwh"))?;
        check_range(self.min_mwh, Mwh::ZERO..=self.capacity_mwh, field("min_mwh"))?;
        check_range(self.initial_mwh, self.min_mwh..=self.capacity_mwh, field("initial_mwh"))?;
        let final_mwh = self.final_mwh.unwrap_or_default();
        check_range(final_mwh, Mwh::ZERO..=self.capacity_mwh, field("final_mwh"))?;
        let efficiencies = Ratio::thousandths(10)..=Ratio::ONE;
        check_range(self.charge_efficiency, efficiencies.clone(), field("charge_efficiency"))?;
        check_range(self.discharge_efficiency, efficiencies, field("discharge_efficiency"))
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

    fn check(&self, range: RangeInclusive<Mw>, minutes: u16, path: &str) -> Result<(), Refusal> {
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
