//! Finding the figures in a text.

use std::collections::BTreeSet;
use std::ops::Range;

use super::numerals::{Number, digits, is_chinese_numeral, number, starts_with_digit, word};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const PERCENT_MARKS: [&str; 6] = ["%", "percent", "per cent", "pct", "个百分点", "百分点"];
/// Between a sign and its number.
const CURRENCIES: [&str; 8] = ["¥", "￥", "$", "€", "£", "cny", "rmb", "eur"];
/// Words that are spelt with a numeral and count nothing.
const IDIOMS: [&str; 14] = [
    "二者",
    "两方面",
    "十分",
    "万一",
    "零售",
    "两者",
    "三方",
    "四舍五入",
    "百分比",
    "百分位",
    "千瓦",
    "陆续",
    "陆上",
    "參考",
];
/// A lone "one" is more often an article than a figure, unless one of these follows.
const UNITS: [&str; 10] =
    ["mw", "kw", "megawatt", "kilowatt", "yuan", "euro", "兆瓦", "千瓦", "元", "欧元"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    Plain(Number),
    Percent(Number),
    Date(WrittenDate),
    /// Minutes after midnight.
    Clock(i64),
    /// It looks like a figure, and cannot be checked.
    Unreadable,
}

/// A date, or as much of one as was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WrittenDate {
    pub year: Option<i64>,
    pub month: i64,
    pub day: Option<i64>,
}

/// Folded names such as `unit-01`, whose numerals are no figures.
#[derive(Default)]
pub struct Names {
    names: BTreeSet<String>,
    lengths: BTreeSet<usize>,
}

impl Names {
    pub fn add(&mut self, name: String) {
        if name.contains(|letter: char| letter.is_numeric() || is_chinese_numeral(letter)) {
            self.lengths.insert(name.len());
            self.names.insert(name);
        }
    }

    /// What follows the longest name that starts the text.
    fn strip<'a>(&self, text: &'a str) -> Option<&'a str> {
        let splits = self.lengths.iter().rev().filter_map(|&length| text.split_at_checked(length));
        let mut whole =
            splits.filter(|(_, rest)| !rest.starts_with(|it: char| it.is_ascii_alphanumeric()));
        whole.find(|(name, _)| self.names.contains(*name)).map(|(_, rest)| rest)
    }
}

/// The figures of a folded text, each with its place in bytes.
pub fn figures(text: &str, names: &Names) -> Vec<(Figure, Range<usize>)> {
    let (mut found, mut rest) = (Vec::new(), text);
    // Straight after a figure, a dash makes a range and no sign.
    let mut follows_figure = false;
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let is_joint = (follows_figure && first == '-')
            || (first == '.' && text[..start].ends_with(char::is_alphabetic));
        let (figure, after) = match names.strip(rest).or_else(|| strip_idiom(rest)) {
            Some(after) => (None, after),
            None => match figure(rest).filter(|_| !is_joint) {
                Some((figure, after)) => (Some(figure), after),
                None if first.is_ascii_alphabetic() => (None, word(rest).1),
                None => {
                    let is_numeral = first.is_numeric() || "廿卅卌".contains(first);
                    (is_numeral.then_some(Figure::Unreadable), &rest[first.len_utf8()..])
                }
            },
        };
        found.extend(figure.map(|figure| (figure, start..text.len() - after.len())));
        (follows_figure, rest) = (figure.is_some(), after);
    }
    found
}

fn strip_idiom(text: &str) -> Option<&str> {
    strip_any(text, &IDIOMS).filter(|rest| !rest.starts_with(['钟', '之']))
}

fn strip_any<'a>(text: &'a str, prefixes: &[&str]) -> Option<&'a str> {
    prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))
}

fn figure(text: &str) -> Option<(Figure, &str)> {
    let date = numeric_date(text).or_else(|| chinese_date(text)).or_else(|| english_date(text));
    date.map(|(day, rest)| (Figure::Date(day), rest))
        .or_else(|| clock(text))
        .or_else(|| amount(text))
}

