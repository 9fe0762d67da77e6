//! One group of parsers under libFuzzer. An input's first byte picks the parser.
//!
//! `VPPFLOW_FUZZ` names the group, and its samples are put into `VPPFLOW_FUZZ_CORPUS`.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use vppflow_parser_checks::{Parser, group, mutate};

static PARSERS: LazyLock<&[Parser]> = LazyLock::new(|| {
    env::var("VPPFLOW_FUZZ").ok().and_then(|name| group(&name)).expect("VPPFLOW_FUZZ names a group")
});

fn prepare() {
    // libFuzzer's hook would abort even on a panic that is caught, as an audit's of forged facts is.
    drop(std::panic::take_hook());
    let Some(corpus) = env::var_os("VPPFLOW_FUZZ_CORPUS") else { return };
    for (first, parser) in (0..).zip(*PARSERS) {
        for (at, sample) in (parser.samples)().iter().enumerate() {
            let path = Path::new(&corpus).join(format!("{}-{at}", parser.name));
            fs::write(path, [&[first], &sample[..]].concat()).expect("the corpus can be written");
        }
    }
}

fuzz_target!(init: prepare(), |input: &[u8]| {
    if let Some((&first, bytes)) = input.split_first() {
        (PARSERS[usize::from(first) % PARSERS.len()].check)(bytes);
    }
});

// libFuzzer's own changes seldom leave JSON well formed, so the tests' take turns with them.
fuzz_mutator!(|input: &mut [u8], size: usize, most: usize, seed: u32| {
    if size == 0 || seed.is_multiple_of(2) {
        return fuzzer_mutate(input, size, most);
    }
    let mut bytes = input[1..size].to_vec();
    mutate(&mut bytes, &mut fastrand::Rng::with_seed(seed.into()));
    bytes.truncate(most.saturating_sub(1));
    input[1..=bytes.len()].copy_from_slice(&bytes);
    1 + bytes.len()
});
