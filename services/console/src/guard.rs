//! What every request passes: the checks of its host and origin, and the headers of its answer.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use url::Url;

use crate::App;

const SESSION_COOKIE: &str = "vppflow-session";
/// No inline script or style, nothing from elsewhere, no frames, and no form that leaves by itself.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; \
                      frame-ancestors 'none'";
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];
/// A request with one of these has come through a proxy, and so from anywhere.
const PROXY_HEADERS: [&str; 5] =
    ["forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip"];

/// The address under which people reach the console, through a proxy that adds TLS.
#[derive(Clone, Debug)]
pub struct PublicUrl {
    /// With its port, unless that is 443.
    host: String,
}

impl FromStr for PublicUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let host = Url::parse(text).ok().and_then(|url| {
            let origin = url.origin().ascii_serialization();
            let is_bare = url.as_str() == format!("{origin}/");
            origin.strip_prefix("https://").filter(|_| is_bare).map(str::to_owned)
        });
        host.map(|host| Self { host }).ok_or_else(|| {
            format!(
                "{text:?} is not an address like https://console.example.com, with no path. \
                 Browsers sign only over HTTPS."
            )
        })
    }
}

impl fmt::Display for PublicUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "https://{}", self.host)
    }
}

/// Who can reach the console.
pub struct Reach {
    /// Whether it listens on loopback alone.
    pub is_local: bool,
    pub public_url: Option<PublicUrl>,
}

/// How a request came in.
#[derive(Clone)]
pub struct Entrance {
    /// The console's origin, as that browser has it.
    pub origin: String,
    /// Whether it can only have come from this machine, so that a name is enough for a simulation.
    pub takes_names: bool,
}

impl Reach {
    /// `None` for a host that is not the console's: a page elsewhere may have pointed its own name
    /// at this address.
    fn entrance(&self, headers: &HeaderMap) -> Option<Entrance> {
        let host = headers.get(HOST)?.to_str().ok()?.to_ascii_lowercase();
        if let Some(public) = self.public_url.as_ref().filter(|public| public.host == host) {
            return Some(Entrance { origin: public.to_string(), takes_names: false });
        }
        let authority: Authority = host.parse().ok()?;
        let name = authority.host().trim_matches(['[', ']']);
        let is_loopback =
            name == "localhost" || name.parse().is_ok_and(|it: IpAddr| it.is_loopback());
        let is_proxied =
            self.public_url.is_some() || PROXY_HEADERS.iter().any(|&it| headers.contains_key(it));
        let takes_names = self.is_local && !is_proxied;
        is_loopback.then(|| Entrance { origin: format!("http://{host}"), takes_names })
    }
}

pub async fn guard(State(app): State<Arc<App>>, mut request: Request, next: Next) -> Response {
    let mut response = match app.reach.entrance(request.headers()) {
        None => {
            let why = "The console does not answer to this host. Open it on localhost, or start it \
                       with --public-url and have the proxy pass the Host header on.\n";
            (StatusCode::MISDIRECTED_REQUEST, why).into_response()
        }
        Some(entrance) if entrance.is_forged(&request) => {
            let why = format!("Only the pages at {} may send this.\n", entrance.origin);
            (StatusCode::FORBIDDEN, why).into_response()
        }
        Some(entrance) => {
            request.extensions_mut().insert(entrance);
            next.run(request).await
        }
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

impl Entrance {
    /// Whether the request would change something, and is not from one of the console's own pages.
    fn is_forged(&self, request: &Request) -> bool {
        let origin = request.headers().get(ORIGIN);
        !request.method().is_safe() && origin.is_none_or(|origin| *origin != self.origin)
    }

    /// The name of the session's cookie. Browsers keep cookies by host alone, so without the port
    /// a sign-in at one console would end the session at another on the same machine.
    pub fn session_cookie(&self) -> String {
        let port = self.origin.rsplit(':').next().and_then(|port| port.parse::<u16>().ok());
        port.map_or_else(|| SESSION_COOKIE.into(), |port| format!("{SESSION_COOKIE}-{port}"))
    }

    /// A `Set-Cookie` value. It is `Lax`, so that a link in an alert opens signed in.
    pub fn cookie(&self, name: &str, value: &str, seconds: u64) -> String {
        let secure = if self.origin.starts_with("https:") { "; Secure" } else { "" };
        format!("{name}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}")
    }
}
