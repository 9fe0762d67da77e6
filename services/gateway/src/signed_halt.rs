//! A person's halt, checked as the pool would check it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use vppflow_domain::id::{Id, Token};
use vppflow_domain::input::{Control, ControlAction};
use vppflow_domain::kind::Kind;
use vppflow_domain::settings::PersonKey;
use vppflow_domain::signature::{Signable, Signature, VALID_MINUTES};
use vppflow_domain::time::Timestamp;

/// A halt with the longest reason, every character of it escaped, and the most units fits.
const BODY_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SignedHalt {
    pub(crate) id: Id,
    /// When it came, by the gateway's clock.
    pub(crate) at: Timestamp,
    /// The whole input, with its signature.
    pub(crate) body: Value,
    /// The units that it names. `None` if it is for the whole pool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) units: Option<BTreeSet<Token>>,
}

impl SignedHalt {
    /// `None` unless it claims to be a halt.
    pub(crate) fn read(json: &[u8], at: Timestamp) -> Option<Self> {
        let body: Value = serde_json::from_slice(json.get(..BODY_BYTES).unwrap_or(json)).ok()?;
        let id = Id::deserialize(&body["id"]).ok()?;
        let action = ControlAction::deserialize(&body["action"]).ok()?;
        let units = Deserialize::deserialize(&body["unit_ids"]).ok()?;
        (action == ControlAction::Halt).then_some(Self { id, at, body, units })
    }

    pub(crate) fn names(&self, unit: &Token) -> bool {
        self.units.as_ref().is_some_and(|units| units.contains(unit))
    }

    /// Says why it does not count, unless one of `keys` has signed it for this pool just now.
    pub(crate) fn verify(&self, pool: &Token, keys: &[PersonKey]) -> Result<(), String> {
        let mut fields = self.body.as_object().cloned().unwrap_or_default();
        let signature = fields.remove("signature").ok_or("it is not signed")?;
        let signature = Signature::deserialize(signature).or(Err("its signature is unreadable"))?;
        let signer = keys.iter().find(|key| key.id == signature.by);
        let signer = signer.ok_or("its signer is not among those who may halt the pool")?;
        let signable = Signable::<Value> {
            pool: pool.as_str(),
            kind: Kind::Control,
            body: &fields.clone().into(),
        };
        if !signable.is_signed(&signature, signer.public_key.as_str()) {
            return Err(format!("it is not signed by the key of {}", signer.id));
        }

        let (end, now) = (&signature.expires_at, self.at);
        let lifetime = now..=now.plus_minutes(VALID_MINUTES);
        if !end.parse().is_ok_and(|end: Timestamp| lifetime.contains(&end)) {
            return Err(format!(
                "its signature expires at {end:?}, and the gateway's time is {now}"
            ));
        }
        fields.retain(|name, _| !["id", "received_at"].contains(&name.as_str()));
        let control = Control::deserialize(Value::from(fields)).map_err(|it| it.to_string())?;
        if control.by != signer.id {
            return Err(format!("{} has signed it in another's name", signer.id));
        }
        control.check().map_err(|refusal| refusal.message)
    }
}
