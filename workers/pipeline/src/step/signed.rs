//! In a live pool, what a person does is signed.

use std::cell::Cell;

use vppflow_domain::id::Id;
use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::settings::{Person, Settings};
use vppflow_domain::signature::{Signable, Signature, VALID_MINUTES};
use vppflow_domain::time::Timestamp;
use vppflow_state::Draft;

use crate::body::Body;

/// A signature, and the body that it should be on.
pub struct Signed<'a> {
    signature: Signature,
    body: Body<'a>,
}

impl<'a> Signed<'a> {
    /// Takes the signature off a body that is otherwise still whole.
    pub fn detach(body: &mut Body<'a>) -> Result<Self, Refusal> {
        let signature = body.take("signature")?.ok_or_else(|| {
            Refusal::at(Code::SignatureMissing, "signature", "is missing, and the pool is LIVE")
                .remedy("Sign the input with your key, as `vppflow send --key FILE` does.")
        })?;
        let has_fractions = Cell::new(false);
        serde_json::to_writer(std::io::sink(), &body.as_signed(&has_fractions))
            .expect("keys are text");
        match has_fractions.get() {
            false => Ok(Self { signature, body: body.clone() }),
            true => Err(Refusal::because(
                Code::SignatureInvalid,
                "The signed body holds a fractional number",
            )
            .remedy("Write quantities as strings, and sign again.")),
        }
    }

    /// Tells one signing of a body from another.
    pub fn fingerprint(&self) -> String {
        format!("{}/{}", self.signature.by, self.signature.expires_at)
    }

    /// Who signed, if the signature was good at `time`.
    pub fn verify(
        &self,
        pool: &Draft<'_>,
        kind: Kind,
        body: &Body<'_>,
        time: Timestamp,
    ) -> Result<Id, Refusal> {
        if !self.is_veto(pool, kind) {
            self.check_key(pool, kind, body)?;
        }
        self.check_is_fresh(time)?;
        Ok(self.signature.by.clone())
    }

    /// A removed approver's key is good for a halt, and for rejecting the change that waits for no
    /// quorum. It is good for nothing else.
    fn is_veto(&self, pool: &Draft<'_>, kind: Kind) -> bool {
        let Some((change, recovery)) = pool.recovery() else { return false };
        let says = |field, text: &str| self.body.peek::<String>(field) == Ok(Some(text.into()));
        let takes_away = match kind {
            Kind::Control => says("action", "halt"),
            Kind::Decision => says("decision", "reject") && says("proposal_id", change.as_str()),
            _ => false,
        };
        let mut keys = recovery.may_veto.iter().filter(|it| it.id == self.signature.by);
        takes_away && keys.any(|it| self.is_by(pool, kind, &it.public_key))
    }

    fn is_by(&self, pool: &Draft<'_>, kind: Kind, key: &Id) -> bool {
        Signable { pool: pool.id(), kind, body: &self.body.as_signed(&Cell::default()) }
            .is_signed(&self.signature, key.as_str())
    }

    /// A pool's first revision is signed by one of the people in `body` itself.
    fn check_key(&self, pool: &Draft<'_>, kind: Kind, body: &Body<'_>) -> Result<(), Refusal> {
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
        if !self.is_by(pool, kind, key) {
            let cause = format!("is not by the key of {by}, on this pool, kind and body");
            return Err(Refusal::at(Code::SignatureInvalid, "signature.value", cause)
                .remedy("Sign with the key that the pool lists, and change nothing afterwards."));
        }
        Ok(())
    }

    fn check_is_fresh(&self, now: Timestamp) -> Result<(), Refusal> {
        let path = "signature.expires_at";
        let end: Timestamp = self.signature.expires_at.parse().map_err(|malformed| {
            Refusal::at(Code::InvalidValue, path, format!("cannot be read: {malformed}"))
                .remedy("Use RFC 3339.")
        })?;
        let cause = match now {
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
