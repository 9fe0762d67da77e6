//! Each parser takes its samples, and passes its check on seeded mutations of them.

mod spellings;

use std::panic::catch_unwind;

use fastrand::Rng;
use vppflow_parser_checks::{GROUPS, Parser, mutate};

fn check(parser: &Parser, bytes: &[u8], case: &str) -> bool {
    let shown = String::from_utf8_lossy(bytes);
    catch_unwind(|| (parser.check)(bytes))
        .unwrap_or_else(|_| panic!("{} fails on {case}: {shown:?}", parser.name))
}

fn check_mutations(parser: &Parser) {
    let samples = (parser.samples)();
    for (at, sample) in samples.iter().enumerate() {
        assert!(check(parser, sample, "a sample"), "{} refuses sample {at}", parser.name);
    }
    let is_taken = |&seed: &u64| {
        let random = &mut Rng::with_seed(seed);
        let mut bytes = random.choice(&samples).unwrap().clone();
        mutate(&mut bytes, random);
        check(parser, &bytes, &format!("seed {seed}"))
    };
    let taken = (0..parser.cases).filter(is_taken).count() as u64;
    let is_telling = (parser.cases / 50..parser.cases).contains(&taken);
    assert!(is_telling, "{} takes {taken} of {} mutations", parser.name, parser.cases);
}

macro_rules! groups {
    ($($group:ident),+) => {
        const _: () = assert!([$(stringify!($group)),+].len() == GROUPS.len());
        $(#[test]
        fn $group() {
            vppflow_parser_checks::group(stringify!($group)).unwrap().iter().for_each(check_mutations);
        })+
    };
}

groups!(values, pipeline, tables, workbooks, traces, written);
