//! Turns a template into text. Only the worker process may call this, because a template can run away.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::calc::agent::delivery::split::template::Rendering;
use crate::error::problem;

const LARGEST_OUTPUT: usize = 4 << 20;
const MOST_ERROR_LINES: usize = 12;
const LONGEST_ERROR_LINE: usize = 500;

#[derive(Deserialize, Serialize)]
pub struct Source {
    /// Names the template in errors.
    pub origin: String,
    pub text: String,
    pub is_go: bool,
}

enum Engine {
    Tera(Box<tera::Tera>),
    Go(Box<gtmpl_ng::Template>),
}

/// Returns the text of each rendering.
pub fn render(source: &Source, renderings: &[Rendering]) -> Result<Vec<String>> {
    let origin = &source.origin;
    let engine = Engine::parse(source).map_err(|why| {
        problem(
            format!("{origin} is not a valid template: {why}"),
            "correct it at that place; docs/limits.md lists the limits on nesting",
        )
    })?;
    // Writing past the end of a slice fails, which stops a template whose output never ends.
    let mut buffer = vec![0; LARGEST_OUTPUT];
    let mut text_of = |variables| {
        let mut room = buffer.as_mut_slice();
        let written = engine.write(origin, variables, &mut room);
        let length = LARGEST_OUTPUT - room.len();
        if length == LARGEST_OUTPUT {
            let message = format!("the output of {origin} is over the limit of {} MiB", LARGEST_OUTPUT >> 20);
            return Err(problem(message, "look for a loop that runs too long"));
        }
        let hint = "correct the template; docs/templates.md lists its variables, and docs/limits.md its limits";
        written.map_err(|why| problem(format!("{origin}: {why}"), hint))?;
        Ok(String::from_utf8_lossy(&buffer[..length]).into_owned())
    };
    renderings.iter().map(|rendering| text_of(&rendering.variables).with_context(|| rendering.failure())).collect()
}

impl Engine {
    fn parse(Source { origin, text, is_go }: &Source) -> Result<Self, String> {
        if *is_go {
            let mut template = gtmpl_ng::Template::with_name(origin);
            template.parse(text).map_err(shortened)?;
            return Ok(Self::Go(template.into()));
        }
        let mut tera = tera::Tera::new();
        tera.autoescape_on([""; 0]);
        tera.register_filter("json", |value: tera::Value, _: tera::Kwargs, _: &tera::State| {
            serde_json::to_string(&value).map_err(tera::Error::message)
        });
        tera.add_raw_template(origin, text).map_err(shortened)?;
        Ok(Self::Tera(tera.into()))
    }

    fn write(&self, origin: &str, variables: &Value, output: &mut &mut [u8]) -> Result<(), String> {
        match self {
            Self::Go(template) => {
                template.execute(output, &gtmpl_ng::Context::from(for_go(variables))).map_err(shortened)
            }
            Self::Tera(tera) => tera::Context::from_serialize(variables)
                .and_then(|context| tera.render_to(origin, &context, output))
                .map_err(shortened),
        }
    }
}

/// An engine quotes the whole line at fault, and lists every level of a recursion.
fn shortened(error: impl ToString) -> String {
    let error = error.to_string();
    let lines = error.lines().take(MOST_ERROR_LINES).map(|line| console::truncate_str(line, LONGEST_ERROR_LINE, "..."));
    lines.collect::<Vec<_>>().join("\n")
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
