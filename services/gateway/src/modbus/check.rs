//! Reading a device once, with no write, and judging what it says against the gateway's file.

use std::sync::Arc;

use super::session::Session;
use super::settings::{Fallback, Settings};
use crate::Undelivered;
use crate::finding::Finding;
use crate::readings::{Sample, decimal};

/// A reading may pass a rating by this share of the device's size.
const MARGIN: f64 = 0.1;

pub(crate) async fn check(settings: &Arc<Settings>) -> Finding {
    let failed = |it: Undelivered| Finding::error(Some(&settings.resource), it.failure().message);
    read(settings).await.unwrap_or_else(failed)
}

async fn read(settings: &Arc<Settings>) -> Result<Finding, Undelivered> {
    let mut session = Session::open(settings).await?;
    let sample = session.poll().await?.sample;
    let mut finding = Finding::of(&settings.resource, sample.clone());
    finding.notes.extend(session.map.found.clone());
    finding.errors.extend(settings.check(&session.map).err());
    finding.errors.extend(implausible(settings, &session, &sample));
    match session.read_controls().await {
        Ok(mw) => {
            finding.notes.extend(mw.map(|it| format!("set-point register: {} MW", decimal(it))));
            if mw.zip(sample.mw).is_some_and(|(set, measured)| set * measured < 0.0) {
                let doubt = "it does the opposite of its set-point: if it is following that, \
                             one `positive` is wrong";
                finding.notes.push(doubt.into());
            }
        }
        Err(failure) => finding.errors.push(failure.failure().message),
    }
    finding.notes.push(match settings.fallback {
        Fallback::OwnControl => "fallback: its own control".into(),
        Fallback::Mw(mw) => format!("fallback: {} MW", decimal(mw)),
    });
    if settings.watchdog.is_none() {
        finding.notes.push("no watchdog: it keeps its set-point if the gateway dies".into());
    }
    Ok(finding)
}

fn implausible(settings: &Settings, session: &Session, sample: &Sample) -> Vec<String> {
    let (least, most) = settings.rating_mw.clone().into_inner();
    let margin = MARGIN * most.max(-least);
    let power = sample.mw.filter(|mw| !(least - margin..=most + margin).contains(mw)).map(|mw| {
        let [mw, least, most] = [mw, least, most].map(decimal);
        format!(
            "{} gives {mw} MW, but the device is rated {least} to {most}. Check its sign, scale \
             and word order.",
            session.map.power.value
        )
    });
    let capacity = settings.capacity_mwh.map_or(f64::MAX, |it| it * (1.0 + MARGIN));
    let level = sample.stored_mwh.filter(|mwh| !(0.0..=capacity).contains(mwh));
    let level = level.zip(session.map.level.as_ref()).map(|(mwh, level)| {
        let (register, mwh) = (&level.value, decimal(mwh));
        format!("{register} gives {mwh} MWh, which it cannot hold. Check its scale and word order.")
    });
    power.into_iter().chain(level).collect()
}
