//! JSON Schema for every message and an AsyncAPI document, generated from the types.

mod asyncapi;
mod open;

use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};
use vppflow_domain::connection::GridConnection;
use vppflow_domain::envelope::Envelope;
use vppflow_domain::event::{Event, EventType, InputHandled, LedgerEntry};
use vppflow_domain::id::Id;
use vppflow_domain::input::*;
use vppflow_domain::kind::Kind;
use vppflow_domain::settlement::Breakdown;
use vppflow_domain::signature::Signature;
use vppflow_domain::statement::{MonthSummary, OwnerStatement};
use vppflow_domain::time::Timestamp;
use vppflow_trace::TraceEvent;

use crate::step::YUAN_FIELDS;
use crate::views::*;

/// Every file, by its path.
pub fn files() -> BTreeMap<String, String> {
    let inputs = Kind::ALL.map(|kind| (input_path(kind), input(kind)));
    let events = Event::catalogue().into_iter().map(|of| (event_path(of.name), event(of)));
    let replies = View::ALL.map(|view| (reply_path(view), reply(view)));
    let request = document("query", SchemaSettings::draft07(), Request::json_schema);
    let trace = document("trace", SchemaSettings::draft07(), TraceEvent::json_schema);
    let others = [
        (REQUEST_PATH.to_owned(), request),
        ("trace.json".into(), trace),
        ("asyncapi.json".into(), asyncapi::document()),
    ];
    let all = inputs.into_iter().chain(events).chain(replies).chain(others);
    all.map(|(path, document)| (path, format!("{document:#}\n"))).collect()
}

const REQUEST_PATH: &str = "views/request.json";

fn input_path(kind: Kind) -> String {
    format!("inputs/{kind}.json")
}

fn event_path(name: &str) -> String {
    format!("events/{name}.json")
}

fn reply_path(view: View) -> String {
    format!("views/{view}.json")
}

/// A schema that stands alone. It is draft 7, which is the one that AsyncAPI tools read.
fn document(
    title: &str,
    settings: SchemaSettings,
    describe: impl FnOnce(&mut SchemaGenerator) -> Schema,
) -> Value {
    let mut generator = settings.into_generator();
    let mut schema = describe(&mut generator);
    schema.insert("definitions".into(), generator.take_definitions(false).into());
    for transform in generator.transforms_mut() {
        transform.transform(&mut schema);
    }
    schema.insert("$schema".into(), "http://json-schema.org/draft-07/schema#".into());
    schema.insert("title".into(), title.into());
    schema.to_value()
}

/// For what vppflow writes, to which a later release may add.
fn output_settings() -> SchemaSettings {
    SchemaSettings::draft07().for_serialize().with_transform(open::leave_open)
}

fn input(kind: Kind) -> Value {
    document(&kind.to_string(), SchemaSettings::draft07(), |generator| {
        let mut schema = kind.body_schema(generator).to_value();
        let properties = &mut schema["properties"];
        properties["id"] = generator.subschema_for::<Id>().into();
        properties["received_at"] = generator.subschema_for::<Option<Timestamp>>().into();
        if kind.is_signed() || kind.may_be_signed() {
            properties["signature"] = generator.subschema_for::<Signature>().into();
        }
        let mut required = schema["required"].as_array().cloned().unwrap_or_default();
        required.insert(0, "id".into());
        if let Some((_, plain, yuan)) = YUAN_FIELDS.iter().find(|(has, ..)| *has == kind) {
            schema["properties"][yuan] = schema["properties"][plain].clone();
            if required.contains(&json!(plain)) {
                required.retain(|name| name != plain);
                schema["oneOf"] = json!([{"required": [plain]}, {"required": [yuan]}]);
            }
        }
        schema["required"] = required.into();
        schema.try_into().expect("it is still an object")
    })
}

fn event(of: EventType) -> Value {
    document(of.name, output_settings(), |generator| {
        let mut schema = cloud_event(generator).to_value();
        schema["description"] = of.summary.into();
        schema["properties"]["type"] = json!({"const": of.name});
        schema["properties"]["data"] = (of.data_schema)(generator).into();
        schema.try_into().expect("it is still an object")
    })
}

fn cloud_event(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "object",
        "properties": {
            "specversion": {"const": "1.0"},
            "id": {"description": "<pool>-<seq>", "type": "string"},
            "source": {"description": "/vppflow/<pool>", "type": "string"},
            "type": {"type": "string"},
            "time": generator.subschema_for::<Timestamp>(),
            "seq": {"description": "Counts a pool's events, with no gap.", "type": "integer", "minimum": 1},
            "cause": {"description": "<kind>/<id> of the input.", "type": "string"},
            "data": {"type": "object"},
            "dataref": {"description": "Where data too large for a message is.", "type": "string"},
        },
        "required": ["specversion", "id", "source", "type", "seq", "cause"],
        "oneOf": [{"required": ["data"]}, {"required": ["dataref"]}],
    })
}

/// Stands for an event of any type.
struct AnyEvent;

impl JsonSchema for AnyEvent {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "CloudEvent".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        cloud_event(generator)
    }
}

fn reply(view: View) -> Value {
    let reply = match view {
        View::Status => Reply::<Status>::json_schema,
        View::Ledger => Reply::<Dated<LedgerEntry>>::json_schema,
        View::Inbox => Reply::<InboxItem>::json_schema,
        View::Briefings => Reply::<Briefing>::json_schema,
        View::Days => Reply::<DaySummary>::json_schema,
        View::Day => Reply::<DayCurves>::json_schema,
        View::Reliability => Reply::<Reliability>::json_schema,
        View::Streaks => Reply::<EnvelopeStreak>::json_schema,
        View::ToolCalls => Reply::<ToolCallItem>::json_schema,
        View::Proposals => Reply::<ProposalItem>::json_schema,
        View::Envelopes => Reply::<Envelope>::json_schema,
        View::EnvelopeTrial => Reply::<TrialItem>::json_schema,
        View::Connections => Reply::<GridConnection>::json_schema,
        View::Resources => Reply::<ResourceItem>::json_schema,
        View::Now => Reply::<NowItem>::json_schema,
        View::Units => Reply::<UnitNow>::json_schema,
        View::Loadings => Reply::<Loading>::json_schema,
        View::Overview => Reply::<Overview>::json_schema,
        View::ResourceDay => Reply::<ResourceDay>::json_schema,
        View::PowerForecasts => Reply::<PowerForecastItem>::json_schema,
        View::Reviews => Reply::<Dated<ReviewItem>>::json_schema,
        View::Reports => Reply::<ReportItem>::json_schema,
        View::Memory => Reply::<MemoryItem>::json_schema,
        View::Settlements => Reply::<Breakdown>::json_schema,
        View::Baselines => Reply::<BaselineItem>::json_schema,
        View::Months => Reply::<MonthSummary>::json_schema,
        View::Statements => Reply::<OwnerStatement>::json_schema,
        View::Receipts => Reply::<Dated<Receipt>>::json_schema,
        View::Alerts => Reply::<AlertItem>::json_schema,
        View::Rejected => Reply::<Dated<InputHandled>>::json_schema,
        View::Events => Reply::<AnyEvent>::json_schema,
        View::Lineage => Reply::<LineageItem>::json_schema,
        View::Trace => Reply::<TraceEvent>::json_schema,
        View::Cards => Reply::<Card>::json_schema,
    };
    document(&view.to_string(), output_settings(), reply)
}
