//! The fields of a decision that only put others into words. A release may word them otherwise.

/// `field` is a path such as `ProposalSuspended.reasons.0`.
pub fn is_wording(field: &str, by_earlier_rules: bool) -> bool {
    let names = Vec::from_iter(field.split('.').filter(|name| name.parse::<usize>().is_err()));
    match names[..] {
        ["Alert" | "AlertAcknowledged" | "reworded", "summary"]
        | ["EnvelopeSuspended", "reason"]
        | ["ProposalSuspended" | "ProposalRejected", "reasons"]
        | ["ReviewCompleted", "findings", "summary"]
        | ["reviewed", "memories", "text"]
        | ["InputHandled", "error", "message"]
        | [.., "reason_codes" | "reason", "figures", "text"] => true,
        // Which fields are at fault counts, and what is said of each does not.
        ["InputHandled", "error", "field_errors", ..] => field.ends_with(".0"),
        // The first release had only the sentences, and noted nothing beside a proposal.
        [.., "reason_codes"] | ["weighed" | "replanned"] => by_earlier_rules,
        _ => false,
    }
}
