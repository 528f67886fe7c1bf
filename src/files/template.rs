//! Templates: Tera, or the Go template of kubescape's operator.

use std::path::Path;

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::documents;
use super::input::Input;
use crate::calc::kubescape::KubescapeDialect;
use crate::calc::render::template::{Dialect, Template};
use crate::calc::render::tera::TeraDialect;
use crate::error::problem;

const BUILT_IN: &str = include_str!("../../templates/daemonset.yaml.tera");
const LARGEST_OUTPUT: usize = 4 << 20;

pub struct TemplateFile {
    origin: String,
    engine: Engine,
}

enum Engine {
    Tera(Box<tera::Tera>),
    Go(Box<gtmpl_ng::Template>),
}

pub fn is_built_in(input: &Input) -> bool {
    input.0 == Path::new("builtin")
}

impl TemplateFile {
    pub fn read(input: &Input) -> Result<Self> {
        let text = if is_built_in(input) { BUILT_IN.to_owned() } else { input.text()? };
        let origin = input.to_string();
        let invalid =
            |why: String| problem(format!("{origin} is not a valid template: {why}"), "correct it at that place");
        let engine = if is_go(&text) {
            let mut template = gtmpl_ng::Template::with_name(&origin);
            template.parse(text).map_err(|error| invalid(error.to_string()))?;
            Engine::Go(template.into())
        } else {
            let mut tera = tera::Tera::new();
            tera.autoescape_on([""; 0]);
            tera.register_filter("json", |value: tera::Value, _: tera::Kwargs, _: &tera::State| {
                serde_json::to_string(&value).map_err(tera::Error::message)
            });
            tera.add_raw_template(&origin, &text).map_err(|error| invalid(error.to_string()))?;
            Engine::Tera(tera.into())
        };
        Ok(Self { origin, engine })
    }
}

/// Only Go writes a field as `{{ .Name }}`.
fn is_go(text: &str) -> bool {
    let actions = text.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0));
    let mut words = actions.flat_map(|action| action.split(|c: char| c.is_whitespace() || c == '('));
    !text.contains("{% raw")
        && words.any(|word| word.strip_prefix('.').is_some_and(|field| field.starts_with(char::is_uppercase)))
}

fn for_go(value: &Value) -> gtmpl_ng::Value {
    match value {
        Value::Bool(truth) => (*truth).into(),
        Value::Object(fields) => {
            gtmpl_ng::Value::Object(fields.iter().map(|(key, field)| (key.clone(), for_go(field))).collect())
        }
        other => other.as_str().unwrap_or_default().into(),
    }
}

impl Template for TemplateFile {
    fn dialect(&self) -> &dyn Dialect {
        if matches!(self.engine, Engine::Go(_)) { &KubescapeDialect } else { &TeraDialect }
    }

    fn render(&self, variables: &Value) -> Result<Vec<Value>> {
        // Writing past the end of a slice fails, which stops a template that never would.
        let mut buffer = vec![0; LARGEST_OUTPUT];
        let mut output = buffer.as_mut_slice();
        let rendered = match &self.engine {
            Engine::Go(template) => template
                .execute(&mut output, &gtmpl_ng::Context::from(for_go(variables)))
                .map_err(|error| anyhow!("{error}")),
            Engine::Tera(tera) => tera::Context::from_serialize(variables)
                .and_then(|context| tera.render_to(&self.origin, &context, &mut output))
                .map_err(|error| anyhow!("{error}")),
        };
        let length = LARGEST_OUTPUT - output.len();
        if length == LARGEST_OUTPUT {
            let message = format!("the output of {} is over the limit of {} MiB", self.origin, LARGEST_OUTPUT >> 20);
            return Err(problem(message, "look for a loop that runs too long"));
        }
        rendered.map_err(|error| {
            problem(format!("{}: {error}", self.origin), "correct the template; docs/templates.md lists its variables")
        })?;
        documents::objects(&String::from_utf8_lossy(&buffer[..length]), &format!("the output of {}", self.origin))
    }
}
