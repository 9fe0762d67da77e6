use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context as _;
use clap::Args;

use super::Outcome;
use crate::Context;

#[derive(Args)]
#[command(after_help = "Example: vppflow schemas ./schemas")]
pub struct Schemas {
    /// Where to write them
    dir: PathBuf,
}

impl Schemas {
    pub fn run(self, Context { out, .. }: &Context) -> Outcome {
        let files = vppflow_pipeline::schemas::files();
        for (name, text) in &files {
            let path = self.dir.join(name);
            let written = fs::create_dir_all(path.parent().unwrap_or(&self.dir))
                .and_then(|()| fs::write(&path, text));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        let names: Vec<_> = files.keys().collect();
        out.either(&names, || format!("Wrote {} files to {}.", names.len(), self.dir.display()))?;
        Ok(ExitCode::SUCCESS)
    }
}
