//! The binary as a child process.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

/// The binary of this build, with none of the machine's own settings.
pub fn vppflow() -> Command {
    let this = std::env::current_exe().expect("a test knows its own path");
    let mut command =
        Command::new(this.ancestors().nth(2).expect("it is in `deps`").join("vppflow"));
    let is_setting = |name: &str| name.starts_with("VPPFLOW_") || name.starts_with("AWS_");
    for (variable, _) in std::env::vars().filter(|(name, _)| is_setting(name)) {
        command.env_remove(variable);
    }
    command.current_dir(this.parent().expect("it is in `deps`"));
    command
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// What it printed, if it succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }
}

/// Runs a command to its end, with that on its standard input.
pub fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Finished {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().expect("the program starts");
    let (mut stdin, input) = (child.stdin.take().expect("it is piped"), input.as_ref());
    let output = std::thread::scope(|scope| {
        // A command may end without reading all of it.
        scope.spawn(move || drop(stdin.write_all(input)));
        child.wait_with_output().expect("the program ends")
    });
    let text = |bytes| String::from_utf8(bytes).expect("it prints UTF-8");
    Finished {
        code: output.status.code(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// The lines that `vppflow run` prints for those lines.
pub fn run_lines(lines: &str) -> Vec<String> {
    finish(vppflow().args(["run", "-"]), lines).success().lines().map(str::to_owned).collect()
}

/// Sends a signal to a process that the test started.
pub fn signal(pid: u32, name: &str) {
    let sent = Command::new("sh").args(["-c", &format!("kill -s {name} {pid}")]).status();
    assert!(sent.expect("there is a shell").success());
}

/// A child that is killed when it is dropped.
#[derive(Debug)]
pub struct Process {
    child: Child,
    stdout: BufReader<ChildStdout>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = piped.spawn().expect("the program starts");
        let stdout = BufReader::new(child.stdout.take().expect("it is piped"));
        Self { child, stdout }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn write_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_ref().expect("it is piped"), "{line}").expect("it reads on");
    }

    #[track_caller]
    pub fn read_line(&mut self) -> String {
        let mut line = String::new();
        assert_ne!(self.stdout.read_line(&mut line).expect("it prints UTF-8"), 0, "it has ended");
        line.trim_end().to_owned()
    }

    /// Sends a signal, such as `TERM` or `STOP`.
    pub fn signal(&self, name: &str) {
        signal(self.id(), name);
    }

    /// Asks it to end, and expects a clean exit.
    #[track_caller]
    pub fn stop(self) {
        self.signal("TERM");
        assert_eq!(self.wait().code(), Some(0));
    }

    /// How it ended, if it has.
    pub fn ended(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("it is our child")
    }

    /// Waits for its end, and leaves its standard input open meanwhile.
    pub fn wait(mut self) -> ExitStatus {
        let _open = self.child.stdin.take();
        self.child.wait().expect("it is our child")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.child.kill().is_ok() {
            drop(self.child.wait());
        }
    }
}
