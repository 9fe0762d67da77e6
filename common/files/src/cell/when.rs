//! Dates and times as people write them.

use jiff::civil::{self, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use self::Token::{Mark, Number, Word};
use super::date::WrittenDate;
use crate::words::plain;

pub const MINUTES_IN_A_DAY: i32 = 24 * 60;

/// No date and time, nor a range of two, is longer.
const MAX_BYTES: usize = 80;

const MONTHS: [&str; 12] = [
    "jan january januar",
    "feb february februar",
    "mar march mär märz mrz",
    "apr april",
    "may mai",
    "jun june juni",
    "jul july juli",
    "aug august",
    "sep sept september",
    "oct october okt oktober",
    "nov november",
    "dec december dez dezember",
];

/// Words that add nothing to a date or a time.
const FILLERS: &str = "mon tue wed thu fri sat sun monday tuesday wednesday thursday friday \
    saturday sunday mo di mi do fr sa so montag dienstag mittwoch donnerstag freitag samstag \
    sonntag st nd rd th uhr";

/// Abbreviations that mean one offset the world over, in hours.
const ZONES: [(&str, i8); 3] = [("z utc gmt", 0), ("cet mez", 1), ("cest mesz", 2)];

/// What a cell says of a day, of a time in it, or of both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct When {
    pub date: Option<WrittenDate>,
    pub label: Option<Label>,
}

