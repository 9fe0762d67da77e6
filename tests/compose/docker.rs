//! Docker, Compose, and an image made of this machine's programs.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use vppflow_test_support::{finish, nats_server, program, skip, succeeds, vppflow};

/// Compiling in the container would take longer than every other test together.
const CARGO: &str = "#!/bin/sh\nmkdir -p target/release && cp /built/vppflow target/release/\n";

#[track_caller]
pub fn run(command: &mut Command) -> String {
    finish(command, "").success().trim_end().to_owned()
}

#[track_caller]
pub fn docker(arguments: &[&str]) -> String {
    run(Command::new("docker").args(arguments))
}

fn works(words: &[&str], last: &str) -> bool {
    succeeds(Command::new(words[0]).args(&words[1..]).arg(last))
}

/// The words that start Compose here.
pub fn find_compose() -> Option<&'static [&'static str]> {
    if !cfg!(target_os = "linux") || !works(&["docker"], "info") {
        return skip("there is no Docker engine on Linux");
    }
    let known: [&[&str]; 2] = [&["docker", "compose"], &["docker-compose"]];
    known.into_iter().find(|it| works(it, "version")).or_else(|| skip("there is no Docker Compose"))
}

/// The nats-server for the stand-in, if this machine has all else that it is made of and with.
pub fn find_stand_in_server() -> Option<PathBuf> {
    if !works(&["busybox"], "true") {
        return skip("there is no busybox");
    }
    program(&["ldd"])?;
    nats_server()
}

/// Makes an image that stands in for those of NATS, Rust and Debian, so that nothing is pulled.
/// Like the NATS image, it has BusyBox's tools and runs as root.
pub fn import_stand_in(server: &Path, name: &str, label: &str) {
    let busybox = run(Command::new("sh").args(["-c", "command -v busybox"]));
    let root = tempfile::tempdir().unwrap();
    let inside = |path: &str| {
        let path = root.path().join(path.trim_start_matches('/'));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    };
    let binary = vppflow();
    for (program, path) in [
        (Path::new(&busybox), "/bin/busybox"),
        (server, "/usr/local/bin/nats-server"),
        (Path::new(binary.get_program()), "/built/vppflow"),
    ] {
        fs::copy(program, inside(path)).unwrap();
        // It fails on a static program, which needs none.
        let libraries = finish(Command::new("ldd").arg(program), "").stdout;
        for library in libraries.split_whitespace().filter(|word| word.starts_with('/')) {
            fs::copy(library, inside(library)).unwrap();
        }
    }
    for tool in ["chown", "cp", "mkdir", "mv", "rm", "sh", "wget"] {
        symlink("busybox", inside(&format!("/bin/{tool}"))).unwrap();
    }
    fs::write(inside("/etc/ssl/certs/ca-certificates.crt"), "").unwrap();
    fs::write(inside("/bin/cargo"), CARGO).unwrap();
    fs::set_permissions(inside("/bin/cargo"), fs::Permissions::from_mode(0o755)).unwrap();

    // Behind a proxy, Docker gives every container such a variable. Nothing listens there.
    let import = r#"tar -c --owner=0 --group=0 --mode=a+rX . |
        docker import -c "LABEL $1=1" -c "ENV http_proxy=http://127.0.0.1:1" - "$2""#;
    run(Command::new("sh").args(["-c", import, "sh", label, name]).current_dir(root.path()));
}
