use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context as _;
use clap::{Args, Subcommand};
use nkeys::{KeyPair, KeyPairType};
use serde_json::json;

use super::Outcome;
use crate::Context;

#[derive(Args)]
#[command(
    after_help = "Both print the public key, for a pool's `people`.\nExample: vppflow key new me.nk"
)]
pub struct Key {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Make a NATS user nkey, in a new file that only you can read
    #[command(after_help = "Example: vppflow key new me.nk")]
    New { file: PathBuf },
    /// Show the public half of a key
    #[command(after_help = "Example: vppflow key show me.nk")]
    Show { file: PathBuf },
}

impl Key {
    pub fn run(self, Context { out, .. }: &Context) -> Outcome {
        let key = match self.action {
            Action::New { file } => make(&file)?,
            Action::Show { file } => read(&file)?,
        };
        out.either(&json!({"public_key": key.public_key()}), || key.public_key())?;
        Ok(ExitCode::SUCCESS)
    }
}

fn make(path: &Path) -> anyhow::Result<KeyPair> {
    let key = KeyPair::new_user();
    let mut file = (OpenOptions::new().write(true).create_new(true).mode(0o600).open(path))
        .with_context(|| {
            format!("cannot make {}, and a key is never overwritten", path.display())
        })?;
    writeln!(file, "{}", key.seed()?)?;
    file.sync_all()?;
    Ok(key)
}

/// Reads a seed's file, or a NATS credentials file. No error repeats what the file holds.
pub fn read(path: &Path) -> anyhow::Result<KeyPair> {
    let text = vppflow_files::read_text(path)?;
    let mut keys = text.split_whitespace().filter_map(|word| KeyPair::from_seed(word).ok());
    keys.find(|key| key.key_pair_type() == KeyPairType::User).with_context(|| {
        format!("{} holds no NATS user seed. `vppflow key new` makes one.", path.display())
    })
}
