//! Who asks: anyone, someone who is signed in, or one of a pool's people.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Path};
use axum::http::header::{ACCEPT_LANGUAGE, COOKIE};
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::form_urlencoded;
use vppflow_domain::id::Token;
use vppflow_domain::kind::Kind;
use vppflow_domain::market::Market;
use vppflow_domain::settings::{Person, PersonKind};
use vppflow_domain::time::Timestamp;
use vppflow_views::{Page, Status};

use crate::App;
use crate::error::PageError;
use crate::guard::Entrance;
use crate::language::{Language, say};
use crate::sessions::Identity;

pub const LANGUAGE_COOKIE: &str = "vppflow-language";
/// The kinds of input that can come as a file.
pub const UPLOADS: [Kind; 8] = [
    Kind::Award,
    Kind::ReserveAward,
    Kind::Trade,
    Kind::Activation,
    Kind::Prices,
    Kind::Metering,
    Kind::SiteReadings,
    Kind::Resources,
];

/// Anyone who has got past the guard.
pub struct Caller {
    pub app: Arc<App>,
    pub entrance: Entrance,
    pub t: Language,
    /// That of their session. It may be empty, or no good.
    pub token: String,
    pub path: String,
    query: BTreeMap<String, String>,
}

impl FromRequestParts<Arc<App>> for Caller {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, PageError> {
        let query = parts.uri.query().unwrap_or_default();
        let query: BTreeMap<_, _> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let lines =
            |name| parts.headers.get_all(name).into_iter().filter_map(|it| it.to_str().ok());
        let cookie = |name: &str| {
            let mut cookies = lines(COOKIE).flat_map(|line| line.split(';'));
            cookies.find_map(|cookie| cookie.trim().strip_prefix(name)?.strip_prefix('='))
        };
        let chosen = query.get("language").map(String::as_str).into_iter();
        let accepted = lines(ACCEPT_LANGUAGE).flat_map(|line| line.split(','));
        let t = chosen.chain(cookie(LANGUAGE_COOKIE)).chain(accepted).find_map(Language::of_tag);
        let entrance: &Entrance = parts.extensions.get().ok_or(PageError::NotFound)?;
        Ok(Self {
            app: Arc::clone(app),
            entrance: entrance.clone(),
            t: t.unwrap_or(Language::English),
            token: cookie(&entrance.session_cookie()).unwrap_or_default().to_owned(),
            path: parts.uri.path().to_owned(),
            query,
        })
    }
}

impl Caller {
    pub fn identity(&self) -> Option<Identity> {
        let who = self.app.sessions.find(&self.token)?;
        (self.entrance.takes_names || matches!(who, Identity::Key(_))).then_some(who)
    }

    /// A parameter of the address.
    pub fn given(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    /// A link to this page, with that parameter changed or left out.
    pub fn link_with(&self, name: &str, value: Option<&str>) -> String {
        let others = self.query.iter().filter(|(other, _)| *other != name && *other != "language");
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(others).extend_pairs(value.map(|value| (name, value)));
        format!("?{}", query.finish())
    }
}

/// Someone who is signed in.
pub struct Visit {
    caller: Caller,
    pub who: Identity,
}

impl FromRequestParts<Arc<App>> for Visit {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, PageError> {
        let caller = Caller::from_request_parts(parts, app).await?;
        Ok(Self { who: caller.identity().ok_or(PageError::SignIn)?, caller })
    }
}

impl Deref for Visit {
    type Target = Caller;

    fn deref(&self) -> &Caller {
        &self.caller
    }
}

/// Someone whom the pool in the address lists right now. To anyone else it is not there.
pub struct PoolVisit {
    pub visit: Visit,
    pub pool: Token,
    pub status: Arc<Status>,
    pub person: Person,
    segments: BTreeMap<String, String>,
}

impl FromRequestParts<Arc<App>> for PoolVisit {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, PageError> {
        let visit = Visit::from_request_parts(parts, app).await?;
        let Path(segments) =
            Path::from_request_parts(parts, app).await.map_err(|_| PageError::NotFound)?;
        let pool = segment(&segments, "pool")?;
        let status = app.pools.status(&pool).await?.ok_or(PageError::NotFound)?;
        let person = visit.who.person(&status.settings).ok_or(PageError::NotFound)?.clone();
        Ok(Self { visit, pool, status, person, segments })
    }
}

fn segment<T: FromStr>(segments: &BTreeMap<String, String>, name: &str) -> Result<T, PageError> {
    segments.get(name).and_then(|text| text.parse().ok()).ok_or(PageError::NotFound)
}

impl Deref for PoolVisit {
    type Target = Visit;

