//! Settings come from flags, `VPPFLOW_*` variables and `vppflow.toml`, in that order.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::num::{NonZeroU16, NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use bytesize::ByteSize;
use clap::Args;
use config::{Config, Environment, File, FileFormat, Source, ValueKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use vppflow_client::Connection;
use vppflow_domain::id::Id;

use crate::logs::{self, LogFormat};
use crate::print::Printer;

const DEFAULT_FILE: &str = "vppflow.toml";

/// How to reach NATS. Secrets have no flag, since other users of a machine can read flags.
#[derive(Clone, Default, Args, Serialize, Deserialize)]
#[command(next_help_heading = "Server")]
#[expect(missing_debug_implementations, reason = "it holds secrets")]
pub struct ServerSettings {
    /// The server, or several with commas between [default: nats://127.0.0.1:4222]
    #[arg(long, value_name = "URL")]
    nats: Option<String>,
    /// The JetStream domain that has the streams, when the server is a leaf node
    #[arg(long, value_name = "NAME")]
    domain: Option<String>,
    /// A NATS credentials file
    #[arg(long, value_name = "FILE")]
    creds: Option<PathBuf>,
    /// The NATS user, whose password is in VPPFLOW_PASSWORD
    #[arg(long)]
    user: Option<String>,
    #[arg(skip)]
    password: Option<String>,
    #[arg(skip)]
    token: Option<String>,
    #[arg(skip)]
    nkey: Option<String>,
    /// The CA that signed the servers' certificates
    #[arg(long, value_name = "FILE")]
    tls_ca: Option<PathBuf>,
    /// The client's certificate
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The key of the client's certificate
    #[arg(long, value_name = "FILE")]
    tls_key: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
pub struct WorkerSettings {
    /// Where to keep state. No two workers share a directory
    #[arg(long)]
    pub dir: Option<PathBuf>,
    /// Serve /metrics, /healthz and /readyz there
    #[arg(long, value_name = "ADDRESS")]
    pub metrics: Option<SocketAddr>,
    /// How many shards to decide at once [default: the number of cores]
    #[arg(long, value_name = "COUNT")]
    pub threads: Option<NonZeroUsize>,
    /// How logs look on standard error [default: text]
    #[arg(long, value_name = "FORMAT")]
    pub log_format: Option<LogFormat>,
    /// Which logs to keep, such as `warn` or `debug` [default: info]
    #[arg(long, value_name = "FILTER")]
    pub log: Option<String>,
    /// How many shards new streams get [default: 16]
    #[arg(long, value_name = "COUNT", help_heading = "Streams")]
    pub shards: Option<u16>,
    /// Copies of each stream in a cluster [default: 1]
    #[arg(long, value_name = "COUNT", help_heading = "Streams")]
    pub replicas: Option<u8>,
    /// The size of the stream of inputs [default: 1GiB]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Streams")]
    #[serde(default, deserialize_with = "given_size")]
    pub input_bytes: Option<u64>,
    /// The size of the stream of events and the journal [default: 4GiB]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Streams")]
    #[serde(default, deserialize_with = "given_size")]
    pub output_bytes: Option<u64>,
    /// The size of each pool's bucket for large data [default: 1GiB]
    #[arg(long, value_name = "SIZE", value_parser = size, help_heading = "Streams")]
    #[serde(default, deserialize_with = "given_size")]
    pub bucket_bytes: Option<u64>,
}

/// Where old messages and snapshots are kept.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
pub struct ArchiveSettings {
    /// The archive: a directory, or s3://BUCKET/PREFIX with the AWS_* variables [default: where the
    /// streams say that it is, and then it is only read]
    #[arg(long, value_name = "PLACE", help_heading = "Streams")]
    pub archive: Option<String>,
}

/// Bytes, or a size such as `10GiB`.
fn size(text: &str) -> Result<u64, String> {
    text.parse().map(|ByteSize(bytes)| bytes)
}

fn given_size<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
    size(&String::deserialize(from)?).map(Some).map_err(serde::de::Error::custom)
}

/// The logs of a service that is not a worker.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
pub struct LogSettings {
    /// How logs look on standard error [default: text]
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// Which logs to keep, such as `warn` or `debug` [default: info]
    #[arg(long, value_name = "FILTER")]
    log: Option<String>,
}

impl LogSettings {
    pub fn start(self, out: Printer) -> anyhow::Result<()> {
        let usual = if out.json { LogFormat::Json } else { LogFormat::Text };
        logs::start(self.log.as_deref(), self.log_format.unwrap_or(usual))
    }
}

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
pub struct ConsoleSettings {
    /// Where the console listens; port 0 picks a free one [default: 127.0.0.1:8480]
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<SocketAddr>,
    /// The https address under which a proxy offers the console
    #[arg(long, value_name = "URL")]
    pub public_url: Option<String>,
}

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
pub struct ProgramSettings {
    /// The nats-server program, 2.12.8 or later [default: the one on PATH]
    #[arg(long, value_name = "PROGRAM")]
    pub nats_server: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
pub struct PersonSettings {
    /// Your id among the pool's people [default: whose key it is]
    #[arg(long, value_name = "PERSON")]
    pub by: Option<String>,
    /// The file with your key, for signing in a live pool
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
}

/// Where alerts go. A webhook's URL is its secret, so it has no flag.
#[derive(Clone, Default, Args, Serialize, Deserialize)]
pub struct AlertSettings {
    /// Alertmanager's address. One with a password goes in VPPFLOW_ALERTMANAGER
    #[arg(long, value_name = "URL")]
    pub alertmanager: Option<String>,
    #[arg(skip)]
    pub webhook: Option<String>,
    /// The JSON to post to the URL in VPPFLOW_WEBHOOK
    #[arg(long, value_name = "FILE")]
    pub template: Option<PathBuf>,
    /// The most requests in a minute [default: 15 to a webhook, 300 to Alertmanager]
    #[arg(long, value_name = "COUNT")]
    pub per_minute: Option<NonZeroU32>,
    /// The console's address, so that each alert links to its page
    #[arg(long, value_name = "URL")]
    pub public_url: Option<String>,
}

/// Which model narrates. Its key is a secret, so it has no flag.
#[derive(Clone, Default, Args, Serialize, Deserialize)]
pub struct NarratorSettings {
    /// The base of an OpenAI-compatible API, which usually ends in /v1
    #[arg(long, value_name = "URL")]
    pub llm_url: Option<String>,
    /// The model's name there
    #[arg(long, value_name = "NAME")]
    pub llm_model: Option<Id>,
    #[arg(skip)]
    pub llm_key: Option<String>,
    /// How long to wait for one answer [default: 120]
    #[arg(long, value_name = "SECONDS")]
    pub llm_timeout: Option<NonZeroU16>,
    /// The language to write in [default: English]
    #[arg(long)]
    pub language: Option<String>,
}

/// The variables and the file, which lie under the flags.
#[derive(Clone)]
pub struct Layers(Config);

impl Layers {
    pub fn load(named: Option<PathBuf>) -> anyhow::Result<Self> {
        let named = named.or_else(|| std::env::var_os("VPPFLOW_CONFIG").map(PathBuf::from));
        let default = || Some(PathBuf::from(DEFAULT_FILE)).filter(|path| path.exists());
        let file = named.or_else(default).map(|path| read_file(&path)).transpose()?;
        let variables = Environment::with_prefix("VPPFLOW").ignore_empty(true);
        Ok(Self(
            Config::builder().add_source(file.unwrap_or_default()).add_source(variables).build()?,
        ))
    }

    /// The flags, with those that were not given filled in from below.
    pub fn under<T: Serialize + DeserializeOwned>(&self, flags: T) -> anyhow::Result<T> {
        let mut layers = Config::builder().add_source(self.0.clone());
        for (name, given) in fields(&flags).into_iter().filter(|(_, given)| !given.is_null()) {
            let text = given.as_str().map_or_else(|| given.to_string(), str::to_owned);
            layers = layers.set_override(name, text)?;
        }
        layers
            .build()?
            .try_deserialize()
            .context("a VPPFLOW_* variable or the settings file is wrong")
    }
}

fn read_file(path: &Path) -> anyhow::Result<Config> {
    let text = vppflow_files::read_text(path)?;
    let file = File::from_str(&text, FileFormat::Toml);
    // Checked first: building would take a name for a path, and copy a table at each of its levels.
    let given = file.collect().map_err(|error| {
        // The error would quote the line at fault, and that may hold a secret.
        let error = error.to_string();
        let words: Vec<_> = error.lines().filter(|line| !line.contains(" |")).collect();
        anyhow!("{} is not TOML: {}", path.display(), words.join(": "))
    })?;
    let groups = [
        fields(&ServerSettings::default()),
        fields(&WorkerSettings::default()),
        fields(&ArchiveSettings::default()),
        fields(&ProgramSettings::default()),
        fields(&ConsoleSettings::default()),
        fields(&PersonSettings::default()),
        fields(&AlertSettings::default()),
        fields(&NarratorSettings::default()),
    ];
    let mut known: Vec<&str> = groups.iter().flat_map(Map::keys).map(String::as_str).collect();
    let mut seen = BTreeSet::new();
    known.retain(|name| seen.insert(*name));
    if let Some(name) = given.keys().filter(|name| !known.contains(&name.as_str())).min() {
        bail!(
            "{} has the unknown setting {name:?}. Use one of {}.",
            path.display(),
            known.join(", ")
        );
    }
    let is_nested =
        |name: &&String| matches!(given[*name].kind, ValueKind::Table(_) | ValueKind::Array(_));
    if let Some(name) = given.keys().filter(is_nested).min() {
        bail!("{} has a table or a list as {name:?}. Give one value.", path.display());
    }
    Ok(Config::builder().add_source(file).build()?)
}

fn fields(group: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(group) {
        Ok(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}

impl From<ServerSettings> for Connection {
    fn from(settings: ServerSettings) -> Self {
        Self {
            urls: Vec::from_iter(settings.nats),
            domain: settings.domain,
            credentials: settings.creds,
            nkey: settings.nkey,
            user: settings.user,
            password: settings.password,
            token: settings.token,
            tls_ca: settings.tls_ca,
            tls_cert: settings.tls_cert,
            tls_key: settings.tls_key,
        }
    }
}
