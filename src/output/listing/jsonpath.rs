//! kubectl's dialect of JSONPath, as a layer over the standard one (RFC 9535).

use std::fmt;
use std::str::FromStr;

use jsonpath_rust::parser::model::JpQuery;
use jsonpath_rust::parser::parse_json_path;
use jsonpath_rust::query::js_path_process;
use serde_json::Value;

use crate::output::printable;

/// This limits the ranges in a template and the brackets in a path. The parser's time doubles with each level.
const DEEPEST_NESTING: usize = 6;
const LONGEST_PATH: usize = 1000;

/// A path such as `.labels.kubernetes\.io/os`. The braces around it and the first dot are optional.
#[derive(Clone, Debug)]
pub struct Path {
    typed: String,
    query: JpQuery,
}

impl Path {
    pub fn find<'a>(&self, value: &'a Value) -> Vec<&'a Value> {
        js_path_process(&self.query, value).into_iter().flatten().map(|found| found.val()).collect()
    }

    pub fn text(&self, value: &Value, separator: &str) -> String {
        self.find(value).into_iter().map(plain).collect::<Vec<_>>().join(separator)
    }
}

pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.typed)
    }
}

impl FromStr for Path {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let bare = typed.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(typed).trim();
        let bare = bare.strip_prefix(['$', '@']).unwrap_or(bare);
        let dot = if bare.is_empty() || bare.starts_with(['.', '[']) { "" } else { "." };
        // kubectl users type `.metadata.name` out of habit, but our items have no `metadata` level.
        let path = format!("{dot}{bare}").replace(".metadata.", ".");
        let query = standard(&path).and_then(|path| parse_json_path(&path).ok());
        query
            .map(|query| Self { typed: typed.to_owned(), query })
            .ok_or_else(|| format!("{typed:?} is not a JSONPath; write one like .name or .requests.cpu"))
    }
}

/// Converts a path to RFC 9535. Each `.name` becomes `['name']`, which may hold `-`, `/` and dots.
fn standard(path: &str) -> Option<String> {
    let (mut standard, mut depth) = (String::from("$"), 0usize);
    let mut chars = path.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\'' | '"' => {
                let text: String = chars.by_ref().take_while(|inner| *inner != c).collect();
                standard += &format!("{c}{}{c}", text.replace(r"\.", "."));
            }
            '.' if standard.ends_with(|last: char| last.is_ascii_digit()) => standard.push(c),
            '.' => {
                let descends = chars.next_if_eq(&'.').is_some();
                standard += if descends { ".." } else { "" };
                let mut name = String::new();
                while let Some(c) = chars.next_if(|c| !" .[]()=!<>,&|'\"".contains(*c)) {
                    name.push(if c == '\\' { chars.next()? } else { c });
                }
                match name.as_str() {
                    "" => {}
                    "*" => standard += "[*]",
                    _ => standard += &format!("['{name}']"),
                }
            }
            _ => {
                depth = (depth + usize::from("[(".contains(c))).checked_sub(usize::from(")]".contains(c)))?;
                standard.push(c);
            }
        }
        if depth > DEEPEST_NESTING || standard.len() > LONGEST_PATH {
            return None;
        }
    }
    Some(standard)
}

/// Text with `{PATH}`, `{"literal"}` and `{range PATH}...{end}` in it.
#[derive(Clone, Debug)]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    Values(Path),
    Range(Path, Template),
}

