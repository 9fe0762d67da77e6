//! The people of a pool, and their keys.

use std::collections::BTreeSet;

use vppflow_domain::limits::{PEOPLE_IN_A_POOL, check_count, check_distinct};
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::settings::{Person, Settings};
use vppflow_domain::signature::{holds_a_seed, user_key};
use vppflow_safety::check_admin;

pub fn check(settings: &Settings) -> Result<(), Refusal> {
    check_count(settings.people.len(), PEOPLE_IN_A_POOL, "people")?;
    check_distinct(settings.people.iter().map(|person| &person.id), "people")?;
    let mut keys = BTreeSet::new();
    for (at, person) in settings.people.iter().enumerate() {
        let Some(key) = &person.public_key else { continue };
        // No message repeats the key, in case it is a secret.
        let (cause, remedy) = if holds_a_seed(key.as_str()) {
            ("is a secret seed", "It is spent now: make a new key, and send its public half.")
        } else if settings.is_live() && user_key(key.as_str()).is_none() {
            ("is not a NATS user's public key", "`vppflow key show` prints one; it starts with U.")
        } else if settings.is_live() && !keys.insert(key) {
            ("is also someone else's", "Give each person their own, or one could approve as two.")
        } else {
            continue;
        };
        return Err(Refusal::at(Code::InvalidValue, format!("people[{at}].public_key"), cause)
            .remedy(remedy));
    }
    let can_sign_the_next = |person: &Person| {
        person.public_key.is_some() && check_admin(settings, &person.id, "").is_ok()
    };
    if settings.is_live() && !settings.people.iter().any(can_sign_the_next) {
        return Err(Refusal::at(
            Code::InvalidValue,
            "people",
            "has no HUMAN with the role admin and a key",
        )
        .remedy("Keep one, or nobody could change the pool again."));
    }
    Ok(())
}
