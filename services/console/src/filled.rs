//! What a person has put into a form.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use axum::extract::Multipart;
use axum::extract::multipart::MultipartError;
use axum::http::StatusCode;
use rust_decimal::Decimal;
use tempfile::TempDir;
use tokio::fs;
use tokio::io::AsyncWriteExt;
use vppflow_domain::refusal::quoted;
use vppflow_domain::time::{TimeZone, Timestamp};
use vppflow_files::MAX_FILE_BYTES;

use crate::error::PageError;
use crate::language::{Language, say};

const FIELDS_MOST: usize = 64;
const TEXT_BYTES: usize = 16 << 10;
/// The end of a longer name is kept, since its extension is there.
const FILE_NAME_CHARS: usize = 60;

pub struct Filled {
    t: Language,
    /// Trimmed, and without the empty ones.
    texts: BTreeMap<String, String>,
    files: BTreeMap<String, PathBuf>,
    /// Its files last as long as it does.
    dir: Option<TempDir>,
}

impl Filled {
    pub async fn read(t: Language, mut form: Multipart) -> Result<Self, PageError> {
        let mut filled = Self { t, texts: BTreeMap::new(), files: BTreeMap::new(), dir: None };
        let unread = |error: MultipartError| match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(t),
            _ => PageError::Invalid(say!(
                t,
                "The form did not arrive whole. Try again.",
                "表单未完整送达，请重试。"
            )),
        };
        for place in 0..FIELDS_MOST {
            let Some(mut field) = form.next_field().await.map_err(unread)? else {
                return Ok(filled);
            };
            let name = field.name().unwrap_or_default().to_owned();
            let Some(file_name) = field.file_name().map(plain_name) else {
                let mut text = Vec::new();
                while let Some(chunk) = field.chunk().await.map_err(unread)? {
                    text.extend(chunk);
                    (text.len() <= TEXT_BYTES).then_some(()).ok_or_else(|| too_large(t))?;
                }
                let text = String::from_utf8_lossy(&text).trim().to_owned();
                filled.texts.extend((!text.is_empty()).then_some((name, text)));
                continue;
            };
            // A browser sends a file with no name where none was chosen.
            if file_name.is_empty() {
                continue;
            }
            let dir = filled.dir()?.join(place.to_string());
            fs::create_dir(&dir).await.map_err(PageError::fault)?;
            let mut file =
                fs::File::create(dir.join(&file_name)).await.map_err(PageError::fault)?;
            while let Some(chunk) = field.chunk().await.map_err(unread)? {
                file.write_all(&chunk).await.map_err(PageError::fault)?;
            }
            file.flush().await.map_err(PageError::fault)?;
            filled.files.insert(name, dir.join(file_name));
        }
        Err(too_large(t))
    }

    /// A directory of its own, for files that are to go with it.
    pub fn dir(&mut self) -> Result<&Path, PageError> {
        let dir = self.dir.take().map_or_else(|| TempDir::with_prefix("vppflow-console-"), Ok);
        Ok(self.dir.insert(dir.map_err(PageError::fault)?).path())
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.texts.get(name).map(String::as_str)
    }

    pub fn file(&self, name: &str) -> Option<&Path> {
        self.files.get(name).map(PathBuf::as_path)
    }

    /// A message about its files, with their names alone in place of their paths.
    pub fn without_paths(&self, message: impl Display) -> String {
        let dirs = self
            .files
            .values()
            .filter_map(|it| it.parent())
            .chain(self.dir.iter().map(TempDir::path));
        dirs.fold(message.to_string(), |text, dir| text.replace(&format!("{}/", dir.display()), ""))
    }

    pub fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, PageError> {
        self.text(name)
            .map(|it| it.parse().map_err(|why| PageError::Invalid(format!("{why}"))))
            .transpose()
    }

    /// A wall-clock time in that zone.
    pub fn time(&self, name: &str, zone: &TimeZone) -> Result<Option<Timestamp>, PageError> {
        let Some(text) = self.text(name) else { return Ok(None) };
        let time =
            text.parse().and_then(|it| zone.rules().to_ambiguous_timestamp(it).unambiguous());
        time.map(|it| Some(Timestamp::new(it))).map_err(|_| {
            let text = quoted(text);
            PageError::Invalid(say!(
                self.t,
                "{text} is not one time in {zone}: the clocks may skip or repeat it. Give another.",
                "{text} 在 {zone} 不是唯一的时刻，可能处于时钟调整期间。请换一个时间。"
            ))
        })
    }
}

/// As a field of the kind `Time` holds it.
pub fn wall_clock(time: Timestamp, zone: &TimeZone) -> String {
    zone.rules().to_datetime(time.instant()).strftime("%Y-%m-%dT%H:%M").to_string()
}

/// A comma is refused, since it means a thousand to some and a fraction to others.
pub fn number(t: Language, label: &str, text: &str) -> Result<Decimal, PageError> {
    Decimal::from_str_exact(&text.replace('−', "-")).map_err(|_| {
        let text = quoted(text);
        PageError::Invalid(say!(
            t,
            "{label}: {text} is not a number such as 1200.5. Use a point, and no commas.",
            "{label}：{text} 不是有效的数字。请写成 1200.5 的形式，不要使用逗号。"
        ))
    })
}

pub fn missing(t: Language, label: &str) -> PageError {
    PageError::Invalid(say!(t, "{label} is missing.", "请填写：{label}。"))
}

fn too_large(t: Language) -> PageError {
    let most = MAX_FILE_BYTES >> 20;
    PageError::TooLarge(say!(
        t,
        "That is too large. A file may have {most} MiB: split it, or shorten what you typed.",
        "内容过大。单个文件上限为 {most} MiB，请拆分文件或缩短输入内容。"
    ))
}

/// It can name no other directory.
fn plain_name(given: &str) -> String {
    let plain = |it: char| if it.is_alphanumeric() || ".-".contains(it) { it } else { '_' };
    let skipped = given.chars().count().saturating_sub(FILE_NAME_CHARS);
    String::from_iter(given.chars().skip(skipped).map(plain))
        .replace("..", "_.")
        .trim_end_matches('.')
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_name_stays_in_its_directory_and_keeps_its_extension() {
        assert_eq!(plain_name("../../etc/电价 3.csv"), "_.__._etc_电价_3.csv");
        assert_eq!(plain_name("."), "");
        assert_eq!(
            plain_name(&format!("{}.xlsx", "a".repeat(300))),
            format!("{}.xlsx", "a".repeat(55))
        );
    }

    #[test]
    fn a_comma_is_never_guessed_at() {
        let read = |text| number(Language::English, "Power", text).ok().map(|it| it.to_string());
        assert_eq!(
            ["1,5", "1,500", "−2.50", "2 MW"].map(read),
            [None, None, Some("-2.50".into()), None]
        );
    }
}
