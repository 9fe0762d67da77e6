//! A whole trace, and what it does not show.

use std::collections::BTreeSet;
use std::fmt;

use vppflow_domain::evidence::Summary;
use vppflow_domain::id::Id;

use crate::linkage::{self, Linkage};
use crate::{Decision, Happening, Observation, RunStart, TraceEvent};

const END_UNAVAILABLE: &str = "trace_end_unavailable";
/// How many of a source's own codes a summary repeats.
const GAPS_LISTED: usize = 32;

/// Events of one run, numbered from 1. The first is its start, and none follows its end.
/// It prints as JSON Lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace(pub(crate) Vec<TraceEvent>);

impl Trace {
    /// Numbers what was observed, and lists what was not. Only the last of `observed` may be an end.
    pub(crate) fn assemble(run_id: &Id, start: RunStart, mut observed: Vec<Observation>) -> Self {
        let end = observed.pop_if(|last| matches!(last.what, Happening::RunEnd(_)));
        let gap = |(code, id): (&str, Option<&str>)| Observation {
            correlation_id: id.map(Into::into),
            ..Happening::gap(code).into()
        };
        let gaps: Vec<_> = Linkage::of(observed.iter()).faults.into_iter().map(gap).collect();
        let end = end.unwrap_or_else(|| Happening::gap(END_UNAVAILABLE).into());
        let all = [Happening::RunStart(start).into()].into_iter().chain(observed).chain(gaps);
        let number =
            |(observed, sequence)| TraceEvent { run_id: run_id.clone(), sequence, observed };
        Self(all.chain([end]).zip(1..).map(number).collect())
    }

    pub fn events(&self) -> &[TraceEvent] {
        &self.0
    }

    pub fn run_id(&self) -> &Id {
        &self.0[0].run_id
    }

    /// The gaps are worked out again, so taking their lines out of a trace hides none.
    pub fn summary(&self) -> Summary {
        let complete = self.happenings().any(|what| matches!(what, Happening::RunEnd(_)));
        let listed = self.happenings().filter_map(|what| match what {
            Happening::Gap(gap) => Some(gap.code.as_str()),
            _ => None,
        });
        let faults = self.linkage().faults;
        let found =
            faults.iter().map(|fault| fault.0).chain((!complete).then_some(END_UNAVAILABLE));
        let is_ours = |code| code == END_UNAVAILABLE || linkage::GAPS.contains(&code);
        let (mut seen, mut observation_gaps) = (BTreeSet::new(), Vec::new());
        for code in listed.chain(found.map(|code| -> &str { code })) {
            if seen.insert(code) && (is_ours(code) || seen.len() <= GAPS_LISTED) {
                observation_gaps.push(Id::made_of(format_args!("{code}")));
            }
        }
        let tool_linkage_valid = !linkage::GAPS.iter().any(|code| seen.contains(code));
        Summary { complete, tool_linkage_valid, observation_gaps }
    }

    pub(crate) fn linkage(&self) -> Linkage<'_> {
        Linkage::of(self.0.iter().map(|event| &event.observed))
    }

    pub(crate) fn last_decision(&self, name: &str) -> Option<&Decision> {
        self.happenings().rev().find_map(|what| match what {
            Happening::Decision(decision) if decision.name == name => Some(decision),
            _ => None,
        })
    }

    fn happenings(&self) -> impl DoubleEndedIterator<Item = &Happening> {
        self.0.iter().map(|event| &event.observed.what)
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|event| {
            writeln!(formatter, "{}", serde_json::to_string(event).map_err(|_| fmt::Error)?)
        })
    }
}
