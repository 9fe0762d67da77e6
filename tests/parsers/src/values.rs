//! Numbers, times, names, keys, a narration's figures, and bytes as text.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use serde_json::{Value, json};
use vppflow_domain::digest::Digest;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::narration::Narration;
use vppflow_domain::number::{self, NumberError};
use vppflow_domain::refusal::Code;
use vppflow_domain::signature::{holds_a_seed, user_key};
use vppflow_domain::time::{ClockTime, Date, Month, TimeZone, Timestamp};
use vppflow_domain::units::Mw;
use vppflow_files::decode;

use crate::{Parser, texts};

pub const PARSERS: &[Parser] = &[
    Parser { name: "number", samples: numbers, check: |it| number(&lossy(it)), cases: 20_000 },
    Parser { name: "time", samples: times, check: |it| time(&lossy(it)), cases: 20_000 },
    Parser { name: "name", samples: names, check: |it| name(&lossy(it)), cases: 5_000 },
    Parser { name: "narration", samples: prose, check: |it| narration(&lossy(it)), cases: 2_000 },
    Parser { name: "text", samples: encoded, check: text, cases: 2_000 },
];

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// What it prints reads as the same value.
fn round_trip<T: FromStr<Err: Debug> + Display + PartialEq + Debug>(text: &str) -> Option<T> {
    let value: T = text.parse().ok()?;
    assert_eq!(value.to_string().parse::<T>().unwrap(), value);
    Some(value)
}

fn numbers() -> Vec<Vec<u8>> {
    texts(["12.500", "-0.25", "+1.5e3", ".5E-2", "999999999.99999999999999999999999", "7."])
}

/// The standard library's floats have the same grammar, but for `inf` and `NaN`.
fn number(text: &str) -> bool {
    let float = text.parse::<f64>().ok().filter(|_| !text.contains(['n', 'N']));
    match (number::parse(text), float) {
        (Ok(exact), Some(float)) => {
            let near: f64 = exact.to_string().parse().unwrap();
            assert!((near - float).abs() <= float.abs() * 1e-15 + 1e-28, "{exact} is not {float}");
            let mw = round_trip::<Mw>(text).unwrap();
            assert_eq!(serde_json::from_value::<Mw>(json!(mw)).unwrap(), mw);
            return true;
        }
        (Err(NumberError::TooLarge(_)), Some(float)) => assert!(float.abs() >= 1e9),
        (Err(NumberError::Malformed(_)), None) => {}
        differing => panic!("{differing:?}"),
    }
    false
}

fn times() -> Vec<Vec<u8>> {
    texts(["2024-02-29", "2026-03", "09:30", "2026-03-14T16:00:00.5+08:00", "Europe/Berlin"])
}

fn time(text: &str) -> bool {
    let date = round_trip::<Date>(text).map(|date| date.to_string());
    assert_eq!(date.as_deref(), is_a_date(text).then_some(text));
    let month = round_trip::<Month>(text).map(|month| month.to_string());
    assert_eq!(month.as_deref(), is_a_date(&format!("{text}-01")).then_some(text));
    let clock = round_trip::<ClockTime>(text).map(ClockTime::minutes_after_midnight);
    let minutes = match numbers_in(text, "00:00").as_deref() {
        Some(&[hour @ 0..24, minute @ 0..60]) => Some(hour * 60 + minute),
        _ => None,
    };
    assert_eq!(clock, minutes);
    let (instant, zone) = (round_trip::<Timestamp>(text), round_trip::<TimeZone>(text));
    date.or(month).is_some() || clock.is_some() || instant.is_some() || zone.is_some()
}

fn is_a_date(text: &str) -> bool {
    let Some(&[year @ 1900..=3100, month @ 1..13, day]) = numbers_in(text, "0000-00-00").as_deref()
    else {
        return false;
    };
    let february = if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) { 29 } else { 28 };
    (1..=[31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month - 1]).contains(&day)
}

