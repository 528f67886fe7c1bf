//! JSON and YAML.

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::DoubleQuoted;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum DataFormat {
    Json,
    Yaml,
}

/// The envelope of every `-o json`.
#[derive(Serialize)]
pub struct Items<T> {
    pub items: T,
}

impl DataFormat {
    pub fn print(self, value: &impl Serialize) -> Result<()> {
        super::print(&match self {
            Self::Json => json(value)?,
            Self::Yaml => yaml(value)?,
        })
    }
}

/// DEL is escaped, because it would be dropped with the colours when the output is no terminal.
fn json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)?.replace('\u{7f}', "\\u007f") + "\n")
}

/// Returns YAML from which kubectl and Helm read the same value.
pub fn yaml(value: &impl Serialize) -> Result<String> {
    let text = unguarded_yaml(value)?;
    // Only a block holds a tab as it is. A JSON value has its keys sorted, so other output does not take this path.
    if text.contains('\t') { unguarded_yaml(&Guarded(&serde_json::to_value(value)?)) } else { Ok(text) }
}

/// Manifests as a stream of YAML documents.
pub fn yaml_documents(objects: &[Value]) -> Result<String> {
    Ok(objects.iter().map(|object| unguarded_yaml(&Guarded(object))).collect::<Result<Vec<_>>>()?.join("---\n"))
}

/// Long lines are not folded, so that a diff or a grep sees each value whole.
fn unguarded_yaml(value: &impl Serialize) -> Result<String> {
    let options = serde_saphyr::ser_options! { folded_wrap_chars: 1 << 30 };
    Ok(serde_saphyr::to_string_with_options(value, options)?)
}

/// The parser of kubectl and Helm refuses a block whose first line starts with a tab. So here a text of several lines
/// is quoted if it starts with white space.
struct Guarded<'a>(&'a Value);

impl Serialize for Guarded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(fields) => serializer.collect_map(fields.iter().map(|(key, value)| (key, Guarded(value)))),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Guarded)),
            Value::String(text) if text.contains('\n') && text.starts_with(char::is_whitespace) => {
                DoubleQuoted(text).serialize(serializer)
            }
            other => other.serialize(serializer),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::files::documents;
    use crate::fixtures::seeded;

    #[test]
    fn text_that_kubectl_would_take_for_another_type_is_quoted() {
        for text in [
            "y", "No", "on", "null", "~", "0644", "0x1F", "0o17", "0b11", "1e3", "1_000", "4.0", ".5", ".inf", "+1",
            "08", "",
        ] {
            let written = yaml(&json!({text: text})).unwrap();
            assert_eq!(written.matches(['"', '\'']).count(), 4, "{written}");
        }
    }

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn any_text_stays_that_text(text in "([a1 \n\r\t:#'\"|>&*!%@`{}\\[\\],?<=.\u{1b}\u{85}\u{2028}\u{feff}é-]|---|<<){0,8}") {
            let value = json!({"list": [text, {&text: text}]});
            prop_assert_eq!(documents::parse(&yaml(&value).unwrap(), "text").unwrap(), [value]);
        }
    }
}
