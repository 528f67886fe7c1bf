//! Saves renewed OIDC tokens as client-go does: in place, so that owner and links stay, and under each file's lock.
//!
//! Many issuers accept a refresh token only once, so kubectl would be locked out if the new one were not saved.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use tempfile::TempPath;

use crate::error::problem;
use crate::files::documents;
use crate::model::object::Json;

/// Another program holds a lock only while it writes.
const LOCK_WAIT: Duration = Duration::from_secs(1);

fn lock_of(file: &Path) -> PathBuf {
    file.with_added_extension("lock")
}

pub async fn require_unlocked(files: &[PathBuf]) -> Result<()> {
    let held = || files.iter().map(|file| lock_of(file)).find(|lock| lock.exists());
    if held().is_some() {
        tokio::time::sleep(LOCK_WAIT).await;
    }
    held().map_or(Ok(()), |lock| {
        let message = format!("the OIDC token has expired, and {} keeps a new one from being saved", lock.display());
        Err(problem(message, "delete that file if no program is writing the kubeconfig"))
    })
}

/// Each pair is the old token and the new one. Only their text changes, which keeps a file's comments and layout.
pub async fn tokens(files: &[PathBuf], refresh: [&str; 2], id: [&str; 2]) -> Result<()> {
    require_unlocked(files).await?;
    for file in files {
        let read = || fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()));
        if !read()?.contains(refresh[0]) {
            continue;
        }
        let lock = lock_of(file);
        File::create_new(&lock).with_context(|| format!("cannot create {}", lock.display()))?;
        let _deleted_afterwards = TempPath::try_from_path(lock)?;
        let text =
            with_tokens(&read()?, refresh, id).with_context(|| format!("cannot change {} safely", file.display()))?;
        fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))?;
    }
    Ok(())
}

fn with_tokens(text: &str, [old_refresh, refresh]: [&str; 2], [old_id, id]: [&str; 2]) -> Option<String> {
    let text = with_token(text, old_refresh, refresh)?;
    match old_id {
        "" => Some(with_first_id_token(&text, refresh, id).unwrap_or(text)),
        _ => with_token(&text, old_id, id),
    }
}

/// Adds the key before that of the refresh token, in whichever spelling gives the same document with just that key more.
fn with_first_id_token(text: &str, refresh: &str, id: &str) -> Option<String> {
    let mut expected = documents::parse(text, "").ok()?;
    for user in expected.first_mut()?.get_mut("users")?.as_array_mut()? {
        let config = user.pointer_mut("/user/auth-provider/config").filter(|config| config["refresh-token"] == refresh);
        if let Some(config) = config.filter(|config| config.get("id-token").is_none()) {
            *config.make(&["id-token"]) = id.into();
        }
    }
    let key = text[..text.find(refresh)?].rfind("refresh-token")?;
    let (before, after) = text.split_at(text[..key].trim_end_matches(['"', '\'']).len());
    let (indent, id) = (before.rsplit('\n').next()?, Value::from(id));
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let spellings = [format!("id-token: {id}{line_end}{indent}"), format!("\"id-token\": {id}, ")];
    let mut candidates = spellings.into_iter().map(|entry| format!("{before}{entry}{after}"));
    candidates.find(|candidate| documents::parse(candidate, "").is_ok_and(|found| found == expected))
}

/// Replaces `old` wherever it is the whole value of a key that ends in `-token`. There is no result if it is nowhere,
/// or if `new` could mean something to YAML.
fn with_token(text: &str, old: &str, new: &str) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~+/=!*$".contains(c);
    let is_value = |start: &usize| {
        let key = text[..*start].trim_end_matches(['"', '\'']).trim_end().strip_suffix(':');
        key.is_some_and(|key| key.trim_end_matches(['"', '\'']).ends_with("-token"))
            && !text[start + old.len()..].starts_with(is_plain)
    };
    let starts: Vec<usize> = text.match_indices(old).map(|(start, _)| start).filter(is_value).collect();
    let mut changed = text.to_owned();
    starts.iter().rev().for_each(|start| changed.replace_range(*start..start + old.len(), new));
    (!starts.is_empty() && new.chars().all(is_plain) && !new.starts_with(['!', '*'])).then_some(changed)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_tokens_own_value_is_replaced() {
        for (text, new, expected) in [
            ("# old\nrefresh-token: old\nname: old\n", "new", Some("# old\nrefresh-token: new\nname: old\n")),
            (
                r#"{"id-token":"older","refresh-token": "old"}"#,
                "new",
                Some(r#"{"id-token":"older","refresh-token": "new"}"#),
            ),
            ("refresh-token: old", "a\nexec: b", None),
            ("name: old", "new", None),
        ] {
            assert_eq!(super::with_token(text, "old", new).as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn a_file_without_an_id_token_gets_one_in_its_own_style() {
        let block =
            |entries: &str| format!("# mine\nusers:\n- user:\n    auth-provider:\n      config:\n        {entries}\n");
        let flow =
            |entries: &str| format!(r#"{{"users": [{{"user": {{"auth-provider": {{"config": {{{entries}}}}}}}}}]}}"#);
        for (before, after) in [
            (block("refresh-token: old"), block("id-token: \"id\"\n        refresh-token: new")),
            (flow(r#""refresh-token": "old""#), flow(r#""id-token": "id", "refresh-token": "new""#)),
        ] {
            assert_eq!(super::with_tokens(&before, ["old", "new"], ["", "id"]), Some(after));
        }
    }
}
