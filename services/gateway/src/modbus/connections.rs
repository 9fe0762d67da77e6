//! The grid connections that devices share, and keeping them when a device is not on its plan.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use vppflow_domain::id::Id;

use super::settings::Settings;
use crate::readings::decimal;

/// Less than a watt is rounding.
const SLACK_MW: f64 = 1e-7;
/// A cut for one limit can take away what relieved another, so the limits are gone through again.
const ROUNDS_MOST: usize = 16;

#[derive(Debug)]
pub(crate) struct Connection {
    pub(crate) parent: Option<Id>,
    pub(crate) export_mw: Option<f64>,
    pub(crate) import_mw: Option<f64>,
}

#[derive(Debug, Default)]
pub(crate) struct Connections(pub(crate) BTreeMap<Id, Connection>);

/// One direction of one connection.
#[derive(Debug)]
pub(crate) struct Limit {
    connection: Id,
    /// 1 for export, and -1 for import.
    sign: f64,
    mw: f64,
    /// The devices below it, by their places in a list.
    below: Vec<usize>,
}

/// What a device may be doing.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Flow {
    /// It follows this set-point, which can be lowered.
    Planned(f64),
    Anywhere(RangeInclusive<f64>),
}

impl Connections {
    /// That connection and those above it, from the bottom.
    pub(crate) fn above<'a>(&'a self, first: Option<&'a Id>) -> Result<Vec<&'a Id>, String> {
        let (mut path, mut next) = (Vec::new(), first);
        while let Some(id) = next {
            if path.contains(&id) {
                return Err(format!("the connection {id} hangs on itself. Correct its `parent`."));
            }
            let unknown =
                || format!("there is no connection {id}. Add a table [connections.{id}].");
            next = self.0.get(id).ok_or_else(unknown)?.parent.as_ref();
            path.push(id);
        }
        Ok(path)
    }

    /// The highest connection with a limit that the device hangs below.
    pub(crate) fn top<'a>(&'a self, device: &'a Settings) -> Result<Option<&'a Id>, String> {
        let has_limit = |id: &&Id| self.0[*id].export_mw.or(self.0[*id].import_mw).is_some();
        Ok(self.above(device.connection.as_ref())?.into_iter().rfind(has_limit))
    }

    /// The limits above those devices. It refuses fallbacks that could together pass one.
    pub(crate) fn limits(&self, devices: &[&Settings]) -> Result<Vec<Limit>, String> {
        let mut below = BTreeMap::<_, Vec<usize>>::new();
        for (at, device) in devices.iter().enumerate() {
            for id in self.above(device.connection.as_ref())? {
                below.entry(id).or_default().push(at);
            }
        }
        let mut limits = Vec::new();
        for (id, below) in below {
            for (sign, mw) in [(1.0, self.0[id].export_mw), (-1.0, self.0[id].import_mw)] {
                let (connection, below) = (id.clone(), below.clone());
                limits.extend(mw.map(|mw| Limit { connection, sign, mw, below }));
            }
        }
        limits.sort_by_key(|it| it.below.len());
        limits.iter().try_for_each(|it| it.check_fallbacks(devices))?;
        Ok(limits)
    }
}

impl Limit {
    /// The most that a device in that range adds to the flow.
    fn push(&self, range: &RangeInclusive<f64>) -> f64 {
        (self.sign * range.start()).max(self.sign * range.end())
    }

    /// No fallback counts as relief: a store that is to charge may be full.
    fn check_fallbacks(&self, devices: &[&Settings]) -> Result<(), String> {
        let pushes = self
            .below
            .iter()
            .map(|&at| (&devices[at].resource, self.push(&devices[at].fallback_mw())));
        let pushes = Vec::from_iter(pushes.filter(|(_, mw)| *mw > 0.0));
        let total: f64 = pushes.iter().map(|(_, mw)| mw).sum();
        if total <= self.mw + SLACK_MW {
            return Ok(());
        }
        const NAMED_MOST: usize = 5;
        let named = pushes.iter().take(NAMED_MOST).map(|(id, mw)| format!("{id} {}", decimal(*mw)));
        let more = if pushes.len() > NAMED_MOST { ", …" } else { "" };
        Err(format!(
            "in their fallbacks, the devices on {} could {} {} MW ({}{more}), and it allows {}. \
             Give them fallbacks in MW that add up to no more.",
            self.connection,
            if self.sign > 0.0 { "export" } else { "import" },
            decimal(total),
            Vec::from_iter(named).join(", "),
            decimal(self.mw),
        ))
    }

