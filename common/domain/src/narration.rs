//! A review or a day's situation in a model's words, and the check that it invents no figure.

mod figures;
mod numerals;
mod source;
#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::source::Source;
use crate::id::Id;
use crate::limits::check_text;
use crate::refusal::{Code, Refusal, quoted};
use crate::spelt_as_in_json;
use crate::time::Date;

/// A text about one event. It is shown beside that event, and decides nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Narration {
    /// The `seq` of a day's latest `ReviewCompleted` or `SituationForecast`.
    pub source_seq: u64,
    pub text: String,
    /// The model that wrote it.
    pub model: Id,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NarrationFiled {
    pub about: About,
    pub market_date: Date,
    pub source_seq: u64,
    pub text: String,
    pub model: Id,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum About {
    Review,
    Situation,
}

spelt_as_in_json!(About);

impl Narration {
    /// Refuses a text that has a figure which `source`, the data of its event, has not.
    pub fn check(&self, source: &Value) -> Result<(), Refusal> {
        check_text(Some(&self.text), "text")?;
        if self.text.trim().is_empty() {
            return Err(Refusal::at(Code::InvalidValue, "text", "is empty").remedy("Send words."));
        }
        if let Some(hidden) = self.text.chars().find(|&letter| is_hidden(letter)) {
            let cause = format!("has the invisible character U+{:04X}", u32::from(hidden));
            return Err(Refusal::at(Code::InvalidValue, "text", cause).remedy("Leave it out."));
        }
        let Some(figure) = Source::of(source).first_stranger(&self.text) else { return Ok(()) };
        let cause = format!("has {}, which is not in event {}", quoted(&figure), self.source_seq);
        Err(Refusal::at(Code::UnsupportedFigure, "text", cause)
            .remedy("The text is discarded. Write only the event's figures, as it gives them."))
    }
}

/// These could join two figures into a third on the screen, or turn one round.
fn is_hidden(letter: char) -> bool {
    (letter.is_control() && letter != '\n')
        || matches!(letter,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}' | '\u{e0000}'..='\u{e0fff}')
}
