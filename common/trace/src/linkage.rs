//! Which result answers which tool call.

use std::collections::BTreeMap;

use crate::{Happening, Observation, ToolCall, ToolResult};

const CALL_UNMATCHED: &str = "tool_result_call_unmatched";
const RESULT_UNAVAILABLE: &str = "tool_result_unavailable";
const ID_DUPLICATE: &str = "tool_call_id_duplicate";
pub const GAPS: [&str; 3] = [CALL_UNMATCHED, RESULT_UNAVAILABLE, ID_DUPLICATE];

/// A tool call and its result, each with its place among the trace's events.
#[derive(Clone, Copy, Debug)]
pub struct Exchange<'a> {
    pub id: &'a str,
    pub began: usize,
    pub call: &'a ToolCall,
    /// A call whose id is used twice has none, since nobody can say which is its own.
    pub answer: Option<(usize, &'a ToolResult)>,
}

#[derive(Debug, Default)]
pub struct Linkage<'a> {
    /// In the order of the calls.
    pub exchanges: Vec<Exchange<'a>>,
    /// The results that answer no call.
    pub strays: Vec<(usize, &'a ToolResult)>,
    /// The code of each fault, with the id that it concerns.
    pub faults: Vec<(&'static str, Option<&'a str>)>,
}

impl<'a> Linkage<'a> {
    pub fn of(events: impl Iterator<Item = &'a Observation>) -> Self {
        let mut linkage = Self::default();
        // Each id leads to its first exchange, and says whether it was used again.
        let mut ids: BTreeMap<&str, (usize, bool)> = BTreeMap::new();
        for (at, event) in events.enumerate() {
            let id = event.correlation_id.as_deref();
            match &event.what {
                Happening::ToolCall(call) => {
                    let (id, place) = (id.unwrap_or_default(), linkage.exchanges.len());
                    ids.entry(id).and_modify(|known| known.1 = true).or_insert((place, false));
                    linkage.exchanges.push(Exchange { id, began: at, call, answer: None });
                }
                Happening::ToolResult(result) => match id.and_then(|id| ids.get_mut(id)) {
                    Some((place, is_reused))
                        if linkage.exchanges[*place].call.tool == result.tool =>
                    {
                        let earlier = linkage.exchanges[*place].answer.replace((at, result));
                        *is_reused |= earlier.is_some();
                    }
                    _ => {
                        linkage.strays.push((at, result));
                        linkage.faults.push((CALL_UNMATCHED, id));
                    }
                },
                _ => {}
            }
        }
        for (place, exchange) in linkage.exchanges.iter_mut().enumerate() {
            let (first, is_reused) = ids[exchange.id];
            if is_reused {
                exchange.answer = None;
            }
            if exchange.answer.is_none() && place == first {
                let code = if is_reused { ID_DUPLICATE } else { RESULT_UNAVAILABLE };
                linkage.faults.push((code, Some(exchange.id)));
            }
        }
        linkage
    }
}
