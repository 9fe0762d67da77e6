//! The least power of a run, and the lengths of runs and rests.

use std::ops::Range;

use vppflow_domain::event::CheckCode;
use vppflow_domain::reason;
use vppflow_domain::units::Mw;
use vppflow_plant::{InitialState, Switching};

use super::{Commanded, Schedule, Violation};
use crate::Objection;

/// The steps of each unbroken delivery.
fn runs(mw: &[Mw]) -> Vec<Range<usize>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    for spell in mw.chunk_by(|one, next| (*one > Mw::ZERO) == (*next > Mw::ZERO)) {
        runs.extend((spell[0] > Mw::ZERO).then_some(start..start + spell.len()));
        start += spell.len();
    }
    runs
}

pub fn check(schedule: &Schedule<'_>) -> Option<Violation> {
    let (Switching { min_mw, min_run, min_rest, max_call, initial, .. }, id) =
        (schedule.asset.switching?, &schedule.asset.id);
    let breach = |reason| Some(Violation::Breach(Objection::new(CheckCode::RunLimit, reason)));
    let minutes = |steps: usize| steps * usize::from(schedule.capability.day().interval_minutes());
    let too_short = |end: usize, lacking: usize| {
        let (time, at) = schedule.when(end);
        reason::run_too_short(time, at, id, minutes(lacking))
    };
    if let Some(step) = schedule.mw.iter().position(|&mw| Mw::ZERO < mw && mw < min_mw) {
        let (time, at) = schedule.when(step);
        return breach(reason::below_min_run_mw(time, at, id, schedule.mw[step], min_mw));
    }

    let (mut rested_at, must_run) = match initial {
        InitialState::Resting { must_rest } => (must_rest, 0),
        InitialState::Running { must_run, .. } => (min_rest, must_run.min(schedule.mw.len())),
    };
    for run in runs(schedule.mw) {
        let longest = match initial {
            InitialState::Running { may_run, .. } if run.start == 0 => may_run,
            _ if run.start < rested_at => {
                let (time, at) = schedule.when(run.start);
                return breach(reason::rest_too_short(
                    time,
                    at,
                    id,
                    minutes(rested_at - run.start),
                ));
            }
            _ if run.len() < min_run && run.end < schedule.mw.len() => {
                return breach(too_short(run.end, min_run - run.len()));
            }
            _ => max_call,
        };
        if let Some(longest) = longest.filter(|&longest| run.len() > longest) {
            let (time, at) = schedule.when(run.start + longest);
            return breach(reason::call_too_long(time, at, id));
        }
        rested_at = run.end + min_rest;
    }
    let stop = schedule.mw[..must_run].iter().position(|&mw| mw <= Mw::ZERO)?;
    Some(
        schedule
            .breaking_off(Objection::new(CheckCode::RunLimit, too_short(stop, must_run - stop))),
    )
}

/// A run that can no longer last long enough is dropped, unless it has begun.
pub fn cut(commanded: &mut Commanded<'_>) {
    let Commanded { capability, resource, from, now, .. } = *commanded;
    let Some(limits) = capability.switching(resource, from) else { return };
    let (mw, has_begun) = (&mut commanded.mw, now > capability.day().start_of(from));
    mw.iter_mut().filter(|mw| Mw::ZERO < **mw && **mw < limits.min_mw).for_each(stop);
    let mut rested_at = match limits.initial {
        InitialState::Resting { must_rest } => must_rest,
        InitialState::Running { .. } => limits.min_rest,
    };
    if has_begun && mw[0] <= Mw::ZERO && capability.has_run_in(&resource.id, from) {
        rested_at = 1 + limits.min_rest;
    }
    for run in runs(mw) {
        let (start, longest, is_under_way) = match limits.initial {
            InitialState::Running { may_run, .. } if run.start == 0 => (0, may_run, true),
            _ => (rested_at.clamp(run.start, run.end), limits.max_call, false),
        };
        let end = longest.map_or(run.end, |longest| run.end.min(start + longest));
        let is_long_enough = end - start >= limits.min_run || end == mw.len();
        if end > start && (is_long_enough || is_under_way || (start == 0 && has_begun)) {
            mw[run.start..start].iter_mut().for_each(stop);
            mw[end..run.end].iter_mut().for_each(stop);
            rested_at = end + limits.min_rest;
        } else {
            mw[run].iter_mut().for_each(stop);
        }
    }
}

fn stop(mw: &mut Mw) {
    *mw = Mw::thousandths(0);
}
