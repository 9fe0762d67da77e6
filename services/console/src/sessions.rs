//! Who is signed in. Sessions live in memory, so a restart ends them.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::hmac;
use ring::rand::{self, SystemRandom};
use vppflow_domain::digest::Digest;
use vppflow_domain::id::Id;
use vppflow_domain::settings::{Person, Settings};

pub const SESSION_TIME: Duration = Duration::from_secs(12 * 60 * 60);
const CHALLENGE_TIME: Duration = Duration::from_secs(120);
/// Past this, a person's oldest session ends.
const SESSIONS_OF_ONE: usize = 32;
/// Past this, nobody signs in until some of the spent challenges have run out.
const SPENT_MOST: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identity {
    /// Proved to hold the secret half of this public key.
    Key(String),
    /// Only claimed.
    Name(Id),
}

impl Identity {
    /// Who this is in a pool. `None` means that they may not see it.
    pub fn person<'a>(&self, settings: &'a Settings) -> Option<&'a Person> {
        match self {
            Self::Key(key) => settings
                .people
                .iter()
                .find(|person| person.public_key.as_ref().is_some_and(|it| it.as_str() == key)),
            Self::Name(name) => settings.person(name).filter(|_| !settings.is_live()),
        }
    }
}

pub struct Sessions {
    /// Challenges carry their own seal, so that asking for one costs no memory.
    seal: hmac::Key,
    started: Instant,
    table: Mutex<SessionTable>,
}

#[derive(Default)]
struct SessionTable {
    /// By the digest of the token, so that the time of a look-up says nothing about any token.
    sessions: BTreeMap<Digest, (Identity, Instant)>,
    spent: BTreeMap<String, Instant>,
}

fn random() -> [u8; 32] {
    rand::generate(&SystemRandom::new()).expect("the system gives random numbers").expose()
}

impl Sessions {
    pub fn new() -> Self {
        let seal = hmac::Key::new(hmac::HMAC_SHA256, &random());
        Self { seal, started: Instant::now(), table: Mutex::default() }
    }

    pub fn challenge(&self) -> String {
        let text = format!("{}.{}", self.started.elapsed().as_secs(), BASE64.encode(random()));
        format!("{text}.{}", BASE64.encode(hmac::sign(&self.seal, text.as_bytes())))
    }

    /// Whether the challenge is one of this console's, fresh, and not spent before now.
    pub fn spend(&self, challenge: &str) -> bool {
        let age = challenge.rsplit_once('.').and_then(|(text, seal)| {
            hmac::verify(&self.seal, text.as_bytes(), &BASE64.decode(seal).ok()?).ok()?;
            let made = Duration::from_secs(text.split_once('.')?.0.parse().ok()?);
            self.started.elapsed().checked_sub(made)
        });
        let spent = &mut self.table().spent;
        spent.retain(|_, at| at.elapsed() < CHALLENGE_TIME);
        age.is_some_and(|age| age < CHALLENGE_TIME)
            && spent.len() < SPENT_MOST
            && spent.insert(challenge.to_owned(), Instant::now()).is_none()
    }

    /// Starts a session for someone whom a pool lists, and gives its token.
    pub fn start(&self, who: Identity) -> String {
        let sessions = &mut self.table().sessions;
        sessions.retain(|_, (_, since)| since.elapsed() < SESSION_TIME);
        let own = sessions.iter().filter(|(_, (owner, _))| *owner == who);
        if own.clone().count() >= SESSIONS_OF_ONE
            && let Some((&oldest, _)) = own.min_by_key(|(_, (_, since))| *since)
        {
            sessions.remove(&oldest);
        }
        let token = BASE64.encode(random());
        sessions.insert(Digest::of_bytes(token.as_bytes()), (who, Instant::now()));
        token
    }

    pub fn find(&self, token: &str) -> Option<Identity> {
        let table = self.table();
        let (who, since) = table.sessions.get(&Digest::of_bytes(token.as_bytes()))?;
        (since.elapsed() < SESSION_TIME).then(|| who.clone())
    }

    pub fn end(&self, token: &str) {
        self.table().sessions.remove(&Digest::of_bytes(token.as_bytes()));
    }

    fn table(&self) -> MutexGuard<'_, SessionTable> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_challenge_runs_out() {
        let mut sessions = Sessions::new();
        let (early, late) = (sessions.challenge(), sessions.challenge());
        assert!(sessions.spend(&early));
        sessions.started -= CHALLENGE_TIME;
        assert!(!sessions.spend(&late));
    }

    #[test]
    fn one_person_cannot_crowd_another_out() {
        let sessions = Sessions::new();
        let start = |key: &str| sessions.start(Identity::Key(key.into()));
        let (other, first) = (start("other"), start("busy"));
        let later: Vec<_> = (0..SESSIONS_OF_ONE).map(|_| start("busy")).collect();
        assert!(sessions.find(&first).is_none());
        assert!(later.iter().chain([&other]).all(|token| sessions.find(token).is_some()));
    }
}
