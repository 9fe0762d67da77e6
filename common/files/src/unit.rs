//! The units that headings and cells name.

use std::fmt;
use std::sync::LazyLock;

use rust_decimal::Decimal;

use vppflow_domain::market::Market;

use crate::FileError;
use crate::words::{Terms, Words, plain};

/// Spellings that would lose their meaning with their case or their punctuation.
#[rustfmt::skip]
const SIGNS: &[(&str, &str)] = &[
    ("/", " per "), ("每", " per "), ("GBp", " pence "), ("c€", " eurocent "), ("€c", " euro c"),
    ("US$", " usd "), ("AU$", " aud "), ("CA$", " cad "), ("NZ$", " nzd "), ("HK$", " hkd "),
    ("MX$", " mxn "), ("NT$", " twd "), ("A$", " aud "), ("C$", " cad "), ("R$", " brl "),
    ("S$", " sgd "), ("Rp.", " rappen "), ("(ct)", " cent "), ("[ct]", " cent "), ("(c)", " cent "),
    ("(p)", " pence "), ("(W)", " watt "), ("[W]", " watt "), ("(100", " thousand "),
    ("[100", " thousand "), ("(0.", " milli "), ("(0,", " milli "),
];

/// ISO 4217 codes, which name themselves.
const CODES: &str = "EUR GBP USD AUD NZD CAD SGD HKD TWD MXN BRL CLP JPY CNY KRW INR CHF DKK NOK \
    SEK ISK PLN CZK HUF RON BGN RSD UAH ZAR";

/// Other names, with the currencies that each may stand for. The first is meant unless a market
/// has another, and `?` is none. The yuan comes after those whose Chinese names have its sign.
const CURRENCIES: &[(&str, Terms)] = &[
    ("EUR", " euro | euros | eurocent | eurocents | snt |€|欧元| eurper "),
    ("GBP", "£| pence | gbx |英镑"),
    ("AUD", "澳元"),
    ("USD", "美元"),
    ("JPY", "円|日元| yen "),
    ("CHF", " rappen "),
    ("PLN", " zł | zl | grosz | groszy "),
    ("CZK", " kč "),
    ("SEK", " öre "),
    ("INR", "₹| rs | paise "),
    ("KRW", "₩"),
    ("CNY", " rmb |yuan| 元|价元|人民币| 厘 "),
    ("CNY JPY", "¥"),
    ("USD AUD CAD NZD SGD HKD TWD MXN CLP", "$| dollar | dollars "),
    ("? DKK NOK SEK ISK", " kr | øre "),
];

/// Coins, by the power of ten that they are of their currency.
const COINS: &[(i8, Terms)] = &[(-2, HUNDREDTHS), (-3, " 厘 ")];
const HUNDREDTHS: Terms = " cent | cents | eurocent | eurocents | centimes |¢| snt | pence | gbx \
    | rappen | grosz | groszy | öre | øre | paise ";

/// Hundredths too, but only just before a kWh: elsewhere GR is Greece, and C a zone.
const SHORT_COINS: &[(&str, Terms)] = &[
    ("EUR", " ct | ct € | ct eur "),
    ("GBP", " p "),
    ("CHF", " rp "),
    ("PLN", " gr "),
    ("CNY", " 分 |价分"),
    ("? DKK NOK SEK", " ore "),
    ("", " c | cts "),
];

/// Longer names come before those that they contain.
const MEASURES: &[(Measure, Terms)] = &[
    (Measure::energy("10 MWh", 1), "万千瓦时|万 kwh|万度"),
    (Measure::energy("GWh", 3), "gwh | g wh "),
    (
        Measure::energy("MWh", 0),
        "mwh |mwhr |mwhe | mw h | m wh | m w h |兆瓦时|千千瓦时|megawatthour|megawatt hour",
    ),
    (
        Measure::energy("kWh", -3),
        "kwh |kwhr | kw h | k wh | k w h |千瓦时| 度 |kilowatthour|kilowatt hour",
    ),
    (Measure::energy("Wh", -6), " wh | 瓦时 |watthour|watt hour"),
    (Measure::power("10 MW", 1), "万千瓦|万 kw"),
    (Measure::power("GW", 3), " gw "),
    (Measure::power("MW", 0), "mw | m w |兆瓦"),
    (Measure::power("kW", -3), "kw | k w |千瓦"),
    (Measure::power("W", -6), WATTS),
];
/// A bare W may be a hall or a status.
const WATTS: Terms =
    " watt | watts | 瓦 | unit w | units w | uom w | unite w | unité w | einheit w | in w ";

