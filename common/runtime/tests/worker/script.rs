//! `scripts/nats-server`, on a machine with no apt, against a made-up release on disk.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use vppflow_test_support::skip;

/// Makes a checkout, a `bin` with an old server and no apt, and the release that the script asks for.
const SET_UP: &str = r#"
    mkdir scripts bin && cp "$0" scripts/
    for tool in awk bash curl cut dirname gzip mkdir mktemp mv rm tar tr; do
        path=$(command -v $tool) && ln -s "$path" bin/ || exit 1
    done
    ln -s "$(command -v sha256sum || command -v shasum)" bin/ || exit 1
    program() { printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1"; }
    program bin/uname 'test "$1" = -s && echo Darwin || echo arm64'
    program bin/nats-server 'echo nats-server: v2.12.7'
    release=$(sed -n 's/^readonly release=//p' "$0")
    name=nats-server-$release-darwin-arm64
    mkdir -p "$name" "good/$release" && program "$name/nats-server" "echo nats-server: $release"
    tar -czf "good/$release/$name.tar.gz" "$name"
    (cd "good/$release" && { sha256sum *.gz || shasum -a 256 *.gz; } >SHA256SUMS)
    cp -R good altered && echo >>"altered/$release/$name.tar.gz"
"#;

/// What the script prints, or else the last line of its complaint.
fn run(dir: &Path, releases: &str, named: &str) -> Result<String, String> {
    let mut script = Command::new(dir.join("scripts/nats-server"));
    script.env_clear().env("PATH", dir.join("bin")).env("VPPFLOW_NATS_SERVER", named);
    script.env("VPPFLOW_NATS_RELEASES", format!("file://{}", dir.join(releases).display()));
    let output = script.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() {
        return Ok(text(output.stdout));
    }
    Err(text(output.stderr).lines().last().unwrap().to_owned())
}

#[test]
fn installs_only_a_release_that_matches_its_checksum_and_only_once() {
    let temporary = TempDir::new().unwrap();
    let dir = temporary.path();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/nats-server");
    if !Command::new("sh").args(["-c", SET_UP, script]).current_dir(dir).status().unwrap().success()
    {
        return skip("no curl, tar or sha256sum").unwrap_or_default();
    }
    let installed = dir.join(".cache/nats-server");
    assert!(run(dir, "absent", "").unwrap_err().starts_with("Install nats-server 2.12.8 or later"));
    assert!(run(dir, "altered", "").unwrap_err().contains("does not match its published checksum"));
    assert!(!installed.exists());
    for releases in ["good", "absent"] {
        assert_eq!(run(dir, releases, ""), Ok(format!("{}\n", installed.display())));
    }
    assert!(
        run(dir, "good", "nats-server").unwrap_err().contains("is not nats-server 2.12.8 or later")
    );
}
