//! The readings that a site's controller sends, over MQTT or HTTP.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use serde::Deserialize;
use serde_json::Value;
use vppflow_domain::id::Id;

use crate::readings::{Readings, Sample};

/// A unit speaks for the resources that the gateway's file gives it, and for no others.
#[derive(Clone, Debug)]
pub(crate) struct UnitReadings {
    pub(crate) resources: BTreeSet<Id>,
    pub(crate) readings: Arc<Readings>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    /// Read one by one, so that one bad sensor hides no other's fault.
    resources: Vec<Box<serde_json::value::RawValue>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Given {
    id: Id,
    mw: Option<Value>,
    stored_mwh: Option<Value>,
    fault: Option<String>,
}

/// Controllers work in floats, and print them with any number of digits, with or without quotes.
/// Anything else is `NaN`, which the pool alerts on.
fn figure(given: &Value) -> f64 {
    let number = given.as_f64().or_else(|| given.as_str()?.parse().ok());
    number.filter(|it| it.is_finite()).unwrap_or(f64::NAN)
}

impl UnitReadings {
    /// Takes every reading that it can, and says what is wrong with the first that it cannot.
    pub(crate) fn take(&self, body: &[u8]) -> Result<(), String> {
        let body: Body = serde_json::from_slice(body).map_err(|error| error.to_string())?;
        let mut outcome = Ok(());
        for (at, given) in body.resources.iter().enumerate() {
            let taken = self.take_one(given.get());
            outcome = outcome.and(taken.map_err(|why| format!("resources[{at}]: {why}")));
        }
        outcome
    }

    fn take_one(&self, given: &str) -> Result<(), String> {
        let Given { id, mw, stored_mwh, fault } =
            serde_json::from_str(given).map_err(|error| error.to_string())?;
        if !self.resources.contains(&id) {
            return Err(format!("{id} is not in this unit's `resources` in the gateway's file"));
        }
        let [mw, stored_mwh] = [mw, stored_mwh].map(|it| it.as_ref().map(figure));
        let fault = fault.filter(|it| !it.trim().is_empty());
        self.readings.record(&id, Sample { mw, stored_mwh, fault }, Instant::now());
        let figures = [("mw", mw), ("stored_mwh", stored_mwh)];
        match figures.into_iter().find(|(_, it)| it.is_some_and(f64::is_nan)) {
            Some((field, _)) => Err(format!("its `{field}` is not a number like \"-1.5\"")),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::readings::Trigger;

    #[test]
    fn a_bad_or_foreign_reading_is_dropped_alone() {
        let [a, b, other] = ["a", "b", "other"].map(|id| id.parse::<Id>().unwrap());
        let unit =
            UnitReadings { resources: [a.clone(), b.clone()].into(), readings: Arc::default() };
        let body = r#"{"resources": [{"id": "other", "mw": 1}, {"id": "a", "mw": "1,5", "fault": "wet"},
            {"id": "b", "mw": -1.5, "stored_mwh": "2", "fault": "hot"}]}"#;
        let error = unit.take(body.as_bytes()).unwrap_err();
        assert!(error.starts_with("resources[0]: other is not in this unit's"), "{error}");
        let taken = Sample { mw: Some(-1.5), stored_mwh: Some(2.0), fault: Some("hot".into()) };
        assert_eq!([other, b].map(|id| unit.readings.latest(&id)), [None, Some(taken)]);
        let told = serde_json::json!(unit.readings.take(Trigger::Change, Instant::now())[0]);
        assert_eq!(told, serde_json::json!({"id": a, "mw": "NaN", "fault": "wet"}));
    }
}
