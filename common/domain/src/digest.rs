//! SHA-256 digests.

use std::fmt;
use std::str::FromStr;

use hex::FromHex;
use serde::Serialize;
use sha2::{Digest as _, Sha256};

use crate::text::{Malformed, travels_as_text};

/// A SHA-256 digest, which prints as 64 hex digits. The default, all zeros, starts a chain.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u8; 32]);

travels_as_text!(Digest, {"description": "SHA-256, in hex.", "type": "string", "pattern": "^[0-9a-fA-F]{64}$"});

impl Digest {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The digest of the value's RFC 8785 canonical JSON.
    pub fn of_json(value: &impl Serialize) -> Self {
        let json = serde_json_canonicalizer::to_vec(value);
        Self::of_bytes(&json.expect("messages have text keys and no floats"))
    }

    pub const fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

/// For bytes that come in parts.
impl From<Sha256> for Digest {
    fn from(hasher: Sha256) -> Self {
        Self(hasher.finalize().into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&hex::encode(self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl FromStr for Digest {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        FromHex::from_hex(text)
            .map(Self)
            .map_err(|_| Malformed::new(text, "a digest of 64 hex digits"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_standard_test_vector() {
        let abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(Digest::of_bytes(b"abc").to_string(), abc);
        assert_eq!(abc.to_uppercase().parse(), Ok(Digest::of_bytes(b"abc")));
    }

    #[test]
    fn json_is_hashed_with_its_keys_sorted() {
        #[derive(Serialize)]
        struct Unsorted {
            b: u8,
            a: &'static str,
        }
        let canonical = r#"{"a":"é","b":1}"#.as_bytes();
        assert_eq!(Digest::of_json(&Unsorted { b: 1, a: "é" }), Digest::of_bytes(canonical));
    }
}
