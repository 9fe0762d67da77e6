//! The panics and errors in a worker's log.

/// Each, on one line.
pub fn errors(log: &str) -> Vec<String> {
    let (mut errors, mut lines) = (Vec::new(), log.lines());
    while let Some(line) = lines.next() {
        let mut words = line.split_whitespace();
        match (words.next(), words.next()) {
            // A panic's message is on the line after its place.
            (Some("thread"), _) if line.contains(" panicked at ") => {
                errors.push(format!("{line} {}", lines.next().unwrap_or_default()));
            }
            (Some("error:"), _) | (_, Some("ERROR")) => errors.push(line.to_owned()),
            _ => {}
        }
    }
    errors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_panics_and_errors_and_not_their_mention() {
        let log = "2026-03-14T08:00:00Z  WARN a note says ERROR, and that it panicked at noon\n\
                   2026-03-14T08:00:01Z ERROR a commit was refused\n\n\
                   thread 'main' (7) panicked at src/main.rs:1:1:\nout of its depth\n\
                   note: run with `RUST_BACKTRACE=1`\nerror: the disk is full\n";
        assert_eq!(
            errors(log),
            [
                "2026-03-14T08:00:01Z ERROR a commit was refused",
                "thread 'main' (7) panicked at src/main.rs:1:1: out of its depth",
                "error: the disk is full"
            ]
        );
    }
}
