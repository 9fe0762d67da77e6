//! The pauses between attempts.

use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// The longest `Retry-After` that is waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// The pause after that many failures in a row. It doubles with each.
pub fn pause_after(failures: u32) -> Duration {
    FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1))).min(LONGEST_PAUSE)
}

/// The same, or longer if the server has asked for that.
pub fn pause_as_asked(failures: u32, retry_after: Option<Duration>) -> Duration {
    pause_after(failures).max(retry_after.unwrap_or_default().min(LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_the_longest() {
        let pauses = [1, 2, 7, 8, u32::MAX].map(|failures| pause_after(failures).as_millis());
        assert_eq!(pauses, [250, 500, 16_000, 30_000, 30_000]);
    }
}
