//! An input that someone wrote out as JSON or TOML.

use std::path::Path;

use rust_decimal::Decimal;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use toml::de::{DeTable, DeValue};
use vppflow_domain::digest::Digest;
use vppflow_domain::id::Id;
use vppflow_domain::kind::Kind;
use vppflow_domain::limits::DEPTH;
use vppflow_domain::members::Members;
use vppflow_domain::product::Product;
use vppflow_domain::time::Timestamp;

use crate::text::{self, MAX_FILE_BYTES, MIB};
use crate::unit::padded_to;
use crate::{Encoding, FileError};

/// What NATS takes in one message by default. Parsed, TOML is up to 300 times as large.
const MAX_TOML_BYTES: u64 = MIB;

/// The kinds that can also come as a table.
const TABLE_KINDS: [Kind; 10] = [
    Kind::PowerForecast,
    Kind::Prices,
    Kind::Resources,
    Kind::Award,
    Kind::Contract,
    Kind::Metering,
    Kind::SiteReadings,
    Kind::Trade,
    Kind::ReserveAward,
    Kind::Activation,
];
/// The kinds that are tables only in a file with one of the [`TABLE_EXTENSIONS`].
const MOSTLY_MESSAGES: [Kind; 3] = [Kind::Availability, Kind::Adjustment, Kind::Bid];
const TABLE_EXTENSIONS: [&str; 5] = ["csv", "tsv", "txt", "xlsx", "xls"];
/// JSON with none of these at its top level is a table, such as an exchange's export.
const MESSAGE_FIELDS: &str = "id market_date resources retire connections retire_connections \
    day_ahead real_time real_time_long real_time_short intraday reserves drivers forecast";

/// What the sender puts on a body, in place of what the file says.
#[derive(Clone, Debug, Default)]
pub struct Stamp {
    pub id: Option<Id>,
    pub received_at: Option<Timestamp>,
}

/// The body that a file holds, with its numbers as they were written. `None` for a table.
pub fn read(path: &Path, kind: Kind, stamp: &Stamp) -> Result<Option<String>, FileError> {
    read_in(None, path, kind, stamp)
}

/// As [`read`], in the encoding that the user may have named.
pub fn read_in(
    encoding: Option<Encoding>,
    path: &Path,
    kind: Kind,
    stamp: &Stamp,
) -> Result<Option<String>, FileError> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let can_be_table = TABLE_KINDS.contains(&kind) && path != Path::new("-");
    if can_be_table && extension != "json" && extension != "toml"
        || MOSTLY_MESSAGES.contains(&kind) && TABLE_EXTENSIONS.contains(&extension.as_str())
    {
        return Ok(None);
    }
    let remedy = "Save the file again as UTF-8, or pass --encoding to `vppflow send`.";
    let (text, _) = text::read_bytes(path, MAX_FILE_BYTES)
        .and_then(|bytes| text::decode_as(&bytes, encoding, remedy))
        .map_err(|error| error.in_file(path))?;
    let looks_like_json = text.trim_start().starts_with('{') || extension == "json";
    let json =
        if looks_like_json { text } else { from_toml(&text).map_err(|it| it.in_file(path))? };

    let members = serde_json::from_str::<Members<'_>>(&json);
    let is_table = match &members {
        Ok(members) => {
            !members.0.iter().any(|(name, _)| MESSAGE_FIELDS.split(' ').any(|it| it == name))
        }
        Err(error) => error.is_data(),
    };
    if can_be_table && looks_like_json && is_table {
        return Ok(None);
    }
    // What is not an object goes as it is, for the pipeline to refuse where all can see it.
    Ok(Some(members.map_or_else(|_| json.clone(), |members| stamp.on(members))))
}

/// A message that [`read`] gave, for the product that the user has named beside it.
pub fn for_product(json: &str, kind: Kind, product: &Product) -> Result<String, FileError> {
    use Kind::{Activation, Award, Bid, BidRequest, ReserveAward};
    if ![BidRequest, Bid, Award, ReserveAward, Activation].contains(&kind) {
        let cause = format!("--product does not apply to a message of {kind}. Leave it out.");
        return Err(FileError::new(cause));
    }
    let Ok(mut members) = serde_json::from_str::<Members<'_>>(json) else { return Ok(json.into()) };
    let given = to_raw_value(product).expect("it is text");
    match members.0.iter().find(|(name, _)| name == "product") {
        None => members.0.push(("product".into(), &given)),
        Some((_, own)) if own.get() == given.get() => {}
        Some(_) => {
            let cause =
                format!("The message is for another product than {product}. Leave --product out.");
            return Err(FileError::new(cause));
        }
    }
    Ok(serde_json::to_string(&members).expect("the names are text"))
}

impl Stamp {
    /// Names the bodies that a table came to. Unless an id is given or a body has its own, the same
    /// content gets the same id, so that a table can be sent twice.
    pub fn on_parts(&self, kind: Kind, bodies: Vec<Value>) -> Vec<String> {
        let parts = bodies.len();
        let name = |(part, mut body): (usize, Value)| {
            respell_money(kind, &mut body);
            // Whoever sends a row again, it is the same row.
            let by = body.as_object_mut().and_then(|fields| fields.remove("by"));
            let date =
                body["market_date"].as_str().map(|date| format!("{date}-")).unwrap_or_default();
            body["id"] = json!(match &self.id {
                Some(id) if parts == 1 => id.to_string(),
                Some(id) => format!("{id}-{part}"),
                None if let Some(own) = body["id"].as_str() => own.to_owned(),
                None => format!("{kind}-{date}{:.12}", Digest::of_json(&body)),
            });
            if let Some(by) = by {
                body["by"] = by;
            }
            if let Some(time) = self.received_at {
                body["received_at"] = json!(time);
            }
            body.to_string()
        };
        (1..).zip(bodies).map(name).collect()
    }

