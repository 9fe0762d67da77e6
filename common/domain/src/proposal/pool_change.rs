//! A revision of a live pool's settings that gives someone more power, and so waits for a quorum.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::id::Id;
use crate::settings::{PersonKey, Settings};
use crate::time::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "PoolChangePayload")]
pub struct PoolChange {
    /// The admin who signed it.
    pub by: Id,
    /// The settings as they would be.
    pub settings: Settings,
    pub previous: Settings,
    /// The settings that would give more power, as `policy.<field>`, `market.<field>` or
    /// `people.<id>`.
    pub grants: Vec<String>,
    /// Set when too few approvers are left to make a quorum.
    pub recovery: Option<Recovery>,
}

/// The slow way for a change to take effect without a quorum.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Recovery {
    pub not_before: Timestamp,
    /// The approvers who are left. Each must approve.
    pub approvers: Vec<Id>,
    /// The approvers who were removed, or would be. Until it ends they can reject it, and halt.
    pub may_veto: Vec<PersonKey>,
}

/// One setting, before and after. `None` is one that is absent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedSetting {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub gives_power: bool,
}

impl PoolChange {
    /// Everything that it changes, for the person who approves it.
    pub fn changed_settings(&self) -> Vec<ChangedSetting> {
        let (before, after) = (by_path(&self.previous), by_path(&self.settings));
        let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let setting = |path: &String| ChangedSetting {
            path: path.clone(),
            before: before.get(path).cloned(),
            after: after.get(path).cloned(),
            gives_power: self.grants.contains(path),
        };
        paths.into_iter().map(setting).filter(|it| it.before != it.after).collect()
    }
}

fn by_path(settings: &Settings) -> BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let mut all = BTreeMap::new();
    for (group, fields) in [("market", json!(settings.market)), ("policy", json!(settings.policy))]
    {
        let fields = fields.as_object().into_iter().flatten();
        all.extend(fields.map(|(name, value)| (format!("{group}.{name}"), text(value))));
    }
    for person in &settings.people {
        let words = person.roles.iter().chain(&person.public_key).map(Id::to_string);
        let words: Vec<_> = [text(&json!(person.kind))].into_iter().chain(words).collect();
        all.insert(format!("people.{}", person.id), words.join(", "));
    }
    all
}
