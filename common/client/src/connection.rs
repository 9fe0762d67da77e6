//! Where the servers are, and how to be let in.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use async_nats::{ConnectError, ConnectErrorKind, ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;

use crate::Error;
use crate::wire::names;

const DEFAULT_URL: &str = "nats://127.0.0.1:4222";
/// The most in a file of credentials, certificates or a key.
const FILE_MIB: u64 = 8;

/// The settings of a connection. `Debug` shows no secret.
#[derive(Clone, Default)]
pub struct Connection {
    /// Any of a cluster's servers; the rest are learnt. None means the local one, on port 4222.
    /// An entry may hold several, with commas between.
    pub urls: Vec<String>,
    /// The JetStream domain that has the streams. Only a connection through a leaf node needs it.
    pub domain: Option<String>,
    /// A `.creds` file, with a JWT and its seed.
    pub credentials: Option<PathBuf>,
    /// An NKey's seed.
    pub nkey: Option<String>,
    pub user: Option<String>,
    pub password: Option<String>,
    pub token: Option<String>,
    /// The CA that signed the servers' certificates, in PEM. Any TLS setting makes TLS a must.
    pub tls_ca: Option<PathBuf>,
    /// The client's certificate, in PEM.
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
}

impl Connection {
    /// One server, with no credentials but those in its URL.
    pub fn to(url: impl Into<String>) -> Self {
        Self { urls: vec![url.into()], ..Self::default() }
    }

    pub(crate) fn addresses(&self) -> Result<Vec<ServerAddr>, Error> {
        let unfit = |_| {
            Error::Settings(format!("{} is not a list of URLs like {DEFAULT_URL}", self.servers()))
        };
        self.each_url().map(|url| url.parse().map_err(unfit)).collect()
    }

    /// What the subjects of JetStream's API begin with. A leaf node passes on only a domain's.
    pub(crate) fn api_prefix(&self) -> Result<String, Error> {
        match &self.domain {
            Some(domain) => Ok(format!("$JS.{}.API", names::token(domain)?)),
            None => Ok("$JS.API".into()),
        }
    }

    pub(crate) fn options(&self) -> Result<ConnectOptions, Error> {
        let mut options = ConnectOptions::new();
        // The library ignores credentials in a URL, which every other NATS client takes.
        let plain = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let addresses = self.addresses()?;
        for address in &addresses {
            options = match (address.username(), address.password()) {
                (Some(user), Some(secret)) => options.user_and_password(plain(user), plain(secret)),
                (Some(token), None) => options.token(plain(token)),
                (None, _) => options,
            };
        }
        if let Some(path) = &self.credentials {
            options = options.credentials(&read(path)?).map_err(|_| {
                Error::Settings(format!("{} does not hold a JWT and a seed", path.display()))
            })?;
        }
        if let Some(seed) = &self.nkey {
            options = options.nkey(seed.trim().to_owned());
        }
        if let Some(token) = &self.token {
            options = options.token(token.clone());
        }
        options = match (&self.user, &self.password) {
            (Some(user), Some(password)) => {
                options.user_and_password(user.clone(), password.clone())
            }
            (None, None) => options,
            _ => return Err(Error::Settings("a user and a password go together".into())),
        };
        for path in [&self.tls_ca, &self.tls_cert, &self.tls_key].into_iter().flatten() {
            read(path)?;
            options = options.require_tls(true);
        }
        if let Some(ca) = &self.tls_ca {
            options = options.add_root_certificates(ca.clone());
        }
        match (&self.tls_cert, &self.tls_key) {
            (Some(cert), Some(key)) => {
                Ok(options.add_client_certificate(cert.clone(), key.clone()))
            }
            (None, None) => Ok(options),
            _ => Err(Error::Settings("a TLS certificate and its key go together".into())),
        }
    }

    pub(crate) fn explain(&self, error: &ConnectError) -> Error {
        let (servers, cause) = (self.servers(), error.to_string());
        match error.kind() {
            ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => {
                Error::Unauthorized { servers }
            }
            ConnectErrorKind::Tls => Error::Tls { servers, cause },
            // A failed handshake is reported as I/O.
            _ if cause.to_lowercase().contains("certificate") => Error::Tls { servers, cause },
            _ => Error::NoServer { servers, cause },
        }
    }

    fn each_url(&self) -> impl Iterator<Item = &str> {
        let default = self.urls.is_empty().then_some(DEFAULT_URL);
        self.urls.iter().flat_map(|urls| urls.split(',')).map(str::trim).chain(default)
    }

    /// The URLs without any user, password or token.
    fn servers(&self) -> String {
        let public = self.each_url().map(|url| url.rsplit_once('@').map_or(url, |(_, host)| host));
        public.collect::<Vec<_>>().join(", ")
    }
}

fn read(path: &Path) -> Result<String, Error> {
    let unreadable = |cause| Error::Unreadable { path: path.into(), cause };
    let mut file = File::open(path).map_err(unreadable)?.take((FILE_MIB << 20) + 1);
    let text = io::read_to_string(&mut file).map_err(unreadable)?;
    if file.limit() == 0 {
        return Err(unreadable(io::Error::other(format!("it is larger than {FILE_MIB} MiB"))));
    }
    Ok(text)
}

impl fmt::Debug for Connection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut connection = formatter.debug_struct("Connection");
        connection.field("urls", &self.servers()).field("user", &self.user).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_part_the_servers_of_a_cluster() {
        let connection = Connection::to("nats://a:1,nats://user:secret@b:2, c:3");
        let ports: Vec<_> = connection.addresses().unwrap().iter().map(ServerAddr::port).collect();
        assert_eq!(ports, [1, 2, 3]);
        assert_eq!(connection.servers(), "nats://a:1, b:2, c:3");
    }

    #[test]
    fn an_endless_file_of_credentials_or_certificates_is_refused() {
        let (plain, endless) = (Connection::to("nats://a:1"), Some(PathBuf::from("/dev/zero")));
        for connection in [
            Connection { credentials: endless.clone(), ..plain.clone() },
            Connection { tls_ca: endless, ..plain },
        ] {
            let refusal = connection.options().unwrap_err().to_string();
            assert!(refusal.contains("larger than 8 MiB"), "{refusal}");
        }
    }
}