/// The numbers of a text that has digits where `form` has zeros, and is like it elsewhere.
fn numbers_in(text: &str, form: &str) -> Option<Vec<usize>> {
    let is_like = text.replace(|letter: char| letter.is_ascii_digit(), "0") == form;
    is_like.then(|| text.split(['-', ':']).map(|digits| digits.parse().unwrap()).collect())
}

fn names() -> Vec<Vec<u8>> {
    let digest = Digest::of_bytes(b"").to_string();
    let vectors = lossy(&crate::files(&["examples/signature-vectors.json"])[0]);
    let keys = vectors.split('"').filter(|word| user_key(word).is_some() || holds_a_seed(word));
    texts(keys.chain(["agg_unit-07", "三号 站 77", &digest]))
}

fn name(text: &str) -> bool {
    if let Some(token) = round_trip::<Token>(text) {
        assert!(token.as_str() == text && !text.contains(['.', '*', '>', ' ', '\r', '\n', '/']));
    }
    if let Some(digest) = round_trip::<Digest>(text) {
        assert_eq!(digest.to_string(), text.to_lowercase());
    }
    assert_eq!(holds_a_seed(&format!("key = '{text}'")), holds_a_seed(text));
    assert!(user_key(text).is_none() || !holds_a_seed(text));
    round_trip::<Id>(text).inspect(|id| assert_eq!(id.as_str(), text)).is_some()
}

fn prose() -> Vec<Vec<u8>> {
    texts([
        "94464, 94,464.00, 94 464, 94'464 or 94.464,00; about 94.5k, 0.094 million or 9.45 万.",
        "九万四千四百六十四元，玖万肆仟肆佰陆拾肆元，九点四万，百分之二十点五，八成，负五百一十二点五",
        "Ninety-four thousand four hundred and sixty-four; twenty per cent, ２０．４５％, minus 512.5",
        "2026/3/15, 15.03.2026, March 15th, 2026, 2026年3月15日, 二〇二六年三月十五号, agg-unit-07",
    ])
}

fn narration(text: &str) -> bool {
    let source = json!({
        "market_date": "2026-03-15", "settlement": "94464.00", "deviation_pct": "20.450",
        "correction": "-512.50", "fulfilment": "0.800", "unit_id": "agg-unit-07",
    });
    let refusal = |text: String, source: &Value| {
        let narration = Narration { source_seq: 1, text, model: "m".parse().unwrap() };
        vppflow_narration::check(&narration, source).err().map(|refusal| refusal.code)
    };
    // Users' words reach the source too.
    refusal("Calm.".into(), &json!({"summary": text, "name": text, "a_pct": text}));
    let is_taken = refusal(text.into(), &source).is_none();
    if is_taken && text.len() < 900 {
        let invented = refusal(format!("{text}\nIt made 7317 in all."), &source);
        assert_eq!(invented, Some(Code::UnsupportedFigure));
    }
    is_taken
}

fn encoded() -> Vec<Vec<u8>> {
    let text = "日期,电价\n2026-03-15,420.5\n";
    let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    vec![
        text.into(),
        wide,
        b"\xc8\xd5\xc6\xda,\xb5\xe7\xbc\xdb\n1,2".into(),
        b"Gr\xf6\xdfe;1".into(),
    ]
}

fn text(bytes: &[u8]) -> bool {
    let marked = format!("\u{feff}{}", lossy(bytes));
    let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for saved in [marked.clone().into_bytes(), little, big] {
        // A zero is how UTF-16 without its mark shows.
        let is_text = !lossy(bytes).trim_end_matches('\0').contains('\0');
        assert_eq!(decode(&saved).ok(), is_text.then(|| lossy(bytes)));
    }
    let read = decode(bytes);
    if bytes.is_ascii() && !bytes.contains(&0) {
        assert_eq!(read, Ok(lossy(bytes)));
    }
    read.is_ok()
}
