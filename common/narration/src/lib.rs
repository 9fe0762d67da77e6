//! The check that a model's words on an event invent no figure. The narrator runs it before it
//! sends a text, and the pool before it files one.

mod figures;
mod numerals;
mod source;
#[cfg(test)]
mod tests;

use serde_json::Value;
use vppflow_domain::limits::check_text;
use vppflow_domain::narration::Narration;
use vppflow_domain::refusal::{Code, Refusal, quoted};

use self::source::Source;

/// Refuses a text that has a figure which `source`, the data of its event, has not.
pub fn check(narration: &Narration, source: &Value) -> Result<(), Refusal> {
    check_text(Some(&narration.text), "text")?;
    if narration.text.trim().is_empty() {
        return Err(Refusal::at(Code::InvalidValue, "text", "is empty").remedy("Send words."));
    }
    if let Some(hidden) = narration.text.chars().find(|&letter| is_hidden(letter)) {
        let cause = format!("has the invisible character U+{:04X}", u32::from(hidden));
        return Err(Refusal::at(Code::InvalidValue, "text", cause).remedy("Leave it out."));
    }
    let Some(figure) = Source::of(source).first_stranger(&narration.text) else { return Ok(()) };
    let cause = format!("has {}, which is not in event {}", quoted(&figure), narration.source_seq);
    Err(Refusal::at(Code::UnsupportedFigure, "text", cause)
        .remedy("The text is discarded. Write only the event's figures, as it gives them."))
}

/// These could join two figures into a third on the screen, or turn one round.
fn is_hidden(letter: char) -> bool {
    (letter.is_control() && letter != '\n')
        || matches!(letter,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}' | '\u{e0000}'..='\u{e0fff}')
}
