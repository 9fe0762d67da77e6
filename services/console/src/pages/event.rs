//! Where a figure came from: its event, the input that caused that, and the tool calls behind it.

use askama::Template;
use serde_json::{Value, json};
use vppflow_domain::output::CloudEvent;
use vppflow_domain::refusal;
use vppflow_views::ToolCallItem;

use crate::error::PageError;
use crate::frame::Shown;
use crate::language::{Language, say};
use crate::visit::PoolVisit;

const LISTED_ITEMS: usize = 6;
const LISTED_FIELDS: usize = 24;
const LISTED_CHARS: usize = 2_000;

#[derive(Template)]
#[template(path = "event.html")]
struct Source<'a> {
    t: Language,
    at: &'a PoolVisit,
    event: &'a CloudEvent,
    /// The path that the link named, and what is there.
    figure: Option<(&'a str, String)>,
    data: String,
    calls: ToolCalls<'a>,
}

pub async fn page(at: PoolVisit) -> Shown {
    let (t, seq) = (at.t, at.segment::<u64>("seq")?);
    let event: CloudEvent = at.one("events", json!({"seq": seq})).await?;
    let calls = ToolCalls::new(&at, seq, at.ask("tool_calls", json!({"seq": seq})).await?.items);
    let data = event.data.as_ref().map_or("null", |data| data.get());
    let data: Value = serde_json::from_str(data).map_err(PageError::fault)?;
    let figure = at.given("path").and_then(|path| {
        let value = data.pointer(&format!("/{}", path.replace('.', "/")))?;
        Some((path, value.as_str().map_or_else(|| outline(value), str::to_owned)))
    });
    let source = Source { t, at: &at, event: &event, figure, data: outline(&data), calls };
    at.show(say!(t, "Event {seq}", "事件 {seq}"), &source)
}

#[derive(Template)]
#[template(path = "tool_calls.html")]
pub struct ToolCalls<'a> {
    t: Language,
    at: &'a PoolVisit,
    /// The event that they are behind.
    seq: u64,
    calls: Vec<ToolCallItem>,
}

impl askama::filters::HtmlSafe for ToolCalls<'_> {}

impl<'a> ToolCalls<'a> {
    pub fn new(at: &'a PoolVisit, seq: u64, calls: Vec<ToolCallItem>) -> Self {
        Self { t: at.t, at, seq, calls }
    }

    fn made_it(&self, call: &ToolCallItem) -> bool {
        call.outputs_seq == Some(self.seq)
    }
}

/// JSON for a person, whose size does not grow with the fleet's.
fn outline(value: &Value) -> String {
    format!("{:#}", shortened(value))
}

fn shortened(value: &Value) -> Value {
    let left_out =
        |all: usize, listed| (all > listed).then(|| json!(format!("… +{}", all - listed)));
    match value {
        Value::Array(items) => {
            let listed = items.iter().take(LISTED_ITEMS).map(shortened);
            listed.chain(left_out(items.len(), LISTED_ITEMS)).collect()
        }
        Value::Object(fields) => {
            let listed =
                fields.iter().take(LISTED_FIELDS).map(|(name, it)| (&**name, shortened(it)));
            listed.chain(left_out(fields.len(), LISTED_FIELDS).map(|count| ("…", count))).collect()
        }
        Value::String(text) => refusal::shortened(text, LISTED_CHARS).into(),
        plain => plain.clone(),
    }
}