impl Template {
    pub fn render(&self, value: &Value) -> String {
        let part = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Values(path) => printable(&path.text(value, " ")).into_owned(),
            Part::Range(path, body) => match path.find(value).as_slice() {
                [Value::Array(items)] => items.iter().map(|item| body.render(item)).collect(),
                found => found.iter().map(|item| body.render(item)).collect(),
            },
        };
        self.0.iter().map(part).collect()
    }

    fn parse(rest: &mut &str, depth: usize) -> Result<Self, String> {
        let mut parts = Vec::new();
        while let Some((text, opened)) = rest.split_once('{') {
            parts.push(Part::Text(text.to_owned()));
            let end = closing_brace(opened).ok_or("a { is never closed")?;
            let action = opened[..end].trim();
            *rest = &opened[end + 1..];
            parts.push(match action.strip_prefix("range ") {
                Some(_) if depth == DEEPEST_NESTING => return Err("the ranges are nested too deeply".into()),
                Some(path) => Part::Range(path.parse()?, Self::parse(rest, depth + 1)?),
                None if action == "end" && depth == 0 => return Err("an {end} has no {range}".into()),
                None if action == "end" => return Ok(Self(parts)),
                None if action.starts_with(['"', '\'']) => Part::Text(literal(action)?),
                None => Part::Values(action.parse()?),
            });
        }
        // As in kubectl, the end of the template ends a range too.
        parts.push(Part::Text(std::mem::take(rest).to_owned()));
        Ok(Self(parts))
    }
}

impl FromStr for Template {
    type Err = String;

    fn from_str(mut text: &str) -> Result<Self, String> {
        Self::parse(&mut text, 0)
    }
}

fn closing_brace(text: &str) -> Option<usize> {
    let (mut quote, mut escaped) = (None, false);
    text.find(|c| {
        match (std::mem::take(&mut escaped), quote, c) {
            (true, ..) => {}
            (_, _, '\\') => escaped = true,
            (_, None, '}') => return true,
            (_, None, '"' | '\'') => quote = Some(c),
            (_, Some(open), _) if open == c => quote = None,
            _ => {}
        }
        false
    })
}

fn literal(quoted: &str) -> Result<String, String> {
    let single = quoted.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    let double = single.map_or_else(|| quoted.to_owned(), |text| format!("\"{}\"", text.replace('"', "\\\"")));
    serde_json::from_str(&double).map_err(|_| format!("{quoted} is not quoted text like \"\\n\""))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::fixtures::seeded;

    fn list() -> Value {
        json!({"items": [
            {"name": "a", "pods": 3, "labels": {"x.io/b-c": "one"}, "roles": ["r", "s"]},
            {"name": "b", "pods": 12, "labels": {}},
        ]})
    }

    #[test]
    fn templates_render_as_in_kubectl() {
        for (template, expected) in [
            ("{.items[*].name}", "a b"),
            ("{.items[*].metadata.name}", "a b"),
            ("{.items[-1].pods} pods", "12 pods"),
            (r#"{range .items[*]}{.name}{"\t}"}{.pods}{'\n'}{end}."#, "a\t}3\nb\t}12\n."),
            (r"{.items[0].labels.x\.io/b-c}", "one"),
            (r"{.items[0].labels['x\.io/b-c']}", "one"),
            (r#"{.items[?(@.name=="b")].pods}"#, "12"),
            (r#"{.items[?(@.labels.x\.io/b-c=="one")].name}"#, "a"),
            ("{.items[?(@.pods>3.5)].name}", "b"),
            ("{..name}", "a b"),
            ("{range .items[*]}{range .roles[*]}{@},{end}{end}", "r,s,"),
            ("{.items[0].roles}{.missing}", r#"["r","s"]"#),
        ] {
            assert_eq!(template.parse::<Template>().unwrap().render(&list()), expected, "{template}");
        }
    }

    #[test]
    fn a_malformed_template_is_refused() {
        let deep = [format!("{{.a[?{}@.b{}]}}", "(".repeat(50), ")".repeat(50)), "{range .a}".repeat(50)];
        for template in ["{.items", "{end}", "{.items[}", r#"{"a}"#, &deep[0], &deep[1]] {
            assert!(template.parse::<Template>().is_err(), "{template}");
        }
    }

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn any_template_is_refused_or_renders(text in r#"\{([.*@?:é0-2'"\\(){}\[\]=-]|\.items|\.name|range |end){0,10}\}"#) {
            if let Ok(template) = text.parse::<Template>() {
                prop_assert_eq!(template.render(&list()), template.render(&list()));
            }
        }
    }
}
