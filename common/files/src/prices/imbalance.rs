//! The two real-time prices of a market that pays a surplus otherwise than it charges a deficit.

use super::choice::{self, Stage};
use crate::curves::{self, Curve};
use crate::words::{Terms, Words};
use crate::{FileError, Options};

const LONG: Terms = " long |surplus|overschot|invoeden";
const SHORT: Terms = " short |shortage|deficit|tekort|afnemen";

/// ENTSO-E heads them `+ Imbalance Price` and `- Imbalance Price`.
const SIDES: [(&str, Terms, &str); 2] =
    [("--long-column", LONG, "+ imbalance"), ("--short-column", SHORT, "- imbalance")];

/// The curves of the long and the short price. A file has both, or neither.
pub fn choose<'c, 'a>(
    all: &'c [Curve<'a>],
    options: &Options,
) -> Result<Option<[&'c Curve<'a>; 2]>, FileError> {
    let given = [&options.long_column, &options.short_column];
    let is_asked_for = given.iter().any(|name| name.is_some());
    if let Some(market) = options.market.as_ref().filter(|it| !it.dual_imbalance_prices) {
        let cause = format!(
            "The market {} has one real-time price. Name it with --real-time-column.",
            market.profile
        );
        return if is_asked_for { Err(FileError::new(cause)) } else { Ok(None) };
    }
    let [long, short] = [0, 1].map(|side| {
        let (flag, terms, signed) = SIDES[side];
        let is_it = |curve: &&Curve<'_>| {
            let label = curve.label().to_lowercase();
            (Words::of(&label).has(terms) || label.contains(signed))
                && choice::may_be_price(curve)
                && choice::stage(curve) != Some(Stage::DayAhead)
        };
        let mut found = match given[side] {
            Some(name) => curves::named(all, flag, name)?,
            None => all.iter().filter(is_it).collect(),
        };
        curves::prefer(&mut found, choice::is_price);
        curves::sole(&found, flag)
    });
    match FileError::both(long, short)? {
        (Some(long), Some(short)) => Ok(Some([long, short])),
        (None, None) => Ok(None),
        _ if !is_asked_for && options.market.is_none() => Ok(None),
        (long, _) => Err(FileError::new(format!(
            "The file has only one of the long and the short price. Give {} one of {}.",
            SIDES[usize::from(long.is_some())].0,
            curves::names(all)
        ))),
    }
}
