//! The units that headings and cells name.

use std::fmt;
use std::sync::LazyLock;

use rust_decimal::Decimal;

use crate::words::{Terms, Words};

/// Before the yuan, whose sign is part of the others' Chinese names.
const CURRENCIES: &[(&str, Terms)] = &[
    ("EUR", &[" eur ", " euro ", " euros ", "eurmwh", "eurkwh", "eurper", " ct kwh ", "€", "欧元"]),
    ("GBP", &[" gbp ", "£", " pence ", " p kwh ", "英镑"]),
    ("AUD", &[" aud ", "澳元"]),
    ("USD", &[" usd ", "$", "美元"]),
    ("JPY", &[" jpy ", "円", "日元"]),
    ("CHF", &[" chf "]),
    ("DKK", &[" dkk "]),
    ("NOK", &[" nok "]),
    ("SEK", &[" sek "]),
    ("PLN", &[" pln "]),
    ("CZK", &[" czk "]),
    ("INR", &[" inr ", " rs mwh ", " rs kwh "]),
    (
        "CNY",
        &[
            " cny ",
            " rmb ",
            "yuan",
            "¥",
            " 元",
            "价元",
            "元每",
            "人民币",
            " 厘 ",
            " 分 kwh ",
            " 分 千瓦时",
            " 分 度 ",
            " 分每",
        ],
    ),
];

/// Coins, by the power of ten that they are of their currency.
const COINS: &[(i8, Terms)] = &[
    (
        -2,
        &[
            " ct ",
            " cent ",
            " cents ",
            " c kwh ",
            " pence ",
            " p kwh ",
            " öre ",
            " øre ",
            " 分 kwh ",
            " 分 千瓦时",
            " 分 度 ",
            " 分每",
        ],
    ),
    (-3, &[" 厘 "]),
];

/// Longer names come before those that they contain.
const MEASURES: &[(Measure, Terms)] = &[
    (Measure::energy("10 MWh", 1), &["万千瓦时", "万kwh", "万度"]),
    (Measure::energy("GWh", 3), &["gwh "]),
    (Measure::energy("MWh", 0), &["mwh ", " mw h ", "兆瓦时", "千千瓦时", "megawatthour"]),
    (Measure::energy("kWh", -3), &["kwh ", " kw h ", "千瓦时", " 度 ", "每度", "kilowatthour"]),
    (Measure::power("10 MW", 1), &["万千瓦", "万kw"]),
    (Measure::power("GW", 3), &[" gw "]),
    (Measure::power("MW", 0), &["mw ", "兆瓦"]),
    (Measure::power("kW", -3), &["kw ", "千瓦"]),
];

const PERCENT: Terms = &["%", " pct ", "percent", "prozent"];

/// Every word that can be part of a unit.
pub static VOCABULARY: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let money = CURRENCIES.iter().map(|it| it.1).chain(COINS.iter().map(|it| it.1));
    let joints: Terms = &[" per ", " pro ", " in ", "每"];
    money
        .chain(MEASURES.iter().map(|it| it.1))
        .chain([PERCENT, joints])
        .flatten()
        .copied()
        .collect()
});

/// A unit of power or energy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Measure {
    pub name: &'static str,
    pub is_energy: bool,
    /// The power of ten that it is of a MW or a MWh.
    pub exponent: i8,
}

impl Measure {
    pub const MWH: Self = Self::energy("MWh", 0);

    const fn energy(name: &'static str, exponent: i8) -> Self {
        Self { name, is_energy: true, exponent }
    }

    const fn power(name: &'static str, exponent: i8) -> Self {
        Self { name, is_energy: false, exponent }
    }
}

/// As much of a unit as a text gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Unit {
    /// An ISO 4217 code.
    pub currency: Option<&'static str>,
    coin: Option<i8>,
    pub measure: Option<Measure>,
    pub percent: bool,
}

impl Unit {
    pub fn named_in(text: &str) -> Self {
        let words = Words::of(text);
        Self {
            currency: words.first_of(CURRENCIES),
            coin: words.first_of(COINS),
            measure: words.first_of(MEASURES),
            percent: words.has(PERCENT),
        }
    }

