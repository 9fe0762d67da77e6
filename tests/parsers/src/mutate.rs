//! Changes that mostly leave a text well formed, so that they reach past its syntax.

use std::ops::Range;

use fastrand::Rng;

const NUMBERS: &str = "0 1 -1 -0 2 5 24 25 60 96 255 0.001 0.0005 0.01 -0.001 1e-28 1e9 -1e9 1e400 \
    999999999.999 0.9999999999999999999999999999 0.0000000000000000000000000001 10000 32767 65535 \
    4294967295 9223372036854775807 18446744073709551615 79228162514264337593543950335";
const TIMES: &str = "1970-01-01 1971-01-01 2998-12-31 2026-03-14 2026-03-16 2026-03-29 2026-10-25 2024-02-29 \
    9999-12-31 0000-01-01 00:00 24:00 23:59 02:30 1971-01-01T00:00:00Z 2998-12-31T23:59:59.999999999Z \
    2026-03-15T11:07:00+08:00 Europe/Berlin America/Havana Australia/Lord_Howe Pacific/Apia";
const OTHERS: &str = "null true [] {} [[]] \"\" - NaN % $ ${ {{ }} \\ \\ud800 \\u0000 \" ' , ; : . \
    é 电 ９ İ \u{feff} \u{202e} \u{1f600} \0 \n \r \t";

/// Makes one change, or a few.
pub fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    for _ in 0..random.choice([1, 1, 1, 2, 3]).unwrap_or(1) {
        let (place, new) = change(bytes, random);
        bytes.splice(place, new);
    }
}

fn change(bytes: &[u8], random: &mut Rng) -> (Range<usize>, Vec<u8>) {
    let word = piece(bytes, random, |byte| byte.is_ascii_alphanumeric() || b"_.+-".contains(&byte));
    let line = piece(bytes, random, |byte| byte != b'\n');
    let field = piece(bytes, random, |byte| !b",;\n".contains(&byte));
    let quoted = piece(bytes, random, |byte| byte != b'"');
    let other = piece(bytes, random, |byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    let with_its_end = |part: Range<usize>| part.start..bytes.len().min(part.end + 1);
    let (at, part) = (random.usize(..=bytes.len()), if random.bool() { line } else { field });
    match random.u8(..16) {
        0..6 => (word, one_of(NUMBERS, random)),
        6 => (word, one_of(TIMES, random)),
        7 => (quoted, one_of(TIMES, random)),
        8 => (word, one_of(OTHERS, random)),
        9 => (at..at, one_of(OTHERS, random)),
        10 => (word, bytes[other].into()),
        11 => (with_its_end(part), Vec::new()),
        12 => (part.start..part.start, bytes[with_its_end(part)].into()),
        13 => (with_its_end(at..at), vec![random.u8(..)]),
        14 => (word.clone(), bytes[word].repeat(random.usize(..40))),
        _ => (at..if random.bool() { bytes.len() } else { (at + 2).min(bytes.len()) }, Vec::new()),
    }
}

/// Any one of the runs of bytes that pass the test.
fn piece(bytes: &[u8], random: &mut Rng, is_in_it: fn(u8) -> bool) -> Range<usize> {
    let from = random.usize(..=bytes.len());
    let at = (from..bytes.len()).find(|&at| is_in_it(bytes[at])).unwrap_or(bytes.len());
    let start = bytes[..at].iter().rposition(|&byte| !is_in_it(byte)).map_or(0, |at| at + 1);
    start..(at..bytes.len()).find(|&at| !is_in_it(bytes[at])).unwrap_or(bytes.len())
}

fn one_of(words: &str, random: &mut Rng) -> Vec<u8> {
    random.choice(words.split(' ').collect::<Vec<_>>()).unwrap_or_default().into()
}