/// Names an interval within a day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// One of its ends.
    Clock(Clock),
    /// Its start, and the minutes to its end as the clocks show them.
    Range(Clock, i32),
    /// Its number.
    Period(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Clock {
    /// After midnight: 0 to 1,440.
    pub minute: i32,
    pub offset: Option<Offset>,
}

impl Clock {
    pub const fn at(minute: i32) -> Self {
        Self { minute, offset: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Token<'a> {
    /// Its value, and how many digits it has.
    Number(i32, usize),
    Word(&'a str),
    Mark(char),
}

type Tokens<'a> = &'a [Token<'a>];

impl When {
    /// A bare number is not taken for a date or a period: see [`Self::counted`].
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() > MAX_BYTES {
            return None;
        }
        let text: String = text.chars().map(plain).flat_map(char::to_lowercase).collect();
        let tokens = tokens_of(&text);
        if let Some(label) = period(&tokens).or_else(|| next_midnight(&tokens)) {
            return Some(Self { date: None, label: Some(label) });
        }
        let (date, start, rest) = moment(&tokens)?;
        let label = match (start, rest) {
            (_, []) => start.map(Label::Clock),
            (
                Some(start),
                [Mark('-' | '~' | '/') | Word("to" | "bis" | "至" | "到"), rest @ ..],
            ) => {
                let (end_date, Some(end), []) = moment(rest)? else { return None };
                let minutes = (end.minute - start.minute).rem_euclid(MINUTES_IN_A_DAY);
                if minutes == 0 && end_date.is_some() && end_date != date {
                    return None;
                }
                Some(Label::Range(start, minutes))
            }
            _ => return None,
        };
        Some(Self { date, label })
    }

    /// A date that is written as one number: 20260315, 202603150015, a spreadsheet's count of
    /// days, or Unix time in seconds or milliseconds. Each is taken only for 1980 to 2099.
    pub fn counted(text: &str) -> Option<Self> {
        let number: f64 = text.replace(',', ".").parse().ok()?;
        let on = |time: DateTime, offset, has_time: bool| {
            let minute = i32::from(time.hour()) * 60 + i32::from(time.minute());
            let label = has_time.then_some(Label::Clock(Clock { minute, offset }));
            Some(Self { date: Some(WrittenDate::Known(time.date())), label })
        };
        let unix = |seconds: f64| {
            let time = Offset::UTC.to_datetime(Timestamp::from_second(seconds as i64).ok()?);
            on(time, Some(Offset::UTC), true)
        };
        let whole = number as i64;
        match whole {
            29_221..73_051 => {
                let minutes = SignedDuration::from_mins((number * 1440.0).round() as i64);
                let time = civil::date(1899, 12, 30).at(0, 0, 0, 0).checked_add(minutes).ok()?;
                on(time, None, number.fract() != 0.0)
            }
            19_800_101..21_000_000 => {
                Self::parse(&format!("{whole} 00:00")).map(|when| Self { label: None, ..when })
            }
            198_001_010_000..210_000_000_000 => {
                Self::parse(&format!("{} {}:{:02}", whole / 10_000, whole / 100 % 100, whole % 100))
            }
            // 2026031501 is a date and an hour, and no interval starts at that Unix time.
            315_532_800..4_102_444_800 if whole % 300 == 0 => unix(number),
            315_532_800_000..4_102_444_800_000 => unix(number / 1000.0),
            _ => None,
        }
    }

    /// For a text that is known to be a time, so that a bare number is one too.
    pub fn parse_or_count(text: &str) -> Option<Self> {
        Self::parse(text).or_else(|| Self::counted(text))
    }

    /// The dates in a title or in the name of a sheet.
    pub fn dates_in(text: &str) -> Vec<WrittenDate> {
        let text: String = text.chars().map(plain).flat_map(char::to_lowercase).collect();
        let tokens = tokens_of(&text);
        (0..tokens.len()).filter_map(|at| date(&tokens[at..])).map(|(date, _)| date).collect()
    }
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

fn tokens_of(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::with_capacity(16);
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let run = |is: fn(char) -> bool| &rest[..rest.find(|c| !is(c)).unwrap_or(rest.len())];
        let mut length = first.len_utf8();
        if first.is_ascii_digit() {
            let digits = run(|c| c.is_ascii_digit());
            tokens.push(Number(digits.parse().unwrap_or(i32::MAX), digits.len()));
            length = digits.len();
        } else if first.is_alphabetic() {
            let word = run(char::is_alphabetic);
            let is_weekday = word.starts_with("星期") || word.starts_with('周');
            if !is_weekday && !is_among(word, FILLERS) {
                tokens.push(Word(word));
            }
            length = word.len();
        } else if first == '.' && tokens.is_empty() && rest != text {
            // It ends the abbreviation of a weekday.
        } else if !" ,()[]'_".contains(first) {
            tokens.push(Mark(first));
        }
        rest = &rest[length..];
    }
    tokens
}

/// `Hour 3A`, `H1Q2`, `第5时段`, `5时`, `00 - 01`.
fn period(tokens: Tokens<'_>) -> Option<Label> {
    const BEFORE: &str = "h he hour stunde p period periode q qh t v interval 时段 第 点";
    const AFTER: &str = "h 时 点 时段 段";
    let number = match *tokens {
        [Word("h"), Number(hour @ 1..=25, _), Word("q"), Number(quarter @ 1..=4, _)] => {
            (hour - 1) * 4 + quarter
        }
        [Number(from @ 0..24, ..=2), Mark('-'), Number(to, ..=2)] if to % 24 == (from + 1) % 24 => {
            return Some(Label::Range(Clock::at(from * 60), 60));
        }
        [Word(word), Number(number, ..=3)] if is_among(word, BEFORE) => number,
        [Word(word), Number(number, ..=3), Word(after)] if is_among(word, BEFORE) => {
            (is_among(after, AFTER) || is_among(after, "a b")).then_some(number)?
        }
        [Number(number, ..=3), Word(word)] if is_among(word, AFTER) => number,
        _ => return None,
    };
    Some(Label::Period(number as u16))
}

/// 24:00 as `次日00:00`, as `00:00+1`, or as the first day of a spreadsheet's calendar.
fn next_midnight(tokens: Tokens<'_>) -> Option<Label> {
    let ([Word("次日"), time @ ..]
    | [time @ .., Mark('+'), Number(1, 1)]
    | [Number(1900, 4), Mark(_), Number(1, _), Mark(_), Number(1, _), time @ ..]) = tokens
    else {
        return None;
    };
    matches!(clock(time), Some((0, _, []))).then_some(Label::Clock(Clock::at(MINUTES_IN_A_DAY)))
}

/// A date, a time, or one after the other.
fn moment(tokens: Tokens<'_>) -> Option<(Option<WrittenDate>, Option<Clock>, Tokens<'_>)> {
    let (date, rest) = date(tokens).map_or((None, tokens), |(date, rest)| (Some(date), rest));
    let (is_iso, rest) = match rest {
        [Word("t"), rest @ ..] => (true, rest),
        rest => (false, rest),
    };
    let Some((minute, has_seconds, rest)) = clock(rest) else {
        // Eight digits alone may be any number.
        return date.filter(|_| tokens.len() > 1).map(|date| (Some(date), None, rest));
    };
    let (offset, rest) = offset(rest, date.is_some() && (is_iso || has_seconds));
    Some((date, Some(Clock { minute, offset }), rest))
}

fn date(tokens: Tokens<'_>) -> Option<(WrittenDate, Tokens<'_>)> {
    let month =
        |word| MONTHS.iter().position(|names| is_among(word, names)).map(|at| at as i32 + 1);
    let (date, rest) = match *tokens {
        [Number(y, 4), Word("年"), Number(m, _), Word("月"), Number(d, _), ref rest @ ..] => {
            let has_suffix = matches!(rest, [Word(word), ..] if word.starts_with(['日', '号']));
            (WrittenDate::of(y, m, d), &rest[usize::from(has_suffix)..])
        }
        [
            Number(a, first),
            Mark(mark @ ('-' | '/' | '.')),
            Number(b, ..=2),
            Mark(again),
            Number(c, last),
            ref rest @ ..,
        ] if mark == again => {
            let date = match (first, last) {
                (4, ..=2) => WrittenDate::of(a, b, c),
                (..=2, 1 | 2 | 4) => {
                    Some(WrittenDate::Unordered { parts: [a, b, c], dotted: mark == '.' })
                }
                _ => None,
            };
            (date, rest)
        }
        [Number(n, 8), ref rest @ ..] => {
            (WrittenDate::of(n / 10_000, n / 100 % 100, n % 100), rest)
        }
        [Number(d, ..=2), Word(m), Number(y, 2 | 4), ref rest @ ..]
        | [Number(d, ..=2), Mark('.'), Word(m), Number(y, 2 | 4), ref rest @ ..]
        | [Number(d, ..=2), Mark(_), Word(m), Mark(_), Number(y, 2 | 4), ref rest @ ..]
        | [Number(y, 4), Mark(_), Word(m), Mark(_), Number(d, ..=2), ref rest @ ..]
        | [Word(m), Mark('.'), Number(d, ..=2), Number(y, 4), ref rest @ ..]
        | [Word(m), Number(d, ..=2), Number(y, 4), ref rest @ ..] => {
            (WrittenDate::of(y, month(m)?, d), rest)
        }
        _ => return None,
    };
    Some((date?, rest))
}

/// The minute of the day, and whether seconds were written.
fn clock(tokens: Tokens<'_>) -> Option<(i32, bool, Tokens<'_>)> {
    let (hour, minute, rest) = match *tokens {
        [Number(h, ..=2), Word("时" | "点"), Number(m @ 0..60, _), Word("分"), ref rest @ ..]
        | [Number(h, ..=2), Mark(':'), Number(m @ 0..60, 2), ref rest @ ..]
        // The two hours that repeat when clocks go back.
        | [Number(h @ 1..=3, ..=2), Word("a" | "b"), Mark(':'), Number(m @ 0..60, 2), ref rest @ ..] => (h, m, rest),
        [Number(h, ..=2), Word("时" | "点"), ref rest @ ..] => (h, 0, rest),
        [Number(h, ..=2), Word("am" | "pm"), ..] => (h, 0, &tokens[1..]),
        _ => return None,
    };
    let (second, rest) = match *rest {
        [Mark(':'), Number(s @ 0..60, 2), Mark('.'), Number(..), ref rest @ ..]
        | [Mark(':'), Number(s @ 0..60, 2), ref rest @ ..] => (Some(s), rest),
        _ => (None, rest),
    };
    let (hour, rest) = match *rest {
        [Word(half @ ("am" | "pm")), ref rest @ ..] if hour <= 12 => {
            (hour % 12 + if half == "pm" { 12 } else { 0 }, rest)
        }
        _ => (hour, rest),
    };
    // A spreadsheet's sums drift to 00:14:59, and 23:59 is how some systems say 24:00.
    let minute = hour * 60 + minute;
    let minute = minute + i32::from(second >= Some(30) || minute == MINUTES_IN_A_DAY - 1);
    (minute <= MINUTES_IN_A_DAY).then_some((minute, second.is_some(), rest))
}

/// After `00:00`, `-01:00` ends a range. It is an offset only where `may_be_west`.
fn offset(tokens: Tokens<'_>, may_be_west: bool) -> (Option<Offset>, Tokens<'_>) {
    let named = |word| ZONES.iter().find(|(names, _)| is_among(word, names));
    let (zone, rest) = match *tokens {
        [Word(word), ref rest @ ..] if let Some(&(_, hours)) = named(word) => {
            (Some(Offset::constant(hours)), rest)
        }
        _ => (None, tokens),
    };
    let (sign, minutes, after) = match *rest {
        [Mark(sign), Number(h @ 0..15, ..=2), Mark(':'), Number(m @ 0..60, 2), ref after @ ..] => {
            (sign, h * 60 + m, after)
        }
        [Mark(sign), Number(n @ 0..1500, 4), ref after @ ..] => {
            (sign, n / 100 * 60 + n % 100, after)
        }
        [Mark(sign), Number(h @ 0..15, ..=2), ref after @ ..] => (sign, h * 60, after),
        _ => return (zone, rest),
    };
    match sign {
        '+' => (Offset::from_seconds(minutes * 60).ok(), after),
        '-' if may_be_west && after.is_empty() => (Offset::from_seconds(-minutes * 60).ok(), after),
        _ => (zone, rest),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const IDES: WrittenDate = WrittenDate::Known(civil::date(2026, 3, 15));

    fn clock(minute: i32, hours_east: Option<i8>) -> Clock {
        Clock { minute, offset: hours_east.map(Offset::constant) }
    }

    #[test]
    fn reads_each_spelling_of_a_date() {
        for text in [
            "2026-03-15",
            "2026/3/15",
            "2026.03.15",
            "2026年3月15日",
            "15 Mar 2026",
            "15-Mar-26",
            "March 15th, 2026",
            "So., 15. März 2026",
            "2026-03-15 星期日",
            "２０２６－０３－１５",
        ] {
            assert_eq!(When::parse(text), Some(When { date: Some(IDES), label: None }), "{text}");
        }
        for text in ["20260315", "46096", "46096.0"] {
            assert_eq!(When::counted(text), Some(When { date: Some(IDES), label: None }), "{text}");
        }
    }

    #[test]
    fn reads_each_spelling_of_a_time() {
        for (text, label) in [
            ("0:15", Label::Clock(clock(15, None))),
            ("24:00:00", Label::Clock(clock(1440, None))),
            ("00:14:59.999", Label::Clock(clock(15, None))),
            ("1900/1/1 0:00", Label::Clock(clock(1440, None))),
            ("次日00:00", Label::Clock(clock(1440, None))),
            ("00:00(+1)", Label::Clock(clock(1440, None))),
            ("12:30 AM", Label::Clock(clock(30, None))),
            ("Mar 15, 2026 1:00 PM", Label::Clock(clock(780, None))),
            ("2026-03-15T01:00:00.000Z", Label::Clock(clock(60, Some(0)))),
            ("2026-03-15 01:00:00-05:00", Label::Clock(clock(60, Some(-5)))),
            ("2026-03-15T01:00+0800", Label::Clock(clock(60, Some(8)))),
            ("2026-03-15 01:00-02:00", Label::Range(clock(60, None), 60)),
            ("23:45～00:00", Label::Range(clock(1425, None), 15)),
            ("15.03.2026 01:00 (CET) - 15.03.2026 01:15", Label::Range(clock(60, Some(1)), 15)),
            ("23 - 00", Label::Range(clock(1380, None), 60)),
            ("Hour 3B", Label::Period(3)),
            ("H2Q3", Label::Period(7)),
            ("第96时段", Label::Period(96)),
        ] {
            assert_eq!(When::parse(text).and_then(|when| when.label), Some(label), "{text}");
        }
        for (text, east) in
            [("46096.0104166667", None), ("202603150015", None), ("1773533700000", Some(0))]
        {
            let label = Some(Label::Clock(clock(15, east)));
            assert_eq!(When::counted(text), Some(When { date: Some(IDES), label }), "{text}");
        }
    }

    #[test]
    fn takes_nothing_else_for_a_time() {
        for text in
            ["", "12.5", "20260315", "2026-02-30", "24:15", "10:60", "2026-03-15 soon", "1.234.567"]
        {
            assert_eq!(When::parse(text), None, "{text}");
        }
    }
}
