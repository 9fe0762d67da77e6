//! What the devices have said since the pool was last told, summed for each resource.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use serde::Serialize;
use tokio::sync::Notify;
use vppflow_domain::id::Id;

/// How much of a fault's text goes to the pool.
const FAULT_CHARS: usize = 200;
/// The largest figure that a message may hold. A broken sensor can give any.
const FIGURE_MOST: f64 = 1e9;

/// One answer of a device.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sample {
    /// It counts as the mean since the sample before. `NaN` stands for a figure that is impossible,
    /// and spoils the mean, so that the pool drops that and is not misled by it.
    pub(crate) mw: Option<f64>,
    pub(crate) stored_mwh: Option<f64>,
    pub(crate) fault: Option<String>,
}

/// One of the `resources` of a `telemetry`.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Reading {
    id: Id,
    #[serde(skip_serializing_if = "Option::is_none")]
    mw: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stored_mwh: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fault: Option<String>,
}

/// Why the pool is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Trigger {
    Start,
    IntervalEnd,
    /// `report_seconds` have passed.
    Period,
    /// A fault has begun or ended, or a device answers again. Only those resources are named.
    Change,
}

#[derive(Debug, Default)]
pub(crate) struct Readings {
    meters: Mutex<BTreeMap<Id, Meter>>,
    /// Notified when there is something for [`Trigger::Change`].
    pub(crate) changed: Notify,
}

#[derive(Debug, Default)]
struct Meter {
    mw_seconds: f64,
    seconds: f64,
    /// From when the next power counts.
    since: Option<Instant>,
    latest: Sample,
    is_answering: bool,
    has_answered_this_interval: bool,
    is_untold: bool,
    is_urgent: bool,
}

impl Readings {
    pub(crate) fn record(&self, resource: &Id, sample: Sample, now: Instant) {
        let mut meters = self.lock();
        let meter = meters.entry(resource.clone()).or_default();
        if !meter.is_answering || meter.latest.fault.is_some() != sample.fault.is_some() {
            meter.is_urgent = true;
            self.changed.notify_one();
        }
        if let Some(mw) = sample.mw {
            let since = meter.since.replace(now).unwrap_or(now);
            let seconds = now.saturating_duration_since(since).as_secs_f64();
            meter.mw_seconds += mw.clamp(-FIGURE_MOST, FIGURE_MOST) * seconds;
            meter.seconds += seconds;
        }
        let printable =
            |text: String| format!("{:.FAULT_CHARS$}", text.replace(char::is_control, " "));
        meter.latest = Sample {
            mw: sample.mw.or(meter.latest.mw),
            stored_mwh: sample.stored_mwh.or(meter.latest.stored_mwh),
            fault: sample.fault.map(printable),
        };
        (meter.is_answering, meter.has_answered_this_interval, meter.is_untold) =
            (true, true, true);
    }

    /// The resource is left out until it answers again.
    pub(crate) fn record_silence(&self, resource: &Id) {
        self.lock().entry(resource.clone()).or_default().fall_silent();
    }

    /// What the pool is to be told. Each of these resources then begins a new mean.
    pub(crate) fn take(&self, trigger: Trigger, now: Instant) -> Vec<Reading> {
        let mut readings = Vec::new();
        for (id, meter) in self.lock().iter_mut() {
            if trigger == Trigger::IntervalEnd
                && !std::mem::take(&mut meter.has_answered_this_interval)
            {
                meter.fall_silent();
            }
            let is_due = meter.is_urgent || (trigger != Trigger::Change && meter.is_untold);
            if is_due && meter.is_answering {
                readings.push(meter.take(id, now));
            }
        }
        readings
    }

    /// The last sample of a resource that has answered.
    pub(crate) fn latest(&self, resource: &Id) -> Option<Sample> {
        self.lock().get(resource).filter(|it| it.is_answering).map(|it| it.latest.clone())
    }

    /// How many resources answer, and how many of those have a fault.
    pub(crate) fn counts(&self) -> (usize, usize) {
        let meters = self.lock();
        let answering = || meters.values().filter(|it| it.is_answering);
        (answering().count(), answering().filter(|it| it.latest.fault.is_some()).count())
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<Id, Meter>> {
        self.meters.lock().expect("a panic ends the gateway")
    }
}

impl Meter {
    const fn fall_silent(&mut self) {
        (self.is_answering, self.since, self.latest.stored_mwh) = (false, None, None);
    }

