//! The steps to the agents' usage, as `doctor` shows them.

use anyhow::Result;
use serde::Serialize;

use crate::error::api::hint_of;
use crate::metrics::source::{Checked, Step};
use crate::output::table::{Cell, Table};
use crate::output::{self, style};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UsageReport {
    source: Option<String>,
    route: Option<String>,
    history: Option<String>,
    failed_step: Option<Step>,
    pub error: Option<String>,
    hint: Option<String>,
}

impl UsageReport {
    pub fn new(checked: Result<Option<Checked>>) -> Self {
        match checked {
            Ok(None) => Self::default(),
            Ok(Some(Checked { source, route, history })) => {
                Self { source: Some(source), route: Some(route), history: Some(history), ..Self::default() }
            }
            Err(error) => Self {
                failed_step: Step::of(&error),
                error: Some(Step::cause(&error)),
                hint: hint_of(&error).map(str::to_owned),
                ..Self::default()
            },
        }
    }

    pub fn print(&self) -> Result<()> {
        output::line("")?;
        if self.source.is_none() && self.failed_step.is_none() {
            let cause = self.error.as_deref().unwrap_or("it takes a DaemonSet, and -A looks in every namespace");
            return output::line(format!("Usage was not checked: {cause}."));
        }
        let mut table = Table::new(["USAGE", "RESULT", "DETAIL"]).folding("DETAIL");
        for step in Step::ALL.into_iter().filter(|step| self.failed_step.is_none_or(|failed| *step < failed)) {
            let detail = match step {
                Step::Finding => &self.source,
                Step::Reaching => &self.route,
                Step::Retention => &self.history,
                Step::LoggingIn | Step::Labels => &None,
            };
            table.row([
                step.name().into(),
                Cell::styled(style::GOOD, "ok"),
                detail.as_ref().map_or(Cell::blank(), Cell::from),
            ]);
        }
        if let Some(step) = self.failed_step {
            let hint = self.hint.as_ref().map(|hint| format!("hint: {hint}"));
            let mut lines = self.error.iter().chain(&hint).flat_map(|text| text.lines().map(str::trim)).map(Cell::from);
            table.row([step.name().into(), Cell::styled(style::BAD, "failed"), lines.next().unwrap_or(Cell::blank())]);
            for line in lines {
                table.row([Cell::blank(), Cell::blank(), line]);
            }
        }
        table.print()
    }
}
