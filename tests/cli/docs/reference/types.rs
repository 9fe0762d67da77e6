//! JSON Schemas as tables of fields.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{section, table};
use crate::pool::parse;

/// Types that have a page or a section of their own.
const EXPLAINED_ELSEWHERE: [(&str, &str); 7] = [
    ("AlertCode", "[alert code](errors.md#alerts)"),
    ("CheckCode", "[check code](errors.md#checks)"),
    ("CloudEvent", "[event](events.md)"),
    ("Code", "[error code](errors.md#rejections)"),
    ("Market", "[market](markets.md#profiles)"),
    ("MarketOverrides", "[a profile with overrides](markets.md)"),
    ("TraceEvent", "[trace event](traces.md#the-canonical-format)"),
];

const OR_NULL: &str = " or `null`";

/// What `vppflow schemas` would write now, whatever is in `schemas/`.
pub struct Schemas(BTreeMap<String, String>);

impl Schemas {
    pub fn generated() -> Self {
        Self(vppflow_pipeline::schemas::files())
    }

    pub fn get(&self, name: &str) -> Value {
        parse(&self.0[&format!("{name}.json")])
    }
}

/// A schema's doc comment.
pub fn meaning(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ")
}

/// The choices that a schema offers, less the one that stands for those of later releases.
fn alternatives(schema: &Value) -> Vec<&Value> {
    let all = ["anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    all.filter(|it| !meaning(it).ends_with("of a later release.")).collect()
}

/// The values of an enum, each with its doc comment. Any other schema has none.
pub fn values(schema: &Value) -> Vec<(String, String)> {
    let listed = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const"));
    let own = listed.filter_map(|it| Some((it.as_str()?.to_owned(), meaning(schema))));
    own.chain(alternatives(schema).into_iter().flat_map(values)).collect()
}

fn fields(schema: &Value) -> BTreeMap<&String, &Value> {
    schema["properties"].as_object().into_iter().flatten().collect()
}

fn quoted<'a>(names: impl Iterator<Item = &'a String>) -> String {
    Vec::from_iter(names.map(|name| format!("`{name}`"))).join(", ")
}

/// The named types that the pages have mentioned so far.
#[derive(Default)]
pub struct Types {
    page: &'static str,
    /// The page that explains each, by its name and its fields.
    pages: BTreeMap<(String, Vec<String>), &'static str>,
    /// The texts of those that the present page explains.
    texts: BTreeMap<String, String>,
}

impl Types {
    pub fn begin(&mut self, page: &'static str) {
        self.page = page;
    }

    /// The end of the present page, which explains the types that are new on it.
    pub fn end(&mut self) -> String {
        let texts = std::mem::take(&mut self.texts).into_iter();
        let sections = texts.map(|(name, text)| section(&format!("### Type {name}"), &text));
        format!("\n## Types\n{}", String::from_iter(sections))
    }

    /// An object's fields. `document` holds the definitions that they refer to.
    pub fn table(&mut self, object: &Value, document: &Value) -> String {
        // A field with two spellings is required under one of them.
        let lists = [&object["required"], &object["oneOf"][0]["required"]];
        let lists = lists.into_iter().filter_map(Value::as_array);
        let required: BTreeSet<_> = lists.flatten().filter_map(Value::as_str).collect();
        let mut fields = Vec::from_iter(fields(object));
        if fields.is_empty() {
            return String::new();
        }
        fields.sort_by_key(|(name, _)| !required.contains(name.as_str()));
        let row = |(name, field): (&String, &Value)| {
            let of = self.name(field, document);
            let of = match (required.contains(name.as_str()), &field["default"]) {
                (true, _) => of,
                (false, default @ (Value::Bool(_) | Value::Number(_) | Value::String(_))) => {
                    format!("{of}; default `{}`", default.to_string().trim_matches('"'))
                }
                (false, _) => format!("{}; optional", of.trim_end_matches(OR_NULL)),
            };
            let meaning = match name.split_once("_yuan") {
                Some((start, end)) => {
                    format!("Another spelling of `{start}{end}`, for pools in CNY.")
                }
                None => meaning(field),
            };
            vec![format!("`{name}`"), of, meaning]
        };
        table(&["Field", "Type", "Meaning"], fields.into_iter().map(row))
    }

