//! How a person signs what they do in a live pool.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use nkeys::{KeyPair, KeyPairType};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::id::Id;
use crate::kind::Kind;

/// A signature is good for at most this long.
pub const VALID_MINUTES: i64 = 15;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    /// One of the pool's `people`.
    pub by: Id,
    /// RFC 3339, at most 15 minutes ahead. It is signed as it is spelt.
    pub expires_at: String,
    /// Ed25519, in unpadded base64url, over the canonical JSON of `pool`, `kind`, `expires_at`
    /// and `body`.
    pub value: String,
}

/// What a signature is on. `body` lacks `signature`, and holds no fractional number.
#[derive(Clone, Copy, Debug)]
pub struct Signable<'a, B = Value> {
    pub pool: &'a str,
    pub kind: Kind,
    pub body: &'a B,
}

impl<B: Serialize> Signable<'_, B> {
    /// The bytes to sign.
    pub fn message(&self, expires_at: &str) -> Vec<u8> {
        #[derive(Serialize)]
        struct Message<'a, B> {
            pool: &'a str,
            kind: Kind,
            expires_at: &'a str,
            body: &'a B,
        }
        let signed = Message { pool: self.pool, kind: self.kind, expires_at, body: self.body };
        serde_json_canonicalizer::to_vec(&signed).expect("it has no floats")
    }

    /// `None` if the key has no seed.
    pub fn sign(&self, key: &KeyPair, by: Id, expires_at: String) -> Option<Signature> {
        let value = URL_SAFE_NO_PAD.encode(key.sign(&self.message(&expires_at)).ok()?);
        Some(Signature { by, expires_at, value })
    }

    pub fn is_signed(&self, signature: &Signature, public_key: &str) -> bool {
        let given = user_key(public_key).zip(URL_SAFE_NO_PAD.decode(&signature.value).ok());
        given.is_some_and(|(key, value)| {
            key.verify(&self.message(&signature.expires_at), &value).is_ok()
        })
    }
}

/// The public key of a NATS user, if the text is one in its one spelling.
pub fn user_key(text: &str) -> Option<KeyPair> {
    let key = KeyPair::from_public_key(text).ok()?;
    (key.key_pair_type() == KeyPairType::User && key.public_key() == text).then_some(key)
}

/// Whether a text holds the secret half of an nkey anywhere. In JSON it may follow an escape such as
/// `\n`, whose letter is no part of it.
pub fn holds_a_seed(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_uppercase() && !c.is_ascii_digit())
        .any(|word| word.starts_with('S') && nkeys::decode_seed(word).is_ok())
}
