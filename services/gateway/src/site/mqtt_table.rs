//! The table `[mqtt]` of a gateway's file.

use std::sync::Arc;

use rumqttc::{MqttOptions, TlsConfiguration, Transport};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use serde::Deserialize;
use url::{Host, Url};
use vppflow_connector::feed::nonce;
use vppflow_connector::http::trusted_certificates;
use vppflow_domain::id::Token;

use super::ReadFile;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MqttTable {
    url: String,
    user: Option<String>,
    /// Of any type, since an error would quote it.
    password: Option<toml::Value>,
    password_env: Option<String>,
    ca_file: Option<String>,
    cert_file: Option<String>,
    key_file: Option<String>,
    prefix: Option<String>,
}

impl MqttTable {
    /// What each unit's topics begin with, before its name.
    pub(crate) fn prefix(&self, pool: &Token) -> Result<String, String> {
        match &self.prefix {
            None => Ok(format!("vppflow/{pool}")),
            Some(it)
                if it.split('/').any(|it| it.is_empty() || it.contains(['+', '#', '$', '\0'])) =>
            {
                Err("mqtt.prefix is not a topic like plant/north, with no +, # or $.".into())
            }
            Some(prefix) => Ok(prefix.clone()),
        }
    }

    pub(crate) fn options(&self, read: ReadFile<'_>) -> Result<MqttOptions, String> {
        let unfit = "mqtt.url is not like mqtts://host:8883 or mqtt://host:1883. A login goes in \
                     `user` and `password_env`.";
        let is_bare = |url: &Url| {
            url.username().is_empty() && url.password().is_none() && url.path().len() <= 1
        };
        let url = Url::parse(&self.url).ok().filter(is_bare).ok_or(unfit)?;
        let host = match url.host().ok_or(unfit)? {
            Host::Ipv6(address) => format!("[{address}]"),
            host => host.to_string(),
        };
        let (transport, port) = match url.scheme() {
            "mqtts" => (Transport::Tls(TlsConfiguration::Rustls(Arc::new(self.tls(read)?))), 8883),
            "mqtt"
                if self.ca_file.is_some()
                    || self.cert_file.is_some()
                    || self.key_file.is_some() =>
            {
                return Err(
                    "mqtt has certificates, but its url is not encrypted. Use mqtts://.".into()
                );
            }
            "mqtt" => (Transport::Tcp, 1883),
            _ => return Err(unfit.into()),
        };
        // With a fixed id, `gateway check` would make the broker drop the running gateway.
        let mut options =
            MqttOptions::new(format!("vppflow{}", nonce()), host, url.port().unwrap_or(port));
        options.set_transport(transport);
        match (&self.user, self.password()?) {
            (Some(user), password) => {
                options.set_credentials(user, password.unwrap_or_default());
            }
            (None, Some(_)) => return Err("mqtt has a password, but no `user`. Add it.".into()),
            (None, None) => {}
        }
        Ok(options)
    }

    fn password(&self) -> Result<Option<String>, String> {
        let unset = "mqtt.password_env names a variable that is not set. Set it.";
        match (&self.password, &self.password_env) {
            (None, None) => Ok(None),
            (Some(toml::Value::String(password)), None) => Ok(Some(password.clone())),
            (None, Some(variable)) => std::env::var(variable).map(Some).map_err(|_| unset.into()),
            _ => Err("mqtt takes one text: either `password` or `password_env`.".into()),
        }
    }

    fn tls(&self, read: ReadFile<'_>) -> Result<ClientConfig, String> {
        let certificates = |field: &str, name: &str| {
            let text = read(name).map_err(|cause| format!("mqtt.{field}: {cause}"))?;
            let found =
                CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>();
            let none = || format!("mqtt.{field}: {name} has no certificate in PEM.");
            found.ok().filter(|it| !it.is_empty()).ok_or_else(none)
        };
        let mut roots = RootCertStore::empty();
        match &self.ca_file {
            Some(name) => drop(roots.add_parsable_certificates(certificates("ca_file", name)?)),
            None => roots = trusted_certificates(),
        }
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but NATS uses it too")]
        let builder = ClientConfig::builder().with_root_certificates(roots);
        match (&self.cert_file, &self.key_file) {
            (None, None) => Ok(builder.with_no_client_auth()),
            (Some(certificate), Some(name)) => {
                let text = read(name).map_err(|cause| format!("mqtt.key_file: {cause}"))?;
                let key = PrivateKeyDer::from_pem_slice(text.as_bytes());
                let key = key
                    .map_err(|_| format!("mqtt.key_file: {name} has no unencrypted key in PEM."))?;
                let config =
                    builder.with_client_auth_cert(certificates("cert_file", certificate)?, key);
                config
                    .map_err(|cause| format!("mqtt.key_file does not go with cert_file: {cause}."))
            }
            _ => Err("mqtt takes `cert_file` and `key_file` together, or neither.".into()),
        }
    }
}
