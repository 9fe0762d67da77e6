//! Why something happened, as a code with its figures. A sentence is made where it is shown.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What one sentence says, in a form that does not depend on its wording.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    pub code: String,
    /// By name. The one named `text` holds words: a person's, a device's, or an error's. Beside a
    /// clock time, `interval`, `first` and `last` number the day's intervals from 0, for programs.
    pub figures: BTreeMap<String, String>,
}

/// A code, the names of its figures, and its English.
#[derive(Clone, Copy, Debug)]
pub struct Sentence {
    pub code: &'static str,
    pub figures: &'static [&'static str],
    pub english: &'static str,
}

/// Makes a constructor of each line, and lists them all in `SENTENCES`.
macro_rules! sentences {
    ($($code:ident($($figure:ident),*) $english:literal;)+) => {
        $(
            #[doc = $english]
            pub fn $code($($figure: impl std::fmt::Display),*) -> $crate::reason::Reason {
                $crate::reason::Reason::new(stringify!($code), &[$((stringify!($figure), &$figure)),*])
            }
        )+

        pub const SENTENCES: &[$crate::reason::Sentence] = &[$($crate::reason::Sentence {
            code: stringify!($code),
            figures: &[$(stringify!($figure)),*],
            english: $english,
        }),+];
    };
}

mod sentences;

pub use sentences::*;

impl Reason {
    fn new(code: &str, figures: &[(&str, &dyn Display)]) -> Self {
        let figures = figures.iter().map(|(name, value)| ((*name).into(), value.to_string()));
        Self { code: code.into(), figures: figures.collect() }
    }
}

/// In English. A code of a later release shows as it is.
impl Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = SENTENCES.iter().find(|it| it.code == self.code);
        // Every other piece is a figure's name, so braces in a figure are never read as one.
        for (at, piece) in known.map_or(&*self.code, |it| it.english).split(['{', '}']).enumerate()
        {
            let figure = self.figures.get(piece).filter(|_| at % 2 == 1);
            formatter.write_str(figure.map_or(piece, String::as_str))?;
        }
        Ok(())
    }
}

/// The proposal that these reasons say is waiting.
pub fn waiting_proposal(reasons: &[Reason]) -> Option<&str> {
    let waits = reasons.iter().find(|it| it.code == "proposal_waits")?;
    waits.figures.get("proposal").map(String::as_str)
}

pub fn in_english(reasons: &[Reason]) -> String {
    Vec::from_iter(reasons.iter().map(Reason::to_string)).join(" ")
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// People are told the clock time instead.
    const INTERVAL_NUMBERS: [&str; 3] = ["interval", "first", "last"];

    #[test]
    fn each_sentence_names_its_own_figures_and_no_interval_by_its_number() {
        for Sentence { code, figures, english } in SENTENCES {
            let named: BTreeSet<_> = english.split(['{', '}']).skip(1).step_by(2).collect();
            let told = figures.iter().copied().filter(|it| !INTERVAL_NUMBERS.contains(it));
            assert_eq!(named, told.collect(), "{code}");
        }
    }

    #[test]
    fn braces_in_a_figure_stay_text() {
        let reason = command_refused("u", "2026-03-15", "{unit} is hot");
        assert_eq!(reason.to_string(), "u refused its command for 2026-03-15: {unit} is hot");
    }
}
