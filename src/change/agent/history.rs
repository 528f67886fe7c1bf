//! Writes the agent's history. A user who may not do that can still change its sizes.

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::Value;

use super::context::Executor;
use super::handover::is_refusal;
use crate::calc::agent::installed::history::{Revision, SizeSource};
use crate::calc::agent::installed::record::Stored;
use crate::calc::agent::installed::state::AgentState;
use crate::change::writer::Writer;
use crate::cluster::request::{Path, Request};
use crate::cluster::write::Dependents;
use crate::model::kind;
use crate::output;

pub async fn record(executor: &Executor<'_>, revisions: &[Revision], writer: &Writer<'_>) -> Result<()> {
    let (namespace, agent) = executor.planned().id();
    let warn = |cause: String| {
        output::warn(format!("{agent}: these sizes are not recorded, so `undo` cannot take them back: {cause}"))
    };
    if executor.planned().history.is_unknown {
        warn("you may not list controllerrevisions".into());
        return Ok(());
    }
    let (time, first) =
        (writer.started().and_then(|started| started.parse().ok()).unwrap_or_else(Timestamp::now), writer.writes());
    for revision in revisions {
        let batch = executor.batch.clone().filter(|_| revision.source != SizeSource::Found);
        match create(&Revision { time, batch, ..revision.clone() }, (namespace, agent), writer).await {
            Ok(created) => {
                let (objects, writes) = &mut *executor.recorded.borrow_mut();
                objects.push(created);
                *writes = first..writer.writes();
            }
            Err(error) if is_refusal(&error) => {
                warn(error.to_string());
                break;
            }
            Err(error) => return Err(error).context("cannot add the sizes to the agent's history"),
        }
    }
    Ok(())
}

async fn create(revision: &Revision, (namespace, agent): (&str, &str), writer: &Writer<'_>) -> Result<Value> {
    let path = Path::collection(&kind::CONTROLLER_REVISION, namespace);
    writer.write(Request::create(path, &revision.to_object(namespace, agent))).await
}

pub async fn delete(objects: &[Value], writer: &Writer<'_>) -> Result<()> {
    for object in objects {
        match writer.delete(&kind::CONTROLLER_REVISION, object, Dependents::Delete).await {
            Err(error) if is_refusal(&error) => {
                output::warn(format!("old revisions stay in the agent's history: {error}"));
                break;
            }
            result => result.context("cannot delete a revision from the agent's history")?,
        }
    }
    Ok(())
}

/// Once the earlier sizes are back, the revision of those that failed makes way for a record of the failure.
pub async fn record_failure(executor: &Executor<'_>, writer: &Writer<'_>) -> Result<()> {
    let AgentState { history, run, .. } = executor.planned();
    let is_of_run = |(revision, _): &(&Revision, &Value)| run.as_ref().is_some_and(|run| revision.is_of(run));
    let of_earlier_run = history.revisions.iter().zip(&history.objects).filter(is_of_run).map(|(_, object)| object);
    let mut objects = Vec::from_iter(of_earlier_run.cloned().chain(executor.recorded.take().0));
    let Some(failed) = objects.last().map(Revision::read).transpose()?.flatten() else { return Ok(()) };
    objects.reverse();
    objects.extend(history.failure.as_ref().map(|(_, object)| object.clone()));
    delete(&objects, writer).await?;
    let (namespace, agent) = executor.planned().id();
    let (put_back, batch) = (Some(Timestamp::now()), executor.batch.clone());
    let failed = Revision { number: 0, put_back, batch, canaries: executor.plan.proof.canaries.clone(), ..failed };
    if let Err(error) = create(&failed, (namespace, agent), writer).await {
        output::warn(format!("{agent}: the failure is not recorded in its history: {error}"));
    }
    Ok(())
}

/// After a failure, this deletes the revisions of sizes that the agent never got, or has given up again.
pub async fn take_back(executor: &Executor<'_>, writer: &Writer<'_>) -> Result<()> {
    let (mut objects, writes) = executor.recorded.take();
    let is_untouched = writer.writes() == writes.end;
    if objects.is_empty() || !(is_untouched || executor.is_undone.get()) {
        executor.recorded.replace((objects, writes));
        return Ok(());
    }
    objects.reverse();
    delete(&objects, writer).await?;
    if is_untouched {
        writer.forget_writes_after(writes.start);
    }
    Ok(())
}
