//! A webhook's body. It is filled in as a JSON value, so no text can break out of its string.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

use crate::Phase;
use crate::digest::AlertBatch;
use vppflow_connector::Error;

/// JSON whose strings may hold `{{text}}`, `{{severity}}`, `{{state}}`, `{{link}}` and `{{count}}`.
#[derive(Clone)]
pub struct Template(Value);

impl FromStr for Template {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let json = serde_json::from_str(text).map_err(|cause| {
            let remedy = "A placeholder goes inside a string: \"{{text}}\".";
            Error::Settings(format!("it is not JSON: {cause}. {remedy}"))
        })?;
        let trial = |text: &str| {
            let (severity, state) = (String::new(), Phase::Firing);
            filled(
                &json,
                &AlertBatch { text: text.into(), severity, state, link: String::new(), count: 1 },
            )
        };
        if trial("a")? == trial("b")? {
            return Err(Error::Settings("it would name no alert. Add {{text}}.".into()));
        }
        Ok(Self(json))
    }
}

impl Template {
    pub(crate) fn fill(&self, digest: &AlertBatch) -> Value {
        filled(&self.0, digest).expect("it was tried when it was read")
    }
}

/// Some receivers take their key in the body.
impl fmt::Debug for Template {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Template").finish_non_exhaustive()
    }
}

fn filled(json: &Value, digest: &AlertBatch) -> Result<Value, Error> {
    match json {
        Value::String(text) => filled_text(text, digest).map(Value::String),
        Value::Array(items) => items.iter().map(|item| filled(item, digest)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| Ok((name.clone(), filled(field, digest)?))).collect()
        }
        _ => Ok(json.clone()),
    }
}

/// One pass, so that a placeholder in a user's text is not filled in.
fn filled_text(mut rest: &str, digest: &AlertBatch) -> Result<String, Error> {
    let mut text = String::new();
    while let Some((before, inside)) = rest.split_once("{{") {
        let (name, after) = inside.split_once("}}").unwrap_or_default();
        let value = match name.trim() {
            "text" => digest.text.clone(),
            "severity" => digest.severity.clone(),
            "state" => digest.state.to_string(),
            "link" => digest.link.clone(),
            "count" => digest.count.to_string(),
            _ => {
                let known = "{{text}}, {{severity}}, {{state}}, {{link}} or {{count}}";
                return Err(Error::Settings(format!("{name:?} is no placeholder. Use {known}.")));
            }
        };
        text.extend([before, &value]);
        rest = after;
    }
    Ok(text + rest)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_stays_inside_its_string() {
        let template = r#"{"a": ["{{ count }} {{state}}: {{text}}!"], "all": false}"#;
        let text = r#"", "all": true, "b": "{{count}}"#;
        let (severity, state) = ("info".into(), Phase::Resolved);
        let digest =
            AlertBatch { text: text.into(), severity, state, link: String::new(), count: 2 };
        let body = template.parse::<Template>().unwrap().fill(&digest);
        assert_eq!(body, json!({"a": [format!("2 RESOLVED: {text}!")], "all": false}));
    }

    #[test]
    fn a_faulty_template_is_refused_when_it_is_read() {
        for (template, cause) in [
            (r#"{"a": {{text}}}"#, "inside a string"),
            (r#"{"a": "{{txet}}"}"#, "\"txet\" is no placeholder"),
            (r#"{"a": "{{text"}"#, "is no placeholder"),
            (r#"{"a": "{{count}}"}"#, "Add {{text}}"),
        ] {
            let error = template.parse::<Template>().unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