fn amount(text: &str) -> Option<(Figure, &str)> {
    let (mut is_negative, rest) = sign(text);
    let in_hundredths = rest.strip_prefix("百分之");
    let (is_also_negative, numerals) = sign(in_hundredths.unwrap_or(rest));
    is_negative |= is_also_negative;
    let (number, rest) = number(numerals)?;
    let signed =
        |it: Number| Number { value: if is_negative { -it.value } else { it.value }, ..it };
    let spaced = rest.trim_start();
    // Fractions and powers, whose parts may each be in the source by chance.
    let is_compound = rest.strip_prefix(['/', '^', 'e', '⁄']).is_some_and(starts_with_digit)
        || strip_any(rest, &["分之", "‰", "e-", "e+"]).is_some();
    let Some(number) = number.filter(|_| !is_compound).map(signed) else {
        return Some((Figure::Unreadable, rest));
    };
    if let Some(rest) = strip_any(spaced, &PERCENT_MARKS).or(in_hundredths.and(Some(rest))) {
        return Some((Figure::Percent(number), rest));
    }
    // 八成 is eight tenths.
    if let Some(rest) = rest.strip_prefix('成').filter(|_| !starts_with_digit(numerals)) {
        return Some((number.times(10).map_or(Figure::Unreadable, Figure::Percent), rest));
    }
    let is_article = ["one", "一"].contains(&&text[..text.len() - rest.len()]);
    (!is_article || strip_any(spaced, &UNITS).is_some()).then_some((Figure::Plain(number), rest))
}

fn sign(text: &str) -> (bool, &str) {
    // With a space after it, a hyphen is a dash or a bullet.
    let spelt = strip_any(text, &["−", "负", "負", "minus ", "negative "]).map(str::trim_start);
    match spelt.or_else(|| text.strip_prefix('-')) {
        Some(rest) => (true, strip_any(rest, &CURRENCIES).map_or(rest, str::trim_start)),
        None => (false, text),
    }
}

/// The digits that start the text, if there are that many.
fn count(text: &str, lengths: Range<usize>) -> Option<(i64, &str)> {
    let (digits, rest) = digits(text);
    Some((digits.parse().ok().filter(|_| lengths.contains(&digits.len()))?, rest))
}

fn clock(text: &str) -> Option<(Figure, &str)> {
    let (hour, rest) = count(text, 1..3)?;
    let (minute, rest) = count(rest.strip_prefix(':')?, 2..3)?;
    Some((if minute < 60 { Figure::Clock(hour * 60 + minute) } else { Figure::Unreadable }, rest))
}

/// 2026-03-15, 2026/3/15 or 15.03.2026.
fn numeric_date(text: &str) -> Option<(WrittenDate, &str)> {
    let (first, rest) = count(text, 1..5)?;
    let mark = rest.chars().next().filter(|mark| "-/.".contains(*mark))?;
    let (month, rest) = count(rest.strip_prefix(mark)?, 1..3)?;
    let (last, rest) = count(rest.strip_prefix(mark)?, 1..5)?;
    Some((WrittenDate { year: Some(first.max(last)), month, day: Some(first.min(last)) }, rest))
}

/// 2026年3月15日, or 三月十五号.
fn chinese_date(text: &str) -> Option<(WrittenDate, &str)> {
    fn part<'a>(text: &'a str, marks: &[char]) -> Option<(i64, &'a str)> {
        let (number, rest) = number(text)?;
        let value = Some(number?.value).filter(|value| value.scale() == 0)?;
        Some((value.try_into().ok()?, rest.trim_start().strip_prefix(marks)?.trim_start()))
    }
    let (year, rest) = optional(part(text, &['年']), text);
    let (month, rest) = part(rest, &['月'])?;
    let (day, rest) = optional(part(rest, &['日', '号']), rest);
    Some((WrittenDate { year, month, day }, rest))
}

/// 15 March 2026, March 15th, or March 2026.
fn english_date(text: &str) -> Option<(WrittenDate, &str)> {
    fn day_of(text: &str) -> Option<(i64, &str)> {
        let (day, rest) = count(text, 1..3)?;
        let goes_on = rest.strip_prefix(['.', ',', ':']).is_some_and(starts_with_digit);
        (!goes_on).then(|| (day, strip_any(rest, &["st", "nd", "rd", "th"]).unwrap_or(rest)))
    }
    let leading =
        day_of(text).and_then(|(day, rest)| Some((day, strip_any(rest, &[" of ", " "])?)));
    let (mut day, rest) = optional(leading, text);
    let (name, mut rest) = word(rest);
    let month = MONTHS.iter().position(|month| name.len() >= 3 && month.starts_with(name))?;
    if day.is_none() {
        (day, rest) = optional(
            strip_any(rest, if name.len() == 3 { &[". ", " "] } else { &[" "] }).and_then(day_of),
            rest,
        );
    }
    let (year, rest) = optional(strip_any(rest, &[", ", " "]).and_then(|it| count(it, 4..5)), rest);
    day.or(year).map(|_| (WrittenDate { year, month: month as i64 + 1, day }, rest))
}

fn optional<'a>(read: Option<(i64, &'a str)>, text: &'a str) -> (Option<i64>, &'a str) {
    read.map_or((None, text), |(value, rest)| (Some(value), rest))
}
