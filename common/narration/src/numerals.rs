//! Numbers as people write them: in digits, in English words and in Chinese numerals.
//!
//! Each reader takes folded text, and gives what stands at its start and the text after that.

use rust_decimal::Decimal;

const GROUP_MARKS: [char; 9] = [',', '，', '\'', '’', '_', ' ', '\u{a0}', '\u{2009}', '\u{202f}'];

const ONES: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const ENGLISH_SCALES: [(&str, i64); 5] = [
    ("hundred", 100),
    ("thousand", 1_000),
    ("million", 1_000_000),
    ("billion", 1_000_000_000),
    ("trillion", 1_000_000_000_000),
];
/// Abbreviations, which mean something only after a number.
const SHORT_SCALES: [(&str, i64); 7] = [
    ("k", 1_000),
    ("m", 1_000_000),
    ("mn", 1_000_000),
    ("mln", 1_000_000),
    ("mio", 1_000_000),
    ("bn", 1_000_000_000),
    ("mrd", 1_000_000_000),
];

/// The everyday and the bankers' forms of 0 to 9.
const CHINESE_DIGITS: [&str; 10] =
    ["零〇", "一壹", "二两兩贰貳", "三叁參", "四肆", "五伍", "六陆陸", "七柒", "八捌", "九玖"];
const CHINESE_SCALES: [(&str, i64); 5] =
    [("十拾", 10), ("百佰", 100), ("千仟", 1_000), ("万萬", 10_000), ("亿億", 100_000_000)];
/// The kilowatt is a unit, and no thousand of anything.
const KILOWATT: &str = "千瓦";

/// A number, and the worth of its last digit: 20.5 has the step 0.1, and 9.4万 the step 1,000.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub value: Decimal,
    pub step: Decimal,
}

/// `None` in place of a number stands for numerals that have no one meaning, or overflow.
pub type Read<'a> = Option<(Option<Number>, &'a str)>;

impl Number {
    fn written(digits: &str) -> Option<Self> {
        let value = Decimal::from_str_exact(digits).ok()?;
        Some(Self { value, step: Decimal::new(1, value.scale()) })
    }

    fn whole(value: i64) -> Self {
        Self { value: value.into(), step: Decimal::ONE }
    }

    pub fn times(self, scale: i64) -> Option<Self> {
        let scaled = |it: Decimal| it.checked_mul(scale.into());
        Some(Self { value: scaled(self.value)?, step: scaled(self.step)? })
    }
}

/// Lower case, with full-width forms made plain. Each character stays one, so places carry over.
pub fn folded(text: &str) -> String {
    let fold = |letter: char| match letter {
        // This one parts a list as often as thousands, and is never a decimal mark.
        '，' => letter,
        '！'..='～' => char::from((u32::from(letter) - 0xfee0) as u8).to_ascii_lowercase(),
        // The em dash is left as it is: it joins clauses, and is no minus.
        '\u{2010}'..='\u{2013}' | '﹣' => '-',
        '﹪' => '%',
        _ => letter.to_ascii_lowercase(),
    };
    text.chars().map(fold).collect()
}

pub fn number(text: &str) -> Read<'_> {
    let (mut number, mut rest) =
        in_digits(text).or_else(|| in_chinese(text)).or_else(|| in_english(text))?;
    while let Some((scale, after)) = scale(rest) {
        (number, rest) = (number.and_then(|number| number.times(scale)), after);
    }
    Some((number, rest))
}

/// The run of letters that starts the text, and what follows it.
pub fn word(text: &str) -> (&str, &str) {
    run(text, |letter| letter.is_ascii_alphabetic())
}

pub fn digits(text: &str) -> (&str, &str) {
    run(text, |letter| letter.is_ascii_digit())
}

pub fn starts_with_digit(text: &str) -> bool {
    !digits(text).0.is_empty()
}

pub fn is_chinese_numeral(letter: char) -> bool {
    chinese_digit(letter).or(chinese_scale(letter)).is_some()
}

fn run(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|letter| !belongs(letter)).unwrap_or(text.len()))
}

fn in_digits(text: &str) -> Read<'_> {
    let (first, mut rest) = digits(text);
    let mut written = format!("0{first}");
    if (1..=3).contains(&first.len()) && !first.starts_with('0') {
        while let Some((group, after)) = rest.strip_prefix(GROUP_MARKS).map(digits)
            && group.len() == 3
        {
            written += group;
            rest = after;
        }
    }
    if let Some((places, after)) = rest.strip_prefix('.').map(digits)
        && !places.is_empty()
    {
        written = format!("{written}.{places}");
        rest = after;
    }
    if rest.len() == text.len() {
        None
    } else if rest.strip_prefix([',', '.']).is_some_and(starts_with_digit) {
        let written = run(text, |it| it.is_ascii_digit() || ",.".contains(it)).0;
        let written = written.trim_end_matches([',', '.']);
        Some((with_decimal_comma(written), &text[written.len()..]))
    } else {
        Some((Number::written(&written), rest))
    }
}

