//! The subjects and their messages, as AsyncAPI 3.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use vppflow_domain::event::{Event, EventType};
use vppflow_domain::kind::Kind;

use super::{REQUEST_PATH, event_path, input_path, reply_path};
use crate::views::View;

#[derive(Default)]
struct Api {
    channels: Map<String, Value>,
    operations: Map<String, Value>,
}

pub fn document() -> Value {
    let mut api = Api::default();
    for kind in Kind::ALL {
        let name = format!("in_{kind}");
        let messages = json!({kind.to_string(): message(&input_path(kind))});
        api.channel(&name, Some(format!("vpp.in.{{pool}}.{kind}")), messages);
        api.operation(&name, "receive", format!("Decided by the {} role.", kind.role()));
    }

    let mut topics: BTreeMap<&str, Vec<EventType>> = BTreeMap::new();
    for event in Event::catalogue() {
        topics.entry(event.topic).or_default().push(event);
    }
    for (topic, events) in topics {
        let named = |event: &EventType| {
            let mut message = message(&event_path(event.name));
            message["contentType"] = "application/cloudevents+json".into();
            (event.name.to_owned(), message)
        };
        let messages: Map<_, _> = events.iter().map(named).collect();
        let subjects = match topic {
            "dispatch" => vec![("dispatch", ".{unit}"), ("simulated", ".{unit}")],
            topic => vec![(topic, "")],
        };
        for (topic, unit) in subjects {
            let name = format!("out_{}", topic.replace('.', "_"));
            api.channel(
                &name,
                Some(format!("vpp.out.{{pool}}.{topic}{unit}")),
                messages.clone().into(),
            );
            api.operation(&name, "send", "Kept in the stream VPP_OUT.".into());
        }
    }

    for view in View::ALL {
        let (name, reply) = (format!("query_{view}"), format!("reply_{view}"));
        let request = json!({"request": message(REQUEST_PATH)});
        api.channel(&name, Some(format!("vpp.query.{{pool}}.{view}")), request);
        api.channel(&reply, None, json!({"reply": message(&reply_path(view))}));
        api.operation(&name, "receive", "Answered on the request's reply subject.".into());
        api.operations[&name]["reply"] =
            json!({"channel": {"$ref": format!("#/channels/{reply}")}});
    }

    json!({
        "asyncapi": "3.0.0",
        "info": {
            "title": "vppflow",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "The daily cycle of a virtual power plant. Operations are as vppflow sees them.",
        },
        "defaultContentType": "application/json",
        "servers": {"local": {"host": "127.0.0.1:4222", "protocol": "nats"}},
        "channels": api.channels,
        "operations": api.operations,
    })
}

fn message(schema_path: &str) -> Value {
    json!({"payload": {"$ref": format!("./{schema_path}")}})
}

impl Api {
    fn channel(&mut self, name: &str, address: Option<String>, messages: Value) {
        let mut channel = json!({"address": address, "messages": messages});
        for (parameter, meaning) in [("pool", "The pool's id."), ("unit", "The unit's id.")] {
            if address.as_ref().is_some_and(|address| address.contains(&format!("{{{parameter}}}")))
            {
                channel["parameters"][parameter] = json!({"description": meaning});
            }
        }
        self.channels.insert(name.to_owned(), channel);
    }

    fn operation(&mut self, name: &str, action: &str, summary: String) {
        let channel = json!({"$ref": format!("#/channels/{name}")});
        self.operations.insert(
            name.to_owned(),
            json!({"action": action, "summary": summary, "channel": channel}),
        );
    }
}
