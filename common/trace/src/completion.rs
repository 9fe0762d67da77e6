//! What a trace shows of the work that was asked for, whatever the agent says of it.

mod effect;

use std::collections::BTreeMap;

use vppflow_domain::evidence::{Completion, CompletionStatus, Requirements};
use vppflow_domain::refusal::{quoted, shortened};

use self::effect::Effect;
pub(crate) use self::effect::{is_shell, same_path};
use crate::Trace;
use crate::linkage::{Exchange, Linkage};

/// How much of a call's id a completion repeats.
const ID_CHARS: usize = 128;

/// Each exchange that may have been carried out, with what it was to do.
type Work<'a> = [(Exchange<'a>, Effect)];

/// The id of the verifier's run that passed, or the reason why there is none.
enum Verdict<'a> {
    Passed(&'a str),
    Failed(String),
    Unproven(&'static str),
}

pub fn completion(trace: &Trace, required: &Requirements, is_exhausted: bool) -> Completion {
    let linkage = trace.linkage();
    let was_rejected =
        |it: &&Exchange<'_>| it.answer.is_some_and(|it| it.1.rejected_before_execution);
    let attempted = linkage.exchanges.iter().filter(|it| !was_rejected(it));
    let work: Vec<_> = attempted.map(|&it| (it, Effect::of(it.call))).collect();

    let (mut evidence, mut missing_artifacts) = (Vec::new(), Vec::new());
    for artifact in &required.required_artifacts {
        let last = work.iter().rfind(|(it, effect)| {
            succeeded(it) && (effect.writes(artifact) || effect.removes(&it.call.tool, artifact))
        });
        match last.filter(|(_, effect)| effect.writes(artifact)) {
            Some((written, _)) => evidence.push(written.id),
            None => missing_artifacts.push(artifact.clone()),
        }
    }
    let (status, reason) = match (verdict(&linkage, &work, required), &missing_artifacts[..]) {
        _ if is_exhausted => (CompletionStatus::Exhausted, "The run used up its rounds.".into()),
        (_, [_, ..]) => {
            let paths: Vec<_> = missing_artifacts.iter().map(|path| quoted(path)).collect();
            (
                CompletionStatus::Blocked,
                format!("No write of {} succeeded and stayed.", paths.join(" or ")),
            )
        }
        (Verdict::Passed(id), []) => {
            evidence.push(id);
            (CompletionStatus::Verified, "A verifier passed after the last write.".into())
        }
        (Verdict::Failed(reason), []) => (CompletionStatus::Blocked, reason),
        (Verdict::Unproven(reason), []) if required.needs_verifier() => {
            (CompletionStatus::Blocked, reason.into())
        }
        (Verdict::Unproven(_), []) => {
            let reason = "No verifier was required, and none proves the work.";
            (CompletionStatus::Unverified, reason.into())
        }
    };
    Completion {
        status,
        can_complete: matches!(status, CompletionStatus::Verified | CompletionStatus::Unverified),
        reason,
        evidence_ids: evidence.into_iter().map(|id| shortened(id, ID_CHARS)).collect(),
        missing_artifacts,
    }
}

fn succeeded(exchange: &Exchange<'_>) -> bool {
    !exchange.call.rejected_before_execution
        && exchange.answer.is_some_and(|(_, result)| result.is_success())
}

fn verdict<'a>(linkage: &Linkage<'_>, work: &Work<'a>, required: &Requirements) -> Verdict<'a> {
    let commands = &required.verifier_commands;
    let verifier_in = |effect: &Effect| commands.iter().find(|command| effect.runs(command));
    // Of each command the last run counts: one that passes and then fails has failed.
    let runs: BTreeMap<_, _> =
        work.iter().filter_map(|(run, effect)| Some((verifier_in(effect)?, run))).collect();
    if commands.is_empty() {
        return Verdict::Unproven("A verifier is required, and no command is listed as one.");
    } else if runs.is_empty() {
        return Verdict::Unproven("No verifier ran.");
    }

    // A write that failed may have changed something, and one with no result may still be going on.
    let others = || work.iter().filter(|(_, effect)| verifier_in(effect).is_none());
    let writes = others().filter(|(_, it)| it.is_a_write(&required.required_artifacts));
    let strays = linkage.strays.iter().filter(|(_, result)| effect::can_write(&result.tool));
    let ends = writes.map(|(write, _)| write.answer.map_or(usize::MAX, |(at, _)| at));
    let last_write = ends.chain(strays.map(|&(at, _)| at)).max();

    let mut verdict = Verdict::Failed("No verifier began after the last write had ended.".into());
    for (command, run) in runs.into_iter().filter(|(_, run)| Some(run.began) > last_write) {
        let files = effect::files_of(command, &required.required_artifacts);
        let changed = files.iter().find(|file| others().any(|(_, it)| it.may_change(file)));
        verdict = Verdict::Failed(match (changed, run.answer.and_then(|it| it.1.exit_code)) {
            (Some(file), _) => format!("The run changed its verifier's {}.", quoted(file)),
            (None, Some(0)) if succeeded(run) => return Verdict::Passed(run.id),
            (None, Some(_)) => format!("The verifier {} failed.", quoted(command)),
            (None, None) => format!("The verifier {} gave no exit code.", quoted(command)),
        });
    }
    verdict
}