    /// Lowers the planned flows that push against it, each by the same share. True if it did.
    fn keep(&self, flows: &mut [Flow], is_any_lowered: bool) -> bool {
        let (mut total, mut pushing, mut is_as_planned) = (0.0, 0.0, !is_any_lowered);
        for &at in &self.below {
            match &flows[at] {
                Flow::Planned(mw) => {
                    total += self.sign * mw;
                    pushing += (self.sign * mw).max(0.0);
                }
                Flow::Anywhere(range) => {
                    total += self.push(range).max(0.0);
                    is_as_planned = false;
                }
            }
        }
        // The pool knows more, such as the site's load, and has checked its plan.
        if is_as_planned || total <= self.mw + SLACK_MW || pushing <= 0.0 {
            return false;
        }
        let share = (1.0 - (total - self.mw) / pushing).max(0.0);
        for &at in &self.below {
            if let Flow::Planned(mw) = &mut flows[at]
                && self.sign * *mw > 0.0
            {
                *mw *= share;
            }
        }
        true
    }
}

/// Lowers planned flows until each limit holds, whatever the other devices do.
pub(crate) fn keep(limits: &[Limit], flows: &mut [Flow]) {
    for round in 0..ROUNDS_MOST {
        if limits.iter().filter(|limit| limit.keep(flows, round > 0)).count() == 0 {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Flow::{Anywhere, Planned};
    use super::*;

    fn limit(sign: f64, mw: f64, below: &[usize]) -> Limit {
        Limit { connection: "line".parse().unwrap(), sign, mw, below: below.into() }
    }

    #[test]
    fn what_is_planned_gives_way_to_what_is_not() {
        let line = [limit(1.0, 6.0, &[0, 1, 2])];
        for (mut flows, kept) in [
            // A plan may pass the file's limit, since the site's load takes some.
            ([Planned(8.0), Planned(4.0), Planned(-4.0)], [8.0, 4.0]),
            ([Planned(8.0), Planned(4.0), Anywhere(-4.0..=0.0)], [4.0, 2.0]),
            ([Planned(4.0), Planned(-1.0), Anywhere(0.0..=5.0)], [2.0, -1.0]),
        ] {
            keep(&line, &mut flows);
            assert_eq!(flows[..2], kept.map(Planned));
        }
    }

    #[test]
    fn a_battery_that_charges_less_for_the_feeder_takes_its_solar_park_down_too() {
        let limits = [limit(1.0, 6.0, &[0, 1]), limit(-1.0, 3.0, &[0, 1, 2, 3])];
        let mut flows = [Planned(10.0), Planned(-4.0), Planned(-12.0), Anywhere(0.0..=0.0)];
        keep(&limits, &mut flows);
        let [Planned(solar), Planned(battery), Planned(other), _] = flows else { panic!() };
        assert!(solar + battery < 6.001 && solar + battery + other > -3.001, "{flows:?}");
    }

    #[test]
    fn a_cut_that_takes_relief_from_a_feeder_lowers_its_load_too() {
        let limits = [limit(-1.0, 2.0, &[0, 1, 2]), limit(1.0, 4.0, &[0, 1])];
        let mut flows = [Planned(8.0), Anywhere(0.0..=0.0), Planned(-8.0)];
        keep(&limits, &mut flows);
        assert_eq!(flows, [Planned(4.0), Anywhere(0.0..=0.0), Planned(-6.0)]);
    }
}