    /// What a field's type is called, in a few words or as a link.
    pub fn name(&mut self, schema: &Value, document: &Value) -> String {
        if let Some(path) = schema["$ref"].as_str() {
            return self.refer_to(path.rsplit('/').next().unwrap(), document);
        }
        if let Some(only) = schema["allOf"].get(0) {
            return self.name(only, document);
        }
        if let values @ [_, ..] = &values(schema)[..] {
            return quoted(values.iter().map(|(value, _)| value));
        }
        let kinds = schema["type"].as_array().cloned().unwrap_or(vec![schema["type"].clone()]);
        let mut names = Vec::new();
        for kind in kinds.iter().filter_map(Value::as_str) {
            let keyed = schema["patternProperties"].as_object().and_then(|it| it.values().next());
            let entry = keyed.or(schema.get("additionalProperties")).filter(|it| it.is_object());
            names.push(match (kind, schema.get("items"), entry) {
                ("array", Some(item), _) => format!("list of {}", self.member(item, document)),
                ("array", None, _) => "list".into(),
                ("object", _, Some(entry)) => format!("map to {}", self.member(entry, document)),
                ("null", ..) => "`null`".into(),
                _ => kind.into(),
            });
        }
        names.extend(alternatives(schema).into_iter().map(|it| self.name(it, document)));
        if names.is_empty() { "any JSON".into() } else { names.join(" or ") }
    }

    /// The name of what a list, a map or a series holds.
    fn member(&mut self, schema: &Value, document: &Value) -> String {
        let name = self.name(schema, document);
        if name.ends_with(OR_NULL) { format!("({name})") } else { name }
    }

    fn refer_to(&mut self, name: &str, document: &Value) -> String {
        if let Some((_, link)) = EXPLAINED_ELSEWHERE.iter().find(|(known, _)| *known == name) {
            return (*link).into();
        }
        let schema = &document["definitions"][name];
        if name.starts_with("SeriesOf") {
            let value = &schema["properties"]["values"]["items"];
            return format!("series of {}", self.member(value, document));
        }
        let values = values(schema);
        let is_bare = |(_, own): &(String, String)| own.is_empty() || *own == meaning(schema);
        if !values.is_empty() && values.iter().all(is_bare) {
            return quoted(values.iter().map(|(value, _)| value));
        }
        if fields(schema).is_empty() && alternatives(schema).is_empty() {
            return name.into();
        }
        let key = (name.to_owned(), fields(schema).into_keys().cloned().collect());
        if !self.pages.contains_key(&key) {
            self.pages.insert(key.clone(), self.page);
            let text = self.explain(schema, document);
            let earlier = self.texts.insert(name.into(), text);
            assert!(earlier.is_none(), "Two types on {} are called {name}. Rename one.", self.page);
        }
        let page = Some(self.pages[&key]).filter(|&page| page != self.page).unwrap_or_default();
        format!("[{name}]({page}#type-{})", name.to_lowercase())
    }

    /// A type's doc comment, its fields, and its values or its forms.
    fn explain(&mut self, schema: &Value, document: &Value) -> String {
        let mut parts = vec![meaning(schema), self.table(schema, document)];
        let values = values(schema);
        if values.is_empty() {
            for (at, form) in alternatives(schema).into_iter().enumerate() {
                let word = if at == 0 { "Either" } else { "Or" };
                parts.push(match self.table(form, document) {
                    table if table.is_empty() => format!("{word}: {}.", self.name(form, document)),
                    table => format!("{}\n\n{table}", format!("{word}: {}", meaning(form)).trim()),
                });
            }
        } else {
            let rows =
                values.into_iter().map(|(value, meaning)| vec![format!("`{value}`"), meaning]);
            parts.push(table(&["Value", "Meaning"], rows));
        }
        Vec::from_iter(parts.iter().map(|it| it.trim()).filter(|it| !it.is_empty())).join("\n\n")
    }
}
