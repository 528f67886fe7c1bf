//! Templates: Tera, or the Go template of kubescape's operator.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::input::Input;
use super::template_engine::Source;
use super::{documents, template_worker};
use crate::calc::agent::delivery::split::kubescape::KubescapeDialect;
use crate::calc::agent::delivery::split::template::{Dialect, Rendering, Template};
use crate::calc::agent::delivery::split::tera::TeraDialect;
use crate::calc::footprint::Footprint;

const BUILT_IN: &str = include_str!("../../templates/daemonset.yaml.tera");

pub struct TemplateFile(Source);

pub fn is_built_in(input: &Input) -> bool {
    input.0 == Path::new("builtin")
}

impl TemplateFile {
    pub fn read(input: &Input) -> Result<Self> {
        let text = if is_built_in(input) { BUILT_IN.to_owned() } else { input.text()? };
        let template = Self(Source { origin: input.to_string(), is_go: is_go(&text), text });
        // Rendering for no group checks the syntax.
        template.render(&[])?;
        Ok(template)
    }
}

/// Only Go writes a field as `{{ .Name }}`.
fn is_go(text: &str) -> bool {
    let actions = text.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0));
    let mut words = actions.flat_map(|action| action.split(|c: char| c.is_whitespace() || c == '('));
    !text.contains("{% raw")
        && words.any(|word| word.strip_prefix('.').is_some_and(|field| field.starts_with(char::is_uppercase)))
}

impl Template for TemplateFile {
    fn dialect(&self) -> &dyn Dialect {
        if self.0.is_go { &KubescapeDialect } else { &TeraDialect }
    }

    fn render(&self, renderings: &[Rendering]) -> Result<Vec<Vec<Value>>> {
        let (origin, mut footprint) = (format!("the output of {}", self.0.origin), Footprint::MANIFESTS);
        let objects = |(text, rendering): (String, &Rendering)| {
            documents::objects_within(&text, &origin, &mut footprint).with_context(|| rendering.failure())
        };
        template_worker::render(&self.0, renderings)?.into_iter().zip(renderings).map(objects).collect()
    }
}
