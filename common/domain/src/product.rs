//! The names of what a market trades.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use crate::text::{Malformed, travels_as_text};

/// `DAY_AHEAD`, or one of the market's `products`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Product(Cow<'static, str>);

travels_as_text!(Product, {
    "description": "`DAY_AHEAD`, or one of the market's `products`, such as `IDA1` or `FCR`.",
    "type": "string",
    "pattern": "^[A-Z][A-Z0-9_]{0,31}$"
});

impl Product {
    pub const DAY_AHEAD: Self = Self::named("DAY_AHEAD");
    /// In the books, a deal that was made elsewhere.
    pub const TRADE: Self = Self::named("TRADE");
    /// In the books, a bilateral contract.
    pub const CONTRACT: Self = Self::named("CONTRACT");
    /// In the books, what was delivered beside the position.
    pub const IMBALANCE: Self = Self::named("IMBALANCE");
    /// No product of a market can have one of these names.
    pub const BUILT_IN: [Self; 4] = [Self::DAY_AHEAD, Self::TRADE, Self::CONTRACT, Self::IMBALANCE];

    pub(crate) const fn named(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_day_ahead(&self) -> bool {
        *self == Self::DAY_AHEAD
    }
}

impl Default for Product {
    fn default() -> Self {
        Self::DAY_AHEAD
    }
}

impl FromStr for Product {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let is_name = text.len() <= 32
            && text.starts_with(|first: char| first.is_ascii_uppercase())
            && text.bytes().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == b'_');
        let expected = "a product's name in capitals, such as \"AFRR_UP\"";
        is_name.then(|| Self(text.to_owned().into())).ok_or_else(|| Malformed::new(text, expected))
    }
}

impl fmt::Display for Product {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}