    fn take(&mut self, id: &Id, now: Instant) -> Reading {
        let (only, stored_mwh) = (self.latest.mw.take(), self.latest.stored_mwh.take());
        let mw = if self.seconds > 0.0 { Some(self.mw_seconds / self.seconds) } else { only };
        (self.mw_seconds, self.seconds, self.since) = (0.0, 0.0, self.since.map(|_| now));
        (self.is_untold, self.is_urgent) = (false, false);
        let fault = self.latest.fault.clone();
        Reading { id: id.clone(), mw: mw.map(decimal), stored_mwh: stored_mwh.map(decimal), fault }
    }
}

/// MW or MWh, to the watt or watt-hour.
pub(crate) fn decimal(value: f64) -> String {
    // Adding zero turns a negative zero into a plain one.
    ((value.clamp(-FIGURE_MOST, FIGURE_MOST) * 1e6).round() / 1e6 + 0.0).to_string()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::{Value, json};

    use super::*;

    struct Clocked(Readings, Instant);

    impl Clocked {
        fn record(&self, second: u64, id: &str, mw: f64, fault: Option<&str>) {
            let sample = Sample { mw: Some(mw), stored_mwh: None, fault: fault.map(Into::into) };
            self.0.record(&id.parse().unwrap(), sample, self.1 + Duration::from_secs(second));
        }

        fn take(&self, second: u64, trigger: Trigger) -> Value {
            json!(self.0.take(trigger, self.1 + Duration::from_secs(second)))
        }
    }

    #[test]
    fn a_figure_is_always_one_that_the_pool_can_read() {
        assert_eq!([-1e-9, 1.5e-5, 3e38].map(decimal), ["0", "0.000015", "1000000000"]);
    }

    #[test]
    fn power_is_the_mean_over_time_since_the_last_reading() {
        let it = Clocked(Readings::default(), Instant::now());
        it.record(0, "a", 9.0, None);
        assert_eq!(it.take(10, Trigger::Start), json!([{"id": "a", "mw": "9"}]));
        it.record(20, "a", 2.0, None);
        it.record(50, "a", -1.0, None);
        assert_eq!(it.take(51, Trigger::Change), json!([]));
        // 2 MW for 10 s, and -1 MW for 30 s.
        assert_eq!(it.take(52, Trigger::IntervalEnd), json!([{"id": "a", "mw": "-0.25"}]));
    }

    #[test]
    fn an_impossible_power_spoils_its_own_mean_and_no_later_one() {
        let it = Clocked(Readings::default(), Instant::now());
        for (second, mw) in [(0, 1.0), (5, f64::NAN), (10, 1.0)] {
            it.record(second, "a", mw, None);
        }
        assert_eq!(it.take(10, Trigger::IntervalEnd), json!([{"id": "a", "mw": "NaN"}]));
        it.record(15, "a", 2.0, None);
        assert_eq!(it.take(15, Trigger::IntervalEnd), json!([{"id": "a", "mw": "2"}]));
    }

    #[test]
    fn only_a_fault_that_begins_or_ends_or_a_return_cannot_wait() {
        let it = Clocked(Readings::default(), Instant::now());
        ["a", "b"].into_iter().for_each(|id| it.record(0, id, 1.0, None));
        it.take(0, Trigger::IntervalEnd);
        it.record(5, "a", 0.0, Some("too\nhot"));
        assert_eq!(
            it.take(5, Trigger::Change),
            json!([{"id": "a", "mw": "0", "fault": "too hot"}])
        );
        it.record(10, "a", 0.0, Some("still hot"));
        assert_eq!(it.take(10, Trigger::Change), json!([]));
        let still = json!([{"id": "a", "mw": "0", "fault": "still hot"}]);
        assert_eq!(it.take(11, Trigger::IntervalEnd), still);
        it.record(15, "a", 1.0, None);
        it.record(15, "b", 3.0, None);
        let back = json!([{"id": "a", "mw": "1"}, {"id": "b", "mw": "3"}]);
        assert_eq!(it.take(15, Trigger::Change), back);
        it.record(20, "a", 1.0, None);
        it.0.record_silence(&"a".parse().unwrap());
        assert_eq!(it.take(40, Trigger::IntervalEnd), json!([]));
    }
}
