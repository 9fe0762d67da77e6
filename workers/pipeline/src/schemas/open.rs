//! Schemas that the messages of a later release still fit: it may add values, variants and fields.

use schemars::Schema;
use schemars::transform::transform_subschemas;
use serde_json::{Value, json};

/// Opens every enum and object in it. The known values stay listed, for readers and generators.
pub(super) fn leave_open(schema: &mut Schema) {
    if let Some(mut known) = texts(schema) {
        known.push(json!({"type": "string", "description": "A value of a later release."}));
        schema.remove("enum");
        schema.remove("oneOf");
        schema.insert("anyOf".into(), known.into());
        return;
    }
    if schema.get("properties").is_some()
        && schema.get("additionalProperties") == Some(&json!(false))
    {
        schema.remove("additionalProperties");
    }
    transform_subschemas(&mut leave_open, schema);
    if let Some(Value::Array(variants)) = schema.get_mut("oneOf")
        && let Some(other) = other_variant(variants)
    {
        variants.push(other);
    }
}

/// The alternatives of a schema that is a choice of texts.
fn texts(schema: &Schema) -> Option<Vec<Value>> {
    if let Some(values) = schema.get("enum") {
        return Some(vec![json!({"enum": values})]);
    }
    let alternatives = schema.get("oneOf")?.as_array()?;
    alternatives.iter().all(|it| it["type"] == "string").then(|| alternatives.clone())
}

/// For objects that one field tells apart, the variant that has any other text there.
fn other_variant(variants: &[Value]) -> Option<Value> {
    variants.first()?["properties"].as_object()?.keys().find_map(|tag| {
        let known = variants.iter().map(|variant| variant["properties"][tag].get("const"));
        let known: Vec<_> = known.collect::<Option<_>>()?;
        Some(json!({
            "description": "A variant of a later release.",
            "type": "object",
            "properties": {tag: {"type": "string", "not": {"enum": known}}},
            "required": [tag],
        }))
    })
}