    fn deref(&self) -> &Visit {
        &self.visit
    }
}

impl PoolVisit {
    /// A part of the path, by its name in the route.
    pub fn segment<T: FromStr>(&self, name: &str) -> Result<T, PageError> {
        segment(&self.segments, name)
    }

    pub async fn ask<T: DeserializeOwned>(
        &self,
        view: &str,
        request: Value,
    ) -> Result<Page<T>, PageError> {
        self.app.pools.ask(&self.pool, view, request).await
    }

    /// The item of a view that has just one.
    pub async fn one<T: DeserializeOwned>(
        &self,
        view: &str,
        request: Value,
    ) -> Result<T, PageError> {
        self.ask(view, request).await?.items.pop().ok_or(PageError::NotFound)
    }

    /// The page of a view that the address asks for.
    pub async fn page<T: DeserializeOwned>(
        &self,
        view: &str,
        limit: usize,
        mut request: Value,
    ) -> Result<Page<T>, PageError> {
        (request["limit"], request["after"]) = (json!(limit), json!(self.given("after")));
        let page = self.ask(view, request.clone()).await?;
        if !page.items.is_empty() || request["after"].take().is_null() {
            return Ok(page);
        }
        // The list has shrunk since the link was made, which is not to say that it is empty.
        self.ask(view, request).await
    }

    /// The path that the pool's pages are under.
    pub fn home(&self) -> String {
        format!("/pools/{}", self.pool)
    }

    pub fn market(&self) -> &Market {
        &self.status.settings.market
    }

    /// In the market's zone.
    pub fn time(&self, time: &Timestamp) -> String {
        self.t.time(*time, &self.market().time_zone)
    }

    /// Only for showing what is on offer: the pipeline judges whatever is sent.
    pub fn decides(&self) -> bool {
        self.person.acts_as(Person::DECIDER)
    }

    pub fn may(&self, kind: Kind) -> bool {
        may_send(&self.person, kind)
    }

    /// Refuses someone whose roles do not allow that kind of input.
    pub fn require(&self, kind: Kind) -> Result<(), PageError> {
        let roles = kind.signer_roles().join(self.t.pick(" or ", " 或 "));
        self.may(kind).then_some(()).ok_or_else(|| {
            PageError::Denied(match roles.as_str() {
                "" => say!(self.t, "Only a human may do this.", "此操作须由人工执行。"),
                _ => say!(
                    self.t,
                    "This takes a human with the role {roles}.",
                    "此操作须由具有 {roles} 角色的人员执行。"
                ),
            })
        })
    }

    /// The present, in a live pool. A simulation has a time of its own, which its views know.
    pub fn clock(&self) -> Option<Timestamp> {
        self.status.settings.is_live().then(|| Timestamp::new(jiff::Timestamp::now()))
    }

    /// Every item of a view.
    pub async fn all<T: DeserializeOwned>(
        &self,
        view: &str,
        mut request: Value,
    ) -> Result<Vec<T>, PageError> {
        let mut items = Vec::new();
        loop {
            let page = self.ask(view, request.clone()).await?;
            items.extend(page.items);
            let Some(next) = page.next else { return Ok(items) };
            request["after"] = json!(next);
        }
    }

    /// The address of one of the pool's pages, with one parameter.
    pub fn link(&self, page: &str, name: &str, value: impl Display) -> String {
        let value =
            String::from_iter(form_urlencoded::byte_serialize(value.to_string().as_bytes()));
        format!("{}/{page}?{name}={value}", self.home())
    }
}

pub fn may_send(person: &Person, kind: Kind) -> bool {
    let roles = kind.signer_roles();
    person.kind == PersonKind::Human
        && (roles.is_empty() || roles.iter().any(|role| person.acts_as(role)))
}