const PERCENT: Terms = "%| pct |percent|prozent";
const PER: Terms = " per | pro | je | par | por ";
const MULTIPLES: Terms =
    " thousand | million | mio | tsd | milli | x 1000 | k € | k $ | m € | 万元|千元|百万|亿";
/// What may stand where the money would, as in "price per kWh".
const NO_MONEY: Terms = "price|prices|preis|prix|precio|cost|kosten|rate|tariff|value|wert|spot\
    |lmp|ahead|time|unit|价|价格|成本| in | da | rt ";
/// An energy for each of these is an interval's own.
const INTERVALS: Terms = " per interval | per period | per 5 | per 15 | per 30 | per 60 ";

/// Every word that can be part of a unit.
static VOCABULARY: LazyLock<Vec<Terms>> = LazyLock::new(|| {
    let codes = format!(" {} ", CODES.to_lowercase().replace(' ', " | ")).leak();
    let money = CURRENCIES.iter().chain(SHORT_COINS).map(|it| it.1);
    let measures = MEASURES.iter().map(|it| it.1);
    measures.chain(money).chain([&*codes, HUNDREDTHS, PERCENT, PER, " in | w "]).collect()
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
    /// As in [`CURRENCIES`]. Empty if it names none.
    currencies: &'static str,
    coin: Option<i8>,
    pub measure: Option<Measure>,
    pub percent: bool,
    /// It has a factor or a divisor that is not understood, as in `W/MWh` or `EUR/100 kWh`.
    pub is_compound: bool,
    /// If it is that of a price, the word in the place of its money is not understood.
    pub has_unknown_money: bool,
}

impl Unit {
    pub fn named_in(text: &str) -> Self {
        let words = spelt_out(text);
        let found = MEASURES.iter().find_map(|&(it, terms)| Some((it, words.around(terms)?)));
        let mut unit = Self {
            currencies: currencies_in(&words),
            coin: words.first_of(COINS),
            measure: found.as_ref().map(|&(measure, _)| measure),
            percent: words.has(PERCENT),
            is_compound: words.has(MULTIPLES),
            has_unknown_money: found.is_none() && words.ends_with(" ct | rp | gr "),
        };
        let divided = words.around(PER).filter(|(money, _)| ends_in_money(money));
        let Some((measure, (before, after))) = found else {
            unit.is_compound |= divided.is_some();
            return unit;
        };
        let is_rate = before.ends_with(PER);
        let money = before.around(PER).filter(|_| is_rate).map_or(before, |(money, _)| money);
        let is_small = measure.is_energy && measure.exponent < 0;
        let short = SHORT_COINS.iter().find(|(_, terms)| money.ends_with(terms));
        let short = short.filter(|_| is_small && (is_rate || money.has(NO_MONEY)));
        if let Some(&(currencies, _)) = short {
            unit.coin = Some(-2);
            unit.currencies = narrower(unit.currencies, currencies);
        }
        let is_known = short.is_some() || money.is_empty() || money.ends_with(NO_MONEY);
        unit.has_unknown_money = (is_rate || is_small) && !is_known && !ends_in_money(&money);
        unit.is_compound |= divided.is_some() && !is_rate
            || is_rate && money.ends_with(" w |kw|mw|wh")
            || after.starts_with(PER) && !after.starts_with(INTERVALS);
        unit
    }

    /// The unit of a text that is nothing else, such as `EUR/MWh` or `[kW]`.
    pub fn spelt_by(text: &str) -> Option<Self> {
        let unit = Self::named_in(text);
        let is_one = unit.is_money() || unit.measure.is_some() || unit.percent;
        (is_one && without_units(text).is_empty()).then_some(unit)
    }

    /// The currency alone, unless the unit is that of a price.
    pub fn of_a_price(self) -> Self {
        let is_for_energy = self.measure.is_some_and(|measure| measure.is_energy);
        if is_for_energy { self } else { Self { currencies: self.currencies, ..Self::default() } }
    }

    pub fn without_measure(self) -> Self {
        Self { measure: None, ..self }
    }

    pub fn in_percent(self, percent: bool) -> Self {
        Self { percent, ..self }
    }

    pub fn is_money(self) -> bool {
        !self.currencies.is_empty() || self.coin.is_some()
    }

    /// Its ISO 4217 code. A sign that currencies share, such as `$`, is the market's if it can be.
    pub fn currency(self, market: Option<&Market>) -> Option<&'static str> {
        let mut codes = self.currencies.split_whitespace();
        let Some(market) = market else { return codes.next().filter(|&code| code != "?") };
        codes.clone().find(|&code| code == market.currency).or(codes.find(|&code| code != "?"))
    }

    /// The same, in the one currency that [`Self::currency`] gives.
    pub fn in_market(self, market: Option<&Market>) -> Self {
        Self { currencies: self.currency(market).unwrap_or(self.currencies), ..self }
    }

    /// Whether no one currency can be meant by both.
    pub fn is_foreign_to(self, other: Self) -> bool {
        let is_shared = |code| code != "?" && other.currencies.contains(code);
        !self.currencies.is_empty()
            && !other.currencies.is_empty()
            && !self.currencies.split(' ').any(is_shared)
    }

    /// This unit, with what it leaves open taken from `other`.
    pub fn or(self, other: Self) -> Self {
        let is_whole = self.is_money() && self.measure.is_some();
        let doubts = if self.measure.is_none() && other.measure.is_some() { other } else { self };
        Self {
            currencies: narrower(self.currencies, other.currencies),
            coin: self.coin.or(other.coin.filter(|_| !is_whole)),
            measure: self.measure.or(other.measure),
            percent: self.percent,
            is_compound: self.is_compound || doubts.is_compound,
            has_unknown_money: doubts.has_unknown_money,
        }
    }

    /// Whether a figure in this unit cannot stand in a column of the `other`.
    pub fn contradicts(self, other: Self) -> bool {
        let coins_differ = self.is_money() && other.is_money() && self.coin != other.coin;
        let measures_differ = self.measure.zip(other.measure).is_some_and(|(one, two)| one != two);
        coins_differ
            || measures_differ
            || self.is_foreign_to(other)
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

/// The letters and digits of a text that are no part of a unit.
pub fn without_units(text: &str) -> String {
    spelt_out(text).without(&VOCABULARY)
}

fn spelt_out(text: &str) -> Words {
    let text: String = text.trim().chars().map(plain).collect();
    let text = match text.strip_suffix(['W', 'w']) {
        Some(name) if name.is_empty() || name.ends_with('_') => format!("{name} watt"),
        _ => text,
    };
    let spell = |text: String, (sign, words): &(&str, &str)| {
        if text.contains(sign) { text.replace(sign, words) } else { text }
    };
    Words::of(&SIGNS.iter().fold(text, spell))
}

fn currencies_in(words: &Words) -> &'static str {
    let is_named = |code: &&str| {
        words.iter().any(|word| {
            let bare = word.trim_end_matches("mwh").trim_end_matches("kwh");
            bare.eq_ignore_ascii_case(code)
        })
    };
    CODES.split(' ').find(is_named).or_else(|| words.first_of(CURRENCIES)).unwrap_or_default()
}

fn ends_in_money(words: &Words) -> bool {
    let last = Words::of(words.iter().last().unwrap_or_default());
    !currencies_in(&last).is_empty() || last.has(HUNDREDTHS)
}

/// The `other` currencies if they are among `these`, or if these are none.
fn narrower(these: &'static str, other: &'static str) -> &'static str {
    if these.is_empty() || !other.is_empty() && these.contains(other) { other } else { these }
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
        let currency = self.currency(None).unwrap_or("the market's currency");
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
    padded_to(value, 3)
}

pub fn padded_to(value: Decimal, least_places: u32) -> Decimal {
    let mut value = value.normalize();
    value.rescale(value.scale().max(least_places));
    value
}

pub fn check_currency(currency: Option<&str>, market: &Market) -> Result<(), FileError> {
    match currency {
        Some(currency) if currency != market.currency => Err(FileError::new(format!(
            "The figures are in {currency}, but the market {} trades in {}. Convert them, or use a market that trades in {currency}.",
            market.profile, market.currency
        ))),
        _ => Ok(()),
    }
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
            assert_eq!(
                (unit.currency(None), unit.price_exponent()),
                (currency, exponent),
                "{text}"
            );
        }
    }
}
