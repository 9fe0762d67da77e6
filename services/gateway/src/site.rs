//! The units that one gateway serves, and its file.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU32};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use vppflow_domain::id::Token;

use crate::Device;
use crate::http_unit::{HttpUnit, key_of};
use vppflow_connector::Error;
use vppflow_connector::http::{Endpoint, Http};

const DEFAULT_ATTEMPTS: NonZeroU32 = NonZeroU32::new(5).unwrap();
const DEFAULT_TIMEOUT_SECONDS: u8 = 10;

#[derive(Debug)]
pub struct Site {
    pub pool: Token,
    /// The failures after which the pool is told that a unit cannot be reached.
    pub attempts: NonZeroU32,
    pub units: BTreeMap<Token, Arc<dyn Device>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    pool: Token,
    attempts: Option<NonZeroU32>,
    timeout_seconds: Option<NonZeroU8>,
    /// Read in a second step, because the parser would quote a value of the wrong type.
    units: BTreeMap<Token, toml::Value>,
}

impl Site {
    /// The pool that a gateway's file names, whatever else is wrong with it.
    pub fn pool_in(text: &str) -> Option<Token> {
        toml::from_str::<toml::Table>(text).ok()?.get("pool")?.as_str()?.parse().ok()
    }

    /// Reads a gateway's file, and the variables that it names.
    pub fn from_toml(text: &str) -> Result<Self, Error> {
        // The error as a whole quotes its line, which may hold a secret.
        let file: File = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            Error::Settings(format!("line {}: {}", before.split('\n').count(), error.message()))
        })?;
        if file.units.is_empty() {
            return Err(Error::Settings("there is no unit. Add a table [units.NAME].".into()));
        }
        let seconds = file.timeout_seconds.map_or(DEFAULT_TIMEOUT_SECONDS, NonZeroU8::get);
        let http = Http::new(Duration::from_secs(seconds.into()));
        let mut units = BTreeMap::<_, Arc<dyn Device>>::new();
        for (name, fields) in file.units {
            let unit = unit(&format!("units.{name}"), &fields, &http)?;
            units.insert(name, Arc::new(unit));
        }
        Ok(Self { pool: file.pool, attempts: file.attempts.unwrap_or(DEFAULT_ATTEMPTS), units })
    }
}

fn unit(path: &str, fields: &toml::Value, http: &Http) -> Result<HttpUnit, Error> {
    let unfit = |cause: &str| Error::Settings(format!("{path}{cause}"));
    let text = |name| fields.get(name).and_then(toml::Value::as_str);
    let given = (fields.as_table().map(toml::Table::len), text("url"));
    let (url, secret) = match (given, text("secret"), text("secret_env")) {
        ((Some(2), Some(url)), Some(secret), None) => (url, secret.to_owned()),
        ((Some(2), Some(url)), None, Some(variable)) => {
            let unset = |_| unfit(".secret_env names a variable that is not set. Set it.");
            (url, std::env::var(variable).map_err(unset)?)
        }
        _ => return Err(unfit(" takes two texts: `url`, and either `secret` or `secret_env`.")),
    };
    let weak = " has a secret that is not 24 bytes or more in base64. Make one with \
                `openssl rand -base64 32`.";
    let key = key_of(&secret).ok_or_else(|| unfit(weak))?;
    let endpoint = Endpoint::new(url, &[], &format!("{path}.url"))?;
    Ok(HttpUnit { http: http.clone(), endpoint, key })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_faulty_file_is_explained_and_its_secrets_are_not_quoted() {
        let secret = "secret = 'HUSHHUSHHUSHHUSHHUSHHUSHHUSHHUSH'";
        for (units, cause) in [
            ("[units]".to_owned(), "there is no unit"),
            ("[units]\na = 'https://host/HUSH'".into(), "units.a takes two texts"),
            ("[units.a]\nsecret = 'HUSH".into(), "line 3: "),
            (format!("{secret}\n[units.a]"), "line 2: unknown field `secret`"),
            (format!("[units.a]\n{secret}\nurl = 'ftp://HUSH'"), "units.a.url is not a URL"),
            (format!("[units.a]\n{secret}\nurl = 'http://h'\nx = 1"), "takes two texts"),
            ("[units.a]\nurl = 'http://h'\nsecret = 'HUSH'".into(), "24 bytes or more"),
            ("[units.a]\nurl = 'http://h'\nsecret_env = 'HUSH'".into(), "is not set"),
        ] {
            let error = Site::from_toml(&format!("pool = 'p'\n{units}")).unwrap_err().to_string();
            assert!(error.contains(cause) && !error.contains("HUSH"), "{error}");
        }
    }
}
