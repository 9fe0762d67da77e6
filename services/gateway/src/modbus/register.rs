//! One value in a device's registers, and its encoding.

use std::fmt;
use std::ops::RangeInclusive;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Table {
    #[default]
    Holding,
    Input,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Type {
    #[serde(alias = "uint16")]
    U16,
    #[serde(alias = "int16")]
    I16,
    #[serde(alias = "uint32")]
    U32,
    #[serde(alias = "int32")]
    I32,
    #[serde(alias = "float32")]
    F32,
}

impl Type {
    pub(crate) const fn words(self) -> u16 {
        match self {
            Self::U16 | Self::I16 => 1,
            Self::U32 | Self::I32 | Self::F32 => 2,
        }
    }

    fn range(self) -> RangeInclusive<f64> {
        match self {
            Self::U16 => 0.0..=u16::MAX.into(),
            Self::I16 => i16::MIN.into()..=i16::MAX.into(),
            Self::U32 => 0.0..=u32::MAX.into(),
            Self::I32 => i32::MIN.into()..=i32::MAX.into(),
            Self::F32 => f32::MIN.into()..=f32::MAX.into(),
        }
    }

    /// What SunSpec puts in a point that a device does not implement. For a float it is any NaN.
    const fn unimplemented(self) -> u32 {
        match self {
            Self::U16 => 0xFFFF,
            Self::I16 => 0x8000,
            Self::U32 | Self::F32 => 0xFFFF_FFFF,
            Self::I32 => 0x8000_0000,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Register {
    pub(crate) name: String,
    pub(crate) table: Table,
    /// As it is sent, counted from 0.
    pub(crate) address: u16,
    pub(crate) of_type: Type,
    pub(crate) is_low_word_first: bool,
    /// What one count is worth, in MW, MWh or seconds. Its sign makes delivery positive.
    pub(crate) factor: f64,
    /// The SunSpec model that it is in. Any part of one model can be read in one request.
    pub(crate) model: Option<u16>,
    /// Some devices give nothing, or something else, for a register that was written.
    pub(crate) is_read_back: bool,
}

impl Register {
    /// The address after its last.
    pub(crate) fn end(&self) -> u32 {
        u32::from(self.address) + u32::from(self.of_type.words())
    }

    pub(crate) fn bits(&self, words: &[u16]) -> u32 {
        let join = |bits: u32, word: &u16| bits << 16 | u32::from(*word);
        if self.is_low_word_first {
            words.iter().rev().fold(0, join)
        } else {
            words.iter().fold(0, join)
        }
    }

    /// `None` if the words stand for no number.
    pub(crate) fn decode(&self, words: &[u16]) -> Option<f64> {
        let bits = self.bits(words);
        if self.model.is_some() && bits == self.of_type.unimplemented() {
            return None;
        }
        let counts = match self.of_type {
            Type::U16 | Type::U32 => f64::from(bits),
            Type::I16 => (bits as i16).into(),
            Type::I32 => bits.cast_signed().into(),
            Type::F32 => f32::from_bits(bits).into(),
        };
        Some(counts * self.factor).filter(|it| it.is_finite())
    }

    /// It rounds towards zero, so that a device is never asked for more than its set-point.
    pub(crate) fn encode(&self, value: f64) -> Result<Vec<u16>, String> {
        // 0.3 / 0.1 is a hair below 3.
        const HAIR: f64 = 1e-6;
        let exact = value / self.factor;
        let counts = if self.of_type == Type::F32 {
            exact + 0.0
        } else {
            (exact + HAIR.copysign(exact)).trunc()
        };
        if !self.of_type.range().contains(&counts) {
            return Err(format!("{self} cannot hold {counts}: check its type, scale and sign"));
        }
        let bits = match self.of_type {
            Type::F32 => (counts as f32).to_bits(),
            _ => counts as i64 as u32,
        };
        let (high, low) = ((bits >> 16) as u16, bits as u16);
        Ok(match (self.of_type.words(), self.is_low_word_first) {
            (1, _) => vec![low],
            (_, true) => vec![low, high],
            (_, false) => vec![high, low],
        })
    }
}

impl fmt::Display for Register {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let table = if self.table == Table::Input { "input" } else { "holding" };
        write!(formatter, "{table} register {} ({})", self.address, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn register(of_type: Type, is_low_word_first: bool, factor: f64) -> Register {
        let (name, table) = ("setpoint".into(), Table::Holding);
        let (address, model, is_read_back) = (7, None, true);
        Register { name, table, address, of_type, is_low_word_first, factor, model, is_read_back }
    }

    /// The words are from Python's `struct.pack`.
    #[test]
    fn each_type_and_word_order_has_its_own_words() {
        for (register, mw, words) in [
            (register(Type::U16, false, 0.1), 0.3, &[3][..]),
            (register(Type::I16, false, -0.001), 1.5, &[0xFA24]),
            (register(Type::U32, false, 1e-6), 4.0, &[0x003D, 0x0900]),
            (register(Type::I32, true, 1e-6), -4.0, &[0xF700, 0xFFC2]),
            (register(Type::F32, false, 0.001), -2.5, &[0xC51C, 0x4000]),
        ] {
            assert_eq!(register.encode(mw).unwrap(), words);
            assert!((register.decode(words).unwrap() - mw).abs() < 1e-9);
        }
    }

    #[test]
    fn a_value_is_never_rounded_up_or_wrapped_round() {
        assert_eq!(register(Type::I16, false, 0.1).encode(-0.19).unwrap(), [0xFFFF]);
        let error = register(Type::I16, false, 1e-6).encode(0.04).unwrap_err();
        assert!(error.starts_with("holding register 7 (setpoint) cannot hold 40000"), "{error}");
        assert!(register(Type::U16, false, 0.1).encode(-1.0).is_err());
        assert_eq!(register(Type::F32, false, 1.0).decode(&[0x7FC0, 0]), None);
    }
}
