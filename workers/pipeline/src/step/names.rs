//! An input's id is used once, so sending it again does no harm.

use vppflow_domain::digest::Digest;
use vppflow_domain::id::Id;
use vppflow_domain::kind::Kind;
use vppflow_domain::refusal::{Code, Refusal};
use vppflow_domain::settings::Settings;
use vppflow_state::{Draft, EnvelopeState, Fact, Pool, UsedName};

use super::signed::Signed;
use crate::body::Body;

/// What an accepted input is remembered by.
pub struct Name {
    kind: Kind,
    id: Id,
    content: Digest,
    /// Of a signed document, which may be asked for again under a new one.
    signature: Option<String>,
}

impl Name {
    pub fn of(kind: Kind, id: &Id, body: &Body<'_>, signed: Option<&Signed<'_>>) -> Self {
        let signature = signed.filter(|_| is_document(kind)).map(Signed::fingerprint);
        Self { kind, id: id.clone(), content: body.digest(), signature }
    }

    /// Refuses other content under a used id.
    pub fn is_duplicate(&self, pool: &Pool<'_>, body: &Body<'_>) -> Result<bool, Refusal> {
        match pool.get::<UsedName>(&self.key()) {
            None => Ok(false),
            Some(used) if used.0 == self.content => Ok(!self.is_asked_anew(pool, body)),
            Some(_) => {
                let cause = format!("is {}, which another {} has used", self.id, self.kind);
                Err(Refusal::at(Code::IdConflict, "id", cause)
                    .remedy("Send new content, a correction too, under a new id."))
            }
        }
    }

    pub fn use_up(self, pool: &mut Draft<'_>) {
        for name in [Some(self.key()), self.signed_key()].into_iter().flatten() {
            pool.record(Fact::NameUsed { name, content: self.content });
        }
    }

    /// Every revision of a document is sent under the one id, and its handler counts them.
    fn key(&self) -> String {
        let Self { kind, id, content, .. } = self;
        if is_document(*kind) { format!("{kind}/{id}/{content}") } else { format!("{kind}/{id}") }
    }

    fn signed_key(&self) -> Option<String> {
        self.signature.as_ref().map(|signature| format!("{}/{signature}", self.key()))
    }

    /// Whether a person has signed once more a document that left the inbox unapproved.
    fn is_asked_anew(&self, pool: &Pool<'_>, body: &Body<'_>) -> bool {
        if self.signed_key().is_none_or(|key| pool.get::<UsedName>(&key).is_some()) {
            return false;
        }
        let (in_effect, waits) = if self.kind == Kind::Pool {
            (pool.get::<Settings>(&()).map(|it| it.revision), pool.waiting_pool_change().is_some())
        } else {
            let waits = pool.inbox().iter().any(|it| it.envelope_id.as_ref() == Some(&self.id));
            (pool.get::<EnvelopeState>(&self.id).map(|it| it.envelope.revision), waits)
        };
        !waits && Some(body.peek("revision").ok().flatten().unwrap_or(1)) > in_effect
    }
}

const fn is_document(kind: Kind) -> bool {
    matches!(kind, Kind::Pool | Kind::Envelope)
}
