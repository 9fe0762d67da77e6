//! The lines that `vppflow run` reads: an input or a query on each.

use std::io::{self, BufRead, Read, Write};
use std::iter::from_fn;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use vppflow_domain::limits::BODY_BYTES;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::time::Timestamp;
use vppflow_pipeline::InProcess;
use vppflow_pipeline::views::Reply;
use vppflow_state::RawInput;

/// Room for the largest body, even if each of its bytes takes an escape of six.
const LINE_BYTES: usize = 8 * BODY_BYTES;

/// An input, with `kind`, or a query, with `query`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line {
    pool: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    query: Option<String>,
    /// Stands for the stream's timestamp.
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<Timestamp>,
    #[serde(default, deserialize_with = "even_null", skip_serializing_if = "Option::is_none")]
    body: Option<Box<RawValue>>,
    /// A body that is not one line of JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    raw: Option<String>,
    /// A body that is not text.
    #[serde(skip_serializing_if = "Option::is_none")]
    raw_hex: Option<String>,
}

fn even_null<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Box::deserialize(from).map(Some)
}

impl Line {
    /// The line that gives the pipeline exactly these bytes.
    pub fn of_input(input: RawInput<'_>) -> String {
        let (pool, kind) = (input.pool.to_owned(), Some(input.kind.to_owned()));
        let mut line = Self { pool, kind, at: input.at, ..Self::default() };
        match str::from_utf8(input.body) {
            Err(_) => line.raw_hex = Some(hex::encode(input.body)),
            Ok(text) => match serde_json::from_str::<Box<RawValue>>(text) {
                Ok(json) if json.get() == text && !text.contains(['\n', '\r']) => {
                    line.body = Some(json)
                }
                _ => line.raw = Some(text.to_owned()),
            },
        }
        serde_json::to_string(&line).expect("a line has text keys and no floats")
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        match (&self.body, &self.raw, &self.raw_hex) {
            (Some(body), None, None) => Ok(body.get().into()),
            (None, Some(raw), None) => Ok(raw.as_bytes().into()),
            (None, None, Some(raw)) => {
                hex::decode(raw).map_err(|error| format!("`raw_hex`: {error}"))
            }
            (None, None, None) if self.query.is_some() => Ok(Vec::new()),
            _ => Err("it needs one of `body`, `raw` and `raw_hex`".into()),
        }
    }

    /// The events of an input, or the reply to a query.
    fn play(&self, pipeline: &mut InProcess) -> Result<Vec<String>, String> {
        let (pool, body) = (&self.pool, &self.bytes()?);
        match (&self.kind, &self.query) {
            (None, Some(view)) => Ok(vec![pipeline.query(pool, view, body)]),
            (Some(kind), None) => {
                let decision = pipeline.send(RawInput { pool, kind, body, at: self.at });
                let events = decision.outputs().map(|output| output.to_cloud_event(&decision.pool));
                Ok(events.map(|event| event.to_json()).collect())
            }
            _ => Err("it needs either `kind` or `query`".into()),
        }
    }
}

/// Plays every line, and flushes what it prints before it reads the next. A line that cannot be
/// read is answered with an `error`, and the rest go on. Gives the first such error.
pub fn run(lines: impl BufRead, mut out: impl Write) -> io::Result<Option<Refusal>> {
    let (mut pipeline, mut first_error) = (InProcess::default(), None);
    for (number, bytes) in numbered(lines) {
        match play(&mut pipeline, &bytes?) {
            Ok(printed) => printed.iter().try_for_each(|line| writeln!(out, "{line}"))?,
            Err(cause) => {
                let error = unreadable(format!("Line {number} is left out: {cause}"));
                first_error.get_or_insert(error.clone());
                writeln!(out, "{}", serde_json::to_string(&Reply::<()>::Refused { error })?)?;
            }
        }
        out.flush()?;
    }
    Ok(first_error)
}

/// The pipeline as the lines leave it, unless one of them cannot be read.
pub fn replay(lines: impl BufRead) -> io::Result<Result<InProcess, Refusal>> {
    let mut pipeline = InProcess::default();
    for (number, bytes) in numbered(lines) {
        if let Err(cause) = play(&mut pipeline, &bytes?) {
            return Ok(Err(unreadable(format!("Line {number} cannot be played: {cause}"))));
        }
    }
    Ok(Ok(pipeline))
}

/// A line past the limit may never end, so it is an error that stops the reading.
fn numbered(mut lines: impl BufRead) -> impl Iterator<Item = (u64, io::Result<Vec<u8>>)> {
    let mut number = 0;
    from_fn(move || {
        let mut line = Vec::new();
        number += 1;
        let read = match lines.by_ref().take(LINE_BYTES as u64 + 1).read_until(b'\n', &mut line) {
            Ok(0) => return None,
            Ok(length) if length > LINE_BYTES => Err(io::Error::other(format!(
                "Line {number} is longer than {} MiB. Put each input on a line of its own.",
                LINE_BYTES >> 20
            ))),
            read => read.map(|_| line),
        };
        Some((number, read))
    })
}

fn unreadable(cause: String) -> Refusal {
    Refusal::because(Code::InvalidJson, cause)
        .remedy(r#"Write {"pool", "kind", "body"} or {"pool", "query"} on one line, in UTF-8."#)
}

fn play(pipeline: &mut InProcess, bytes: &[u8]) -> Result<Vec<String>, String> {
    let text = str::from_utf8(bytes).map_err(|_| "it is not UTF-8")?;
    // Files that were joined together each bring their own byte order mark.
    let text = text.trim_start_matches('\u{feff}').trim();
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let line: Line =
        serde_json::from_str(text).map_err(|error| error.to_string().replace("line 1 ", ""))?;
    line.play(pipeline)
}
