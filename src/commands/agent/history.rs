//! Reads an agent's earlier sizes.

use anyhow::Result;

use crate::calc::agent::installed::history::{HISTORY_LABEL, History};
use crate::calc::agent::installed::names;
use crate::model::kind;
use crate::model::query::Query;
use crate::model::selector::Selector;
use crate::source::Source;

pub async fn read_history(source: &Source, (namespace, agent): (&str, &str)) -> Result<History> {
    let ours = Selector::of(HISTORY_LABEL, &names::agent_label(agent));
    let listed =
        source.read(&[Query::all(kind::CONTROLLER_REVISION).within(namespace).labelled(ours).optional()]).await?;
    let history = History::read(&listed.all(&kind::CONTROLLER_REVISION)?)?;
    Ok(History { is_unknown: listed.was_refused(&kind::CONTROLLER_REVISION), ..history })
}