    /// The unit of a text that is nothing else, such as `EUR/MWh` or `[kW]`.
    pub fn spelt_by(text: &str) -> Option<Self> {
        let unit = Some(Self::named_in(text)).filter(|unit| *unit != Self::default())?;
        Words::of(text).without(&VOCABULARY).is_empty().then_some(unit)
    }

    /// The currency alone, unless the unit is that of a price.
    pub fn of_a_price(self) -> Self {
        let is_for_energy = self.measure.is_some_and(|measure| measure.is_energy);
        if is_for_energy { self } else { Self { currency: self.currency, ..Self::default() } }
    }

    pub fn is_money(self) -> bool {
        self.currency.is_some() || self.coin.is_some()
    }

    /// This unit, with what it leaves open taken from `other`.
    pub fn or(self, other: Self) -> Self {
        let is_whole = self.currency.is_some() && self.measure.is_some();
        Self {
            currency: self.currency.or(other.currency),
            coin: self.coin.or(other.coin.filter(|_| !is_whole)),
            measure: self.measure.or(other.measure),
            percent: self.percent,
        }
    }

    /// Whether a figure in this unit cannot stand in a column of the `other`.
    pub fn contradicts(self, other: Self) -> bool {
        let coins_differ = self.is_money() && other.is_money() && self.coin != other.coin;
        let (one, two) = (self.or(other), other.or(self));
        coins_differ
            || (one.currency, one.measure) != (two.currency, two.measure)
            || self.percent && !other.percent
    }

    /// The power of ten that turns a price in this unit into one for a MWh.
    pub fn price_exponent(self) -> i8 {
        self.coin_exponent() - self.measure.map_or(0, |measure| measure.exponent)
    }

    /// The power of ten that its money is of its currency.
    pub fn coin_exponent(self) -> i8 {
        self.coin.unwrap_or(0)
    }
}

impl From<Measure> for Unit {
    fn from(measure: Measure) -> Self {
        Self { measure: Some(measure), ..Self::default() }
    }
}

/// As the unit of a price.
impl fmt::Display for Unit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let measure = self.measure.unwrap_or(Measure::MWH).name;
        let currency = self.currency.unwrap_or("the market's currency");
        match self.coin {
            Some(coin) => {
                write!(formatter, "{} of {currency}", shifted(Decimal::ONE, coin).normalize())
            }
            None => formatter.write_str(currency),
        }?;
        write!(formatter, " per {measure}")
    }
}

/// `value` × 10^`exponent`, exactly. A value that this changes gets at least three places.
pub fn shifted(value: Decimal, exponent: i8) -> Decimal {
    let power = u32::from(exponent.unsigned_abs());
    let factor = if exponent < 0 { Decimal::new(1, power) } else { 10_i64.pow(power).into() };
    if exponent == 0 { value } else { padded(value * factor) }
}

/// With three places, or as many more as it needs.
pub fn padded(value: Decimal) -> Decimal {
    let mut value = value.normalize();
    value.rescale(value.scale().max(3));
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_price_unit_gives_its_currency_and_its_step_to_a_mwh() {
        for (text, currency, exponent) in [
            ("电价（元/兆瓦时）", Some("CNY"), 0),
            ("电价(元/kWh)", Some("CNY"), 3),
            ("元/度", Some("CNY"), 3),
            ("厘/千瓦时", Some("CNY"), 0),
            ("分/千瓦时", Some("CNY"), 1),
            ("欧元/MWh", Some("EUR"), 0),
            ("Preis [€/MWh]", Some("EUR"), 0),
            ("Preis in ct/kWh", Some("EUR"), 1),
            ("10时30分", None, 0),
            ("dayAheadPriceYuanMwh", Some("CNY"), 0),
            ("交易单元", None, 0),
        ] {
            let unit = Unit::named_in(text);
            assert_eq!((unit.currency, unit.price_exponent()), (currency, exponent), "{text}");
        }
    }
}
