//! Headings as words, whatever their case, spacing and punctuation.

/// Terms to look for, parted by `|`. One without a space is found anywhere, however the text is
/// spaced. A space in a term stands for the edge of a word, so that `" da "` is not found in "date".
pub type Terms = &'static str;

/// Which end of an interval is meant.
pub const START: Terms = "start|begin| from | von |anfang|开始|起始| van |début|debut";
pub const END: Terms = " end |ending| ende | to | bis | he |endtime|结束|截止| until | tot | fin ";

/// A text in lower case, with one space around each word.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Words {
    spaced: String,
    joined: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Gap,
    Letter,
    Digit,
    Ideograph,
    Symbol,
}

impl Class {
    fn of(character: char) -> Self {
        match character {
            '0'..='9' => Self::Digit,
            '€' | '$' | '£' | '¥' | '¢' | '₹' | '₩' | '%' => Self::Symbol,
            '\u{3400}'..='\u{9fff}' => Self::Ideograph,
            _ if character.is_alphabetic() => Self::Letter,
            _ => Self::Gap,
        }
    }
}

impl Words {
    pub fn of(text: &str) -> Self {
        let mut spaced = String::from(" ");
        let (mut before, mut after_lower, mut length) = (Class::Gap, false, 0);
        for character in text.split_inclusive(EDGES).map(signed).flat_map(str::chars).map(plain) {
            let class = Class::of(character);
            // "dayAhead" is two words, and "kWh" is one.
            let hump = after_lower && character.is_uppercase() && length > 1;
            if before != Class::Gap && (class != before || hump) {
                spaced.push(' ');
                length = 0;
            }
            if class != Class::Gap {
                spaced.extend(character.to_lowercase());
                length += 1;
            }
            (before, after_lower) = (class, character.is_lowercase());
        }
        if before != Class::Gap {
            spaced.push(' ');
        }
        Self { joined: spaced.replace(' ', ""), spaced }
    }

    /// Whether two texts differ only in case, spacing and punctuation.
    pub fn alike(one: &str, other: &str) -> bool {
        Self::of(one).joined == Self::of(other).joined
    }

    pub fn has(&self, terms: Terms) -> bool {
        terms.split('|').any(|term| self.searched_for(term).contains(term))
    }

    /// Whether the whole text is one of the terms.
    pub fn is(&self, terms: Terms) -> bool {
        terms.split('|').any(|term| self.searched_for(term) == term)
    }

    pub fn starts_with(&self, terms: Terms) -> bool {
        terms.split('|').any(|term| self.searched_for(term).starts_with(term))
    }

    pub fn ends_with(&self, terms: Terms) -> bool {
        terms.split('|').any(|term| self.searched_for(term).ends_with(term))
    }

    /// The words before and after the last place of the first term that the text has.
    pub fn around(&self, terms: Terms) -> Option<(Self, Self)> {
        let (before, after) = terms.split('|').find_map(|term| self.spaced.rsplit_once(term))?;
        Some((Self::of(before), Self::of(after)))
    }

    /// Whether `part` is a run of these words, or of the characters of a Chinese one.
    pub fn includes(&self, part: &Self) -> bool {
        let within_a_word = !part.joined.is_ascii() && self.joined.contains(&part.joined);
        !part.is_empty() && (within_a_word || self.spaced.contains(&part.spaced))
    }

    /// The letters and digits that are left when the terms are taken out.
    pub fn without(&self, lists: &[Terms]) -> String {
        let terms = || lists.iter().flat_map(|terms| terms.split('|'));
        let cut = |rest: String, term: &str| {
            if rest.contains(term) { rest.replace(term, " ") } else { rest }
        };
        let rest = terms().filter(|term| term.contains(' ')).fold(self.spaced.clone(), cut);
        terms().fold(rest.replace(' ', ""), cut).replace(' ', "")
    }

    /// The words that are left when the terms are taken out, each with the rest of its word.
    pub fn stem(&self, lists: &[Terms]) -> String {
        let mut rest = self.spaced.clone();
        for term in lists.iter().flat_map(|terms| terms.split('|')) {
            while let Some(from) = rest.find(term) {
                let tail = &rest[from + term.len()..];
                let goes_on = |letter| !term.ends_with(' ') && Class::of(letter) == Class::Letter;
                rest = format!("{} {}", &rest[..from], tail.trim_start_matches(goes_on));
            }
        }
        rest
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.spaced.split_whitespace()
    }

    pub fn joined(&self) -> &str {
        &self.joined
    }

    pub fn is_empty(&self) -> bool {
        self.joined.is_empty()
    }

    /// The meaning of the first entry that the text has a term of.
    pub fn first_of<T: Copy>(&self, meanings: &[(T, Terms)]) -> Option<T> {
        meanings.iter().find(|(_, terms)| self.has(terms)).map(|&(meaning, _)| meaning)
    }

    fn searched_for(&self, term: &str) -> &str {
        if term.contains(' ') { &self.spaced } else { &self.joined }
    }
}

const EDGES: [char; 6] = [' ', '_', '(', ')', '[', ']'];

/// Meters call active energy A+ one way and A- the other, and a word would lose that sign.
fn signed(word: &str) -> &str {
    match word.trim_end_matches(EDGES) {
        "A+" | "+A" => "import ",
        "A-" | "-A" | "A−" | "−A" => "export ",
        _ => word,
    }
}

/// The ASCII twin of a full-width or typographic character.
pub fn plain(character: char) -> char {
    match character {
        '！'..='～' => char::from((u32::from(character) - 0xfee0) as u8),
        '−' | '–' | '—' | '‐' | '‑' => '-',
        '’' => '\'',
        '￥' => '¥',
        _ if character.is_whitespace() => ' ',
        _ => character,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_heading_has_the_same_words() {
        for text in ["dayAheadPriceEurKwh", "DAY_AHEAD_PRICE_EUR_KWH", "Day-ahead price（EUR/kWh）"]
        {
            assert_eq!(Words::of(text).spaced, " day ahead price eur kwh ", "{text}");
        }
    }

    #[test]
    fn a_short_term_is_only_found_as_a_word() {
        assert!(Words::of("DA电价").has(" da "));
        assert!(!Words::of("date").has(" da "));
    }
}