/// Such as 20,5 or 94.464,00, which cannot be read in the English way.
fn with_decimal_comma(written: &str) -> Option<Number> {
    let (whole, places) = written.split_once(',')?;
    let is_grouped = whole.split('.').skip(1).all(|group| group.len() == 3);
    Number::written(&format!("{}.{places}", whole.replace('.', ""))).filter(|_| is_grouped)
}

fn scale(text: &str) -> Option<(i64, &str)> {
    let named = |scales: &[(&str, i64)], name| Some(scales.iter().find(|it| it.0 == name)?.1);
    let spaced = text.trim_start_matches(' ');
    let (name, after) = word(spaced);
    let english = named(&SHORT_SCALES, name).or(named(&ENGLISH_SCALES, name)).zip(Some(after));
    let mut letters = spaced.chars();
    let chinese = letters.next().and_then(chinese_scale).filter(|_| !spaced.starts_with(KILOWATT));
    english.or(chinese.zip(Some(letters.as_str())))
}

fn in_english(text: &str) -> Read<'_> {
    let (mut sum, mut rest, mut next) = (Sum::default(), text, text);
    let mut is_clear = true;
    loop {
        let (name, after) = word(next);
        let ones = ONES.iter().position(|&it| it == name);
        let tens = TENS.iter().position(|&it| it == name).map(|at| (at + 2) * 10);
        if let Some(value) = ones.or(tens) {
            // Only "twenty-five" adds up: "twenty twenty" and "two three" say something else.
            is_clear &=
                sum.pending == 0 || (sum.pending >= 20 && sum.pending % 10 == 0 && value < 10);
            sum.pending = sum.pending.saturating_add(value as i64);
        } else if let Some(&(_, scale)) = ENGLISH_SCALES.iter().find(|it| it.0 == name) {
            sum.scale(scale);
        } else {
            break;
        }
        rest = after;
        let joints = [(" point ", false), (" and ", true), (" ", true), ("-", true)];
        let joint = joints.iter().find_map(|&(it, adds)| Some((after.strip_prefix(it)?, adds)));
        let Some((following, adds)) = joint else { break };
        is_clear &= adds || !ONES.contains(&word(following).0);
        // "Two and three" are two numbers, and "two hundred and three" is one.
        if after.starts_with(" and ") && sum.pending > 0 {
            break;
        }
        next = following;
    }
    (rest.len() < text.len()).then(|| (sum.total().filter(|_| is_clear).map(Number::whole), rest))
}

fn in_chinese(text: &str) -> Read<'_> {
    let (mut numerals, mut rest) = run(text, is_chinese_numeral);
    if let Some(before) =
        numerals.strip_suffix('千').filter(|it| text[it.len()..].starts_with(KILOWATT))
    {
        (numerals, rest) = text.split_at(before.len());
    }
    if numerals.is_empty() {
        return None;
    }
    let (mut sum, mut last_scale, mut digit_worth) = (Sum::default(), 10, 1);
    for letter in numerals.chars() {
        if let Some(digit) = chinese_digit(letter) {
            // A year is written digit by digit, and 三百五 is short for 三百五十.
            sum.pending = sum.pending.saturating_mul(10).saturating_add(digit);
            digit_worth = std::mem::replace(&mut last_scale, 10) / 10;
        } else if let Some(scale) = chinese_scale(letter) {
            sum.scale(scale);
            last_scale = scale;
        }
    }
    sum.pending = sum.pending.saturating_mul(digit_worth);
    let (places, after) =
        run(rest.strip_prefix('点').unwrap_or(""), |it| chinese_digit(it).is_some());
    if places.is_empty() {
        return Some((sum.total().map(Number::whole), rest));
    }
    let places: String =
        places.chars().filter_map(chinese_digit).map(|it| it.to_string()).collect();
    Some((sum.total().and_then(|whole| Number::written(&format!("{whole}.{places}"))), after))
}

fn chinese_digit(letter: char) -> Option<i64> {
    CHINESE_DIGITS.iter().position(|forms| forms.contains(letter)).map(|digit| digit as i64)
}

fn chinese_scale(letter: char) -> Option<i64> {
    CHINESE_SCALES.iter().find(|(forms, _)| forms.contains(letter)).map(|(_, scale)| *scale)
}

/// A number in words, as far as it has been read. Both languages build one in the same way: a
/// scale multiplies all that stands before it and is smaller.
#[derive(Default)]
struct Sum {
    /// From the largest down.
    parts: Vec<i64>,
    pending: i64,
}

impl Sum {
    fn scale(&mut self, scale: i64) {
        let mut count = std::mem::take(&mut self.pending);
        while let Some(part) = self.parts.pop_if(|part| *part <= scale) {
            count = count.saturating_add(part);
        }
        self.parts.push(count.max(1).saturating_mul(scale));
    }

    fn total(&self) -> Option<i64> {
        let total = self.parts.iter().fold(self.pending, |sum, part| sum.saturating_add(*part));
        (total < i64::MAX).then_some(total)
    }
}
