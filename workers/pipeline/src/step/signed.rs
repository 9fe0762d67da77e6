//! In a live pool, what a person does is signed.

use serde_json::Value;
use vppflow_domain::draft::Draft;
use vppflow_domain::id::Id;
use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::settings::{Person, Settings};
use vppflow_domain::signature::{Deed, Signature, VALID_MINUTES};
use vppflow_domain::time::Timestamp;

use crate::body::Body;

/// A signature, and the body that it should be on.
pub struct Signed {
    signature: Signature,
    body: Value,
}

impl Signed {
    /// Takes the signature off a body that is otherwise still whole.
    pub fn detach(body: &mut Body<'_>) -> Result<Self, Refusal> {
        let signature = body.take("signature")?.ok_or_else(|| {
            Refusal::at(Code::SignatureMissing, "signature", "is missing, and the pool is LIVE")
                .remedy("Sign the input with your key, as `vppflow send --key FILE` does.")
        })?;
        match body.signable() {
            (body, false) => Ok(Self { signature, body }),
            (_, true) => Err(Refusal::because(
                Code::SignatureInvalid,
                "The signed body holds a fractional number",
            )
            .remedy("Write quantities as strings, and sign again.")),
        }
    }

    /// Who signed. A pool's first revision is signed by one of the people in `body` itself.
    pub fn verify(&self, pool: &Draft<'_>, kind: Kind, body: &Body<'_>) -> Result<Id, Refusal> {
        let by = &self.signature.by;
        let people: Vec<Person> = match pool.get::<Settings>(&()) {
            Some(settings) => settings.people.clone(),
            None => body.peek("people")?.unwrap_or_default(),
        };
        let person = people.iter().find(|person| person.id == *by).ok_or_else(|| {
            Refusal::at(
                Code::ApproverUnknown,
                "signature.by",
                format!("names {by}, who is not among the pool's people"),
            )
            .remedy("Ask an admin to add you, with your public key.")
        })?;
        let key = person.public_key.as_ref().ok_or_else(|| {
            Refusal::at(
                Code::SignatureInvalid,
                "signature.by",
                format!("names {by}, who has no public_key"),
            )
            .remedy("Ask an admin to add your public key.")
        })?;
        if !(Deed { pool: pool.id(), kind, body: &self.body })
            .is_signed(&self.signature, key.as_str())
        {
            let cause = format!("is not by the key of {by}, on this pool, kind and body");
            return Err(Refusal::at(Code::SignatureInvalid, "signature.value", cause)
                .remedy("Sign with the key that the pool lists, and change nothing afterwards."));
        }
        self.check_is_fresh(pool.time())?;
        Ok(by.clone())
    }

    fn check_is_fresh(&self, now: Option<Timestamp>) -> Result<(), Refusal> {
        let path = "signature.expires_at";
        let end: Timestamp = self.signature.expires_at.parse().map_err(|malformed| {
            Refusal::at(Code::InvalidValue, path, format!("cannot be read: {malformed}"))
                .remedy("Use RFC 3339.")
        })?;
        let cause = match now.expect("a live pool's inputs have a time") {
            now if end < now => format!("is {end}, and the server's time is {now}"),
            now if end > now.plus_minutes(VALID_MINUTES) => {
                format!(
                    "is {end}, more than {VALID_MINUTES} minutes after the server's time of {now}"
                )
            }
            _ => return Ok(()),
        };
        Err(Refusal::at(Code::SignatureExpired, path, cause)
            .remedy("Check your clock, and sign again."))
    }
}
