//! The names of things.

use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::text::{Malformed, travels_as_text};

macro_rules! name {
    ($(#[$doc:meta])* $name:ident, $is_valid:path, $expected:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = Malformed;
            fn from_str(text: &str) -> Result<Self, Malformed> {
                if $is_valid(text) { Ok(Self(text.into())) } else { Err(Malformed::new(text, $expected)) }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&self.0)
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }
    };
}

name!(
    /// Names an input, a resource, an envelope, a proposal or a person.
    Id,
    is_id,
    "an id of 1 to 128 printable characters"
);
name!(
    /// Names a pool or a unit. It is part of NATS subjects, which is why it allows so little.
    Token,
    is_token,
    "a name of 1 to 64 ASCII letters, digits, '_' and '-' that starts with a letter or digit"
);

travels_as_text!(Id, {"type": "string", "minLength": 1, "maxLength": 128});
travels_as_text!(Token, {"type": "string", "pattern": "^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"});

impl Id {
    /// An id that vppflow makes up from parts that it knows to be short and printable.
    pub fn made_of(parts: fmt::Arguments<'_>) -> Self {
        let text = parts.to_string();
        debug_assert!(is_id(&text), "{text:?}");
        Self(text.into())
    }
}

fn is_id(text: &str) -> bool {
    (1..=128).contains(&text.chars().count()) && !text.chars().any(char::is_control)
}

fn is_token(text: &str) -> bool {
    text.len() <= 64
        && text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_cannot_reach_into_another_subject() {
        for text in ["", "a.b", "*", ">", "a b", "-a", "机组", &"a".repeat(65)] {
            assert!(text.parse::<Token>().is_err(), "{text:?}");
        }
        assert_eq!("agg_unit-01".parse::<Token>().unwrap().as_str(), "agg_unit-01");
    }

    #[test]
    fn an_id_counts_characters_and_has_no_line_breaks() {
        assert!("储".repeat(128).parse::<Id>().is_ok());
        assert!("储".repeat(129).parse::<Id>().is_err());
        assert!("a\r\nb".parse::<Id>().is_err());
    }
}
