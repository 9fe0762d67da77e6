//! English and Chinese. Each text has both beside each other, so that neither can be forgotten.

mod glossary;
mod reasons;

use std::fmt::Display;

use askama::Template;
use vppflow_domain::event::Finding;
use vppflow_domain::reason::Reason;
use vppflow_domain::time::{Date, TimeZone, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    English,
    Chinese,
}

/// Formats the text of that language. Both may name variables.
macro_rules! say {
    ($language:expr, $english:literal, $chinese:literal $(,)?) => {
        match $language {
            $crate::language::Language::English => format!($english),
            $crate::language::Language::Chinese => format!($chinese),
        }
    };
}

pub(crate) use say;

/// Sentences of the pipeline's. Those that stay in English say so, for fonts and screen readers.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"{% if is_foreign %}<span lang="en">{{ text }}</span>{% else %}{{ text }}{% endif %}"#
)]
pub struct Phrase {
    text: String,
    is_foreign: bool,
}

impl askama::filters::HtmlSafe for Phrase {}

impl Phrase {
    pub fn into_text(self) -> String {
        self.text
    }
}

/// Of a text that is in the page's language already.
impl From<String> for Phrase {
    fn from(text: String) -> Self {
        Self { text, is_foreign: false }
    }
}

impl Language {
    /// From a tag such as `zh-CN;q=0.9`.
    pub fn of_tag(tag: &str) -> Option<Self> {
        match tag.trim().split(['-', ';']).next()? {
            "en" => Some(Self::English),
            "zh" => Some(Self::Chinese),
            _ => None,
        }
    }

    pub const fn tag(self) -> &'static str {
        self.pick("en", "zh-Hans")
    }

    pub const fn pick(self, english: &'static str, chinese: &'static str) -> &'static str {
        match self {
            Self::English => english,
            Self::Chinese => chinese,
        }
    }

    /// The name of a code or of an enum's value. One that is not known here stays as it is.
    pub fn term(self, code: impl Display) -> String {
        let code = code.to_string();
        let found = glossary::TERMS.iter().find(|(known, ..)| *known == code);
        found.map_or(code, |(_, english, chinese)| self.pick(english, chinese).into())
    }

    pub fn terms(self, codes: impl IntoIterator<Item = impl Display>) -> String {
        self.list(codes.into_iter().map(|code| self.term(code)))
    }

    pub fn list(self, items: impl IntoIterator<Item = impl Display>) -> String {
        Vec::from_iter(items.into_iter().map(|it| it.to_string())).join(self.pick(", ", "、"))
    }

    pub fn phrase(self, english: &str, reasons: &[Reason]) -> Phrase {
        let chinese = (self == Self::Chinese).then(|| reasons::in_chinese(reasons));
        let is_foreign = chinese.as_ref().is_some_and(Option::is_none);
        Phrase { text: chinese.flatten().unwrap_or_else(|| english.into()), is_foreign }
    }

    pub fn finding(self, finding: &Finding) -> Phrase {
        self.phrase(&finding.summary, &[finding.detail.reason()])
    }

    pub fn date(self, date: &Date) -> String {
        let weekday = date.civil().weekday().to_monday_zero_offset().unsigned_abs();
        let chinese = ["一", "二", "三", "四", "五", "六", "日"][usize::from(weekday)];
        let format = say!(self, "%a %-d %b %Y", "%Y年%-m月%-d日 周{chinese}");
        date.civil().strftime(&format).to_string()
    }

    pub fn short_date(self, date: &Date) -> String {
        date.civil().strftime(self.pick("%-d %b", "%-m月%-d日")).to_string()
    }

    pub fn time(self, time: Timestamp, zone: &TimeZone) -> String {
        let date = zone.date_at(time).civil();
        let date = date.strftime(self.pick("%-d %b %Y,", "%Y年%-m月%-d日"));
        format!("{date} {}", zone.label(time))
    }

    /// It is rounded down, so that nobody counts on time that is not there.
    pub fn span(self, seconds: i64) -> String {
        let (days, hours, minutes) = (seconds / 86_400, seconds / 3_600, seconds / 60 % 60);
        match (days, hours, minutes) {
            (2.., ..) => say!(self, "{days} days", "{days} 天"),
            (_, 0, 0) => say!(self, "{seconds} s", "{seconds} 秒"),
            (_, 0, _) => say!(self, "{minutes} min", "{minutes} 分钟"),
            (.., 0) => say!(self, "{hours} h", "{hours} 小时"),
            _ => say!(self, "{hours} h {minutes} min", "{hours} 小时 {minutes} 分"),
        }
    }
}
