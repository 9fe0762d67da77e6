//! The bodies that a step sends: from what it says, and from its file.

use std::path::Path;

use serde_json::{Map, Value, json};
use vppflow_domain::kind::Kind;
use vppflow_domain::market::Market;
use vppflow_domain::time::Date;
use vppflow_files::Options;
use vppflow_files::inputs::{self, Inputs};
use vppflow_files::message::{self, Stamp};
use vppflow_pipeline::body::Body;

use crate::node::{Fault, Node, Place, Shape};
use crate::series;
use crate::time::{self, Time};

/// The JSON that a value stands for. `date` is the `market_date` of what holds it.
pub fn to_json(node: &Node, market: Option<&Market>, date: Option<Date>) -> Result<Value, Fault> {
    let each = |nodes: Vec<&Node>| -> Result<Vec<Value>, Fault> {
        nodes.into_iter().map(|node| to_json(node, market, date)).collect()
    };
    Ok(match &node.shape {
        Shape::Quoted(text) => json!(text),
        Shape::Bare(text) => match Time::local(text) {
            Some(time) => json!(time.resolve(node, market, None)?),
            None => scalar(text),
        },
        Shape::List(items) => each(items.iter().collect())?.into(),
        Shape::Map(_) if series::is_short(node) => {
            let (day, values) = series::spread(node, market, date)?;
            json!(day.series(each(values)?))
        }
        Shape::Map(entries) => {
            let date = node.get("market_date").and_then(|it| it.parse().ok()).or(date);
            let mut fields = Map::new();
            for entry in entries {
                let value = &entry.value;
                // These are plain lists, with a value for each interval. A day's load is a series.
                let json = match (series::is_short(value), entry.key.as_str()) {
                    (true, "segments") => each(series::spread(value, market, date)?.1)?.into(),
                    (true, "load_mw") if date.is_some() => to_json(value, market, date)?,
                    (true, "max_mw" | "min_mw" | "export_mw" | "import_mw" | "load_mw") => {
                        each(series::by_wall_clock(value, time::needed(market, value)?)?)?.into()
                    }
                    _ => to_json(value, market, date)?,
                };
                fields.insert(entry.key.clone(), json);
            }
            fields.into()
        }
    })
}

/// Fractions become text, so that they never pass through a float.
pub fn scalar(text: &str) -> Value {
    match text {
        "null" | "~" => Value::Null,
        "true" | "false" => json!(text == "true"),
        _ => match text.parse::<i64>() {
            Ok(whole) if whole.to_string() == text => json!(whole),
            _ => json!(text),
        },
    }
}

pub enum Content {
    Message(Value),
    Table(Inputs),
}

/// A file as `vppflow send` reads it. `options` has the pool's market, if there is a pool yet.
pub fn read(path: &Path, kind: Kind, options: &Options, step: &Place) -> Result<Content, Fault> {
    match message::read(path, kind, &Stamp::default()).map_err(|error| step.fault(error))? {
        Some(text) => {
            let unfit = |refusal| step.fault(format!("{}: {refusal}", path.display()));
            Ok(Content::Message(Body::read(text.as_bytes()).map_err(unfit)?.signable().0))
        }
        None if options.market.is_none() => {
            Err(step.fault("A table needs the pool's market. Send the `pool` first."))
        }
        None => inputs::read(path, kind, options).map(Content::Table).map_err(|it| step.fault(it)),
    }
}