    fn on(&self, members: Members<'_>) -> String {
        let id = self.id.as_ref().map(|id| ("id", id.to_string()));
        let time = self.received_at.map(|time| ("received_at", time.to_string()));
        let raw = |(name, text)| Some((name, to_raw_value(&text).ok()?));
        let given: Vec<(&str, _)> = id.into_iter().chain(time).filter_map(raw).collect();
        let mut members = members;
        members.0.retain(|(name, _)| given.iter().all(|(stamped, _)| name != stamped));
        members.0.extend(given.iter().map(|(name, value)| (name.to_string(), value.as_ref())));
        serde_json::to_string(&members).expect("the names are text")
    }
}

/// Contracts, trades and adjustments add up, so however their money is spelt, they must get the same id.
fn respell_money(kind: Kind, body: &mut Value) {
    let respell = |value: &mut Value, least_places: u32| {
        if let Some(Ok(figure)) = value.as_str().map(str::parse::<Decimal>) {
            *value = json!(padded_to(figure, least_places).to_string());
        }
    };
    match kind {
        Kind::Adjustment => respell(&mut body["amount"], 2),
        Kind::Contract | Kind::Trade => {
            let prices = body["price_per_mwh"]["values"].as_array_mut();
            prices.into_iter().flatten().for_each(|price| respell(price, 0));
        }
        _ => {}
    }
}

fn from_toml(text: &str) -> Result<String, FileError> {
    text::check_size(text.len(), MAX_TOML_BYTES)
        .map_err(|error| FileError::new(format!("{error} JSON and tables may be larger.")))?;
    let table = DeTable::parse(text).map_err(|error| {
        let before = &text[..error.span().map_or(0, |span| span.start)];
        let cause = format!("This is neither JSON nor TOML: {}.", error.message());
        FileError::at(format_args!("line {}", before.split('\n').count()), cause)
    })?;
    let json = as_json(&DeValue::Table(table.into_inner()), DEPTH).ok_or_else(|| {
        FileError::new(format!(
            "It nests more than {DEPTH} levels deep. No message needs that many."
        ))
    })?;
    Ok(json.to_string())
}

/// Fractions become text, so that they never pass through a float. `None` if it has more levels.
fn as_json(value: &DeValue<'_>, levels: usize) -> Option<Value> {
    Some(match value {
        DeValue::String(text) => json!(text),
        DeValue::Boolean(value) => json!(value),
        DeValue::Float(number) => json!(number.as_str()),
        DeValue::Datetime(time) => json!(time.to_string()),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
            .map_or_else(|_| json!(number.to_string()), |number| json!(number)),
        DeValue::Array(_) | DeValue::Table(_) if levels == 0 => return None,
        DeValue::Array(items) => {
            items.iter().map(|item| as_json(item.get_ref(), levels - 1)).collect::<Option<_>>()?
        }
        DeValue::Table(fields) => fields
            .iter()
            .map(|(name, it)| Some((name.get_ref().as_ref(), as_json(it.get_ref(), levels - 1)?)))
            .collect::<Option<_>>()?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(
        name: &str,
        text: &str,
        kind: Kind,
        stamp: &Stamp,
    ) -> Result<Option<String>, FileError> {
        let dir = tempfile::tempdir().unwrap();
        std::fs::write(dir.path().join(name), text).unwrap();
        read(&dir.path().join(name), kind, stamp)
    }

    #[test]
    fn toml_keeps_the_digits_that_were_written() {
        let toml = "a = 0.12345678901234567890\nb = 1_000\nc = 2026-03-15\n[d]\ne = [420.00]";
        let json =
            r#"{"a":"0.12345678901234567890","b":1000,"c":"2026-03-15","d":{"e":["420.00"]}}"#;
        assert_eq!(body("x.toml", toml, Kind::Award, &Stamp::default()), Ok(Some(json.into())));
    }

    #[test]
    fn broken_toml_names_its_line() {
        let error = body("x.toml", "a = 1\nb = \n", Kind::Pool, &Stamp::default()).unwrap_err();
        assert!(error.to_string().contains("x.toml: line 2"), "{error}");
    }

    #[test]
    fn a_stamp_replaces_the_id_and_touches_nothing_else() {
        let stamp = Stamp { id: "new".parse().ok(), received_at: None };
        let stamped = body("x.json", r#"{"id": "old", "a": 1.10, "a": 2}"#, Kind::Award, &stamp);
        assert_eq!(stamped, Ok(Some(r#"{"a":1.10,"a":2,"id":"new"}"#.into())));
    }

    #[test]
    fn json_rows_are_a_table() {
        for rows in [r#"[{"date": "2026-03-15"}]"#, r#"{"data": []}"#] {
            assert_eq!(body("x.json", rows, Kind::Prices, &Stamp::default()), Ok(None));
        }
    }
}
