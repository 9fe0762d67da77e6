//! The pages on inputs, events, views and markets.

use serde_json::{Value, json};
use vppflow_domain::event::Event;
use vppflow_domain::kind::Kind;
use vppflow_domain::market::{Market, Profile};
use vppflow_pipeline::views::View;

use super::types::{Schemas, Types, meaning, values};
use super::{section, table};

/// The page's opening explains these, since any input has them.
const COMMON_FIELDS: [&str; 3] = ["id", "received_at", "signature"];

fn link_to(heading: &str) -> String {
    format!("[`{heading}`](#{})", heading.to_lowercase())
}

pub fn inputs(schemas: &Schemas, types: &mut Types) -> String {
    types.begin("inputs.md");
    let (mut rows, mut sections) = (Vec::new(), String::new());
    for kind in Kind::ALL {
        let mut schema = schemas.get(&format!("inputs/{kind}"));
        let fields = schema["properties"].as_object_mut().unwrap();
        fields.retain(|name, _| !COMMON_FIELDS.contains(&name.as_str()));
        assert_ne!(meaning(&schema), "", "The body of {kind} needs a doc comment.");
        let signed = match (kind.is_signed(), kind.may_be_signed()) {
            (true, _) => "Yes",
            (_, true) => "From the console",
            _ => "No",
        };
        let unknown = if schema["additionalProperties"] == false { "Rejected" } else { "Ignored" };
        let name = kind.to_string();
        rows.push(vec![link_to(&name), kind.role().to_string(), signed.into(), unknown.into()]);
        let text = format!("{}\n\n{}", meaning(&schema), types.table(&schema, &schema));
        sections += &section(&format!("### `{name}`"), &text);
    }
    let kinds = table(&["Kind", "Worker role", "Signed in a live pool", "Unknown fields"], rows);
    section("## Kinds", &kinds) + &sections + &types.end()
}

pub fn events(schemas: &Schemas, types: &mut Types) -> String {
    types.begin("events.md");
    let (mut rows, mut sections) = (Vec::new(), String::new());
    for event in Event::catalogue() {
        let schema = schemas.get(&format!("events/{}", event.name));
        rows.push(vec![format!("`{}`", event.topic), link_to(event.name), event.summary.into()]);
        let fields = types.table(&schema["properties"]["data"], &schema);
        sections += &section(&format!("### `{}`", event.name), &fields);
    }
    section("## Topics", &table(&["Topic", "Type", "Meaning"], rows)) + &sections + &types.end()
}

pub fn views(schemas: &Schemas, types: &mut Types) -> String {
    types.begin("views.md");
    let row = |(view, meaning): (String, String)| {
        assert_ne!(meaning, "", "The view {view} needs a doc comment.");
        let reply = schemas.get(&format!("views/{view}"));
        let item = types.name(&reply["anyOf"][0]["properties"]["items"]["items"], &reply);
        vec![format!("`{view}`"), item, meaning]
    };
    let views = values(schemars::schema_for!(View).as_value());
    let views = table(&["View", "Item", "What it lists"], views.into_iter().map(row));
    let request = schemas.get("views/request");
    let fields = types.table(&request, &request);
    section("## The views", &views) + &section("## The request", &fields) + &types.end()
}

pub fn markets(schemas: &Schemas) -> String {
    let definitions = &schemas.get("views/status")["definitions"];
    let market = |(name, _): (String, String)| {
        json!(Market::from(serde_json::from_value::<Profile>(name.into()).unwrap()))
    };
    let markets = Vec::from_iter(values(&definitions["Profile"]).into_iter().map(market));
    let text = |value: &Value| match value {
        Value::Null => "–".to_owned(),
        Value::String(text) => text.clone(),
        Value::Object(named) => Vec::from_iter(named.keys().map(|it| format!("`{it}`"))).join(", "),
        other => other.to_string(),
    };
    let fields = definitions["Market"]["properties"].as_object().unwrap();
    let rows = fields.iter().filter(|(name, _)| *name != "profile").map(|(name, field)| {
        let figures = markets.iter().map(|market| text(&market[name]));
        [format!("`{name}`")].into_iter().chain(figures).chain([meaning(field)]).collect()
    });
    let names = Vec::from_iter(markets.iter().map(|it| format!("`{}`", text(&it["profile"]))));
    let head = ["Field"].into_iter().chain(names.iter().map(String::as_str)).chain(["Meaning"]);
    section("## Profiles", &table(&Vec::from_iter(head), rows))
}
