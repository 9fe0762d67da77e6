//! A machine may add fields of its own, which are ignored. One that is a slip away from a field that
//! the body lacks is no such addition: ignoring `untill` would make an outage last for ever.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use schemars::SchemaGenerator;
use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::{Code, Refusal};

use crate::body::Body;

/// A name of so many letters or more may have two slips in it.
const LONG_NAME: usize = 8;

static FIELDS: LazyLock<BTreeMap<Kind, Vec<String>>> = LazyLock::new(|| {
    let fields = |kind: Kind| {
        let schema = kind.body_schema(&mut SchemaGenerator::default());
        let names =
            schema.get("properties").and_then(|it| it.as_object()).map(|it| it.keys().cloned());
        (kind, names.into_iter().flatten().collect())
    };
    Kind::ALL.map(fields).into()
});

pub fn check(kind: Kind, body: &Body<'_>) -> Result<(), Refusal> {
    let known = &FIELDS[&kind];
    for given in body.names().filter(|given| !known.iter().any(|it| it == given)) {
        if let Some(meant) = known.iter().find(|it| !body.has(it) && is_a_slip(given, it)) {
            return Err(Refusal::at(
                Code::UnknownField,
                given,
                format!("is not a field, but is very like `{meant}`"),
            )
            .remedy(
                "Correct its spelling or, if it is a field of your own, give it another name.",
            ));
        }
    }
    Ok(())
}

fn is_a_slip(given: &str, known: &str) -> bool {
    let slips = if known.len() >= LONG_NAME { 2 } else { 1 };
    given.len().abs_diff(known.len()) <= slips
        && strsim::osa_distance(&given.to_lowercase(), known) <= slips
}
