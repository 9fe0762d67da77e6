//! What a tool call does, as far as its name and its arguments tell.

use std::collections::BTreeSet;

use crate::ToolCall;

const SHELLS: [&str; 6] = ["bash", "sh", "shell", "terminal", "run_command", "execute_bash"];
/// The tools that leave a file at their `path`.
const WRITERS: [&str; 2] = ["write_file", "edit_file"];
/// The tools that change files in other ways.
const CHANGERS: [&str; 4] = ["apply_patch", "append_file", "delete_file", "move_file"];
/// The programs that are taken to change every file that their command names.
const CHANGING_PROGRAMS: [&str; 9] =
    ["cp", "dd", "ln", "mv", "patch", "rm", "sed", "tee", "truncate"];

#[derive(Debug)]
pub enum Effect {
    /// A tool changes the file at `path`, or files that it does not name so.
    Changes {
        path: Option<String>,
        writes_it: bool,
        /// Without a `path`, the file names among its arguments.
        named: BTreeSet<String>,
    },
    /// A shell runs a command, which plainly changes the files of those names.
    Runs {
        command: String,
        changed: BTreeSet<String>,
    },
    Other,
}

impl Effect {
    pub fn of(call: &ToolCall) -> Self {
        let changes = |path: Option<String>, writes_it| {
            let arguments = if path.is_some() { "" } else { call.arguments.get() };
            let text = ["\\n", "\\r", "\\t", "\\", ",", "[", "]"]
                .iter()
                .fold(arguments.to_owned(), |text, mark| text.replace(mark, " "));
            let named = words(&text).map(|word| file_name(word).into()).collect();
            Self::Changes { path, writes_it, named }
        };
        match call.arguments.text("command").filter(|_| is_shell(&call.tool)) {
            Some(command) => Self::Runs { changed: changed_by(&command), command },
            // A command that cannot be read may have done anything.
            None if is_shell(&call.tool) => changes(None, false),
            None if can_write(&call.tool) => {
                changes(call.arguments.text("path"), is_among(&WRITERS, &call.tool))
            }
            None => Self::Other,
        }
    }

    pub fn writes(&self, artifact: &str) -> bool {
        matches!(self, Self::Changes { path: Some(path), writes_it: true, .. } if same_path(path, artifact))
    }

    /// Whether it plainly takes the artifact away. `tool` is that of its call.
    pub fn removes(&self, tool: &str, artifact: &str) -> bool {
        let is_removal = match self {
            Self::Runs { command, .. } => {
                words(command).next().map(file_name) == Some("rm")
                    && !command.contains([';', '&', '|', '\n'])
            }
            _ => is_among(&["delete_file"], tool),
        };
        is_removal && self.may_change(file_name(artifact))
    }

    /// Only the very command will do: `./test.sh || true` and `echo ./test.sh` prove nothing.
    pub fn runs(&self, verifier: &str) -> bool {
        matches!(self, Self::Runs { command, .. } if command.trim_ascii() == verifier.trim_ascii())
    }

    /// Whether a verifier that ran before it is out of date.
    pub fn is_a_write(&self, artifacts: &[String]) -> bool {
        matches!(self, Self::Changes { .. })
            || artifacts.iter().any(|artifact| self.may_change(file_name(artifact)))
    }

    /// It goes by a file's name alone, since a trace does not say where a relative path starts.
    pub fn may_change(&self, name: &str) -> bool {
        match self {
            Self::Changes { path, named, .. } => {
                path.as_deref().map(file_name) == Some(name) || named.contains(name)
            }
            Self::Runs { changed, .. } => changed.contains(name),
            Self::Other => false,
        }
    }
}

pub fn is_shell(tool: &str) -> bool {
    is_among(&SHELLS, tool)
}

pub fn can_write(tool: &str) -> bool {
    is_shell(tool) || is_among(&WRITERS, tool) || is_among(&CHANGERS, tool)
}

fn is_among(tools: &[&str], tool: &str) -> bool {
    tools.iter().any(|known| known.eq_ignore_ascii_case(tool))
}

/// `..` is not followed, since a link could make it lead anywhere.
pub fn same_path(one: &str, other: &str) -> bool {
    one.starts_with('/') == other.starts_with('/') && parts(one).eq(parts(other))
}

fn parts(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

fn file_name(path: &str) -> &str {
    parts(path).next_back().unwrap_or_default()
}

/// The names in a verifier's command, but for the artifacts that it is there to check.
pub fn files_of<'a>(verifier: &'a str, artifacts: &[String]) -> Vec<&'a str> {
    let is_artifact = |name: &str| artifacts.iter().any(|artifact| file_name(artifact) == name);
    let is_a_file = |word: &&str| word.contains(['.', '/']);
    let names = words(verifier).filter(is_a_file).map(file_name);
    names.filter(|name| !name.is_empty() && !is_artifact(name)).collect()
}

fn changed_by(command: &str) -> BTreeSet<String> {
    let names = || words(command).map(file_name);
    let only_reads = |name| {
        name == "sed" && !words(command).any(|word| word.starts_with('-') && word.contains('i'))
    };
    if names().any(|name| CHANGING_PROGRAMS.contains(&name) && !only_reads(name)) {
        return names().map(Into::into).collect();
    }
    let targets = command.split('>').skip(1).filter_map(|rest| words(rest).next());
    targets.map(|target| file_name(target).into()).collect()
}

fn words(command: &str) -> impl Iterator<Item = &str> {
    let is_a_break = |letter: char| letter.is_whitespace() || "\"'`;&|<>()=".contains(letter);
    command.split(is_a_break).filter(|word| !word.is_empty())
}
