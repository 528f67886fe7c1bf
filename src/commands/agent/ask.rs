//! Has the server try what a plan would do, in dry runs.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use crate::calc::agent::delivery::method::Method;
use crate::calc::agent::delivery::policy::health;
use crate::calc::agent::installed::policies::Purpose;
use crate::calc::agent::plan::answers::{self, Answers, Trial, TrialPod};
use crate::calc::agent::plan::gate::objects::check_names;
use crate::calc::agent::plan::object_change::{ObjectChange, Prediction};
use crate::calc::agent::plan::observed::Observed;
use crate::calc::agent::plan::pod_change::PodChange;
use crate::calc::agent::plan::policy_change::can_be_tried;
use crate::calc::agent::plan::steps::Plan;
use crate::calc::agent::plan::wanted::Command;
use crate::calc::risks::Risks;
use crate::change::agent::apply::try_apply;
use crate::change::agent::policy::create_in_dry_run;
use crate::change::agent::resize;
use crate::change::driver::WRITES_AT_ONCE;
use crate::change::writer::Writer;
use crate::cluster::Cluster;
use crate::error::api::{ErrorKind, kind_of};
use crate::error::problem;
use crate::model::object::decode;
use crate::output;

/// Each method asks what has no answer yet, and returns whether there was anything.
pub struct Server<'a> {
    pub cluster: &'a Cluster,
    /// `diff` makes do with what the user may do.
    pub is_for_diff: bool,
}

impl Server<'_> {
    pub async fn ask_about_objects(&self, plans: &[Plan], observed: &Observed, answers: &mut Answers) -> Result<bool> {
        let mut open = Vec::new();
        for Plan { diff, .. } in plans.iter().filter(|plan| plan.command != Command::Restart) {
            // If a wanted name is taken, the server would refuse it with a message that says less than ours.
            let mut taken_names = Risks::default();
            check_names(diff, &observed.namespaces[&diff.state.namespace].daemon_sets, &mut taken_names);
            let is_open = |change: &&ObjectChange| {
                change.wanted.is_some()
                    && can_be_tried(change, &diff.state.policies)
                    && !answers.objects.contains_key(&answers::object_key(change))
            };
            open.extend(diff.changes().filter(is_open).filter(|_| !taken_names.is_refused()));
        }
        let ask = async |change| anyhow::Ok((answers::object_key(change), self.predict(change).await?));
        answers.objects.extend(side_by_side(open.iter().copied().map(ask)).await?);
        Ok(!open.is_empty())
    }

    pub async fn ask_about_pods(&self, plans: &[Plan], observed: &Observed, answers: &mut Answers) -> Result<bool> {
        let (mut pods, mut resizes) = (Vec::new(), BTreeMap::new());
        for Plan { diff, sizer, pods: changes, .. } in plans {
            pods.extend(answers::probe(&diff.state, &observed.nodes));
            pods.extend(answers::trial_pods(diff, sizer, changes, &observed.nodes)?);
            resizes.extend(
                changes.iter().filter_map(|change| Some((answers::resize_key(change)?, (change, diff.method)))),
            );
        }
        pods.retain(|trial| !answers.pods.contains_key(&trial.key));
        resizes.retain(|key, _| !answers.resizes.contains_key(key));
        let is_open = !pods.is_empty() || !resizes.is_empty();
        let try_pod = async |trial: TrialPod| anyhow::Ok((trial.key.clone(), self.try_new_pod(&trial).await?));
        answers.pods.extend(side_by_side(pods.into_iter().map(try_pod)).await?);
        let try_resize = async |(key, (change, method))| anyhow::Ok((key, self.try_resize(change, method).await?));
        answers.resizes.extend(side_by_side(resizes.into_iter().map(try_resize)).await?);
        Ok(is_open)
    }

    async fn predict(&self, change: &ObjectChange) -> Result<Option<Prediction>> {
        let error = match try_apply(&Writer::dry_run(self.cluster), change, change.object()).await {
            Ok(prediction) => return Ok(Some(prediction)),
            Err(error) => error,
        };
        let purpose = Purpose::of(change.object());
        let without = match purpose {
            Some(Purpose::Guard) => "pass --no-guard, and never let its owner install it unsplit",
            _ => "pass --via split",
        };
        match kind_of(&error) {
            // Whether the quota has room is judged over the whole plan, which may free some first.
            Some(ErrorKind::QuotaExceeded) => Ok(None),
            Some(ErrorKind::Forbidden) if self.is_for_diff => {
                output::warn("you may not write these objects, so the server was not asked what it would make of them");
                Ok(None)
            }
            Some(ErrorKind::Forbidden) if purpose.is_some() => Err(problem(
                format!("nothing was changed: you may not write {}", change.reference()),
                format!("that needs the role in deploy/rbac/policy.yaml, which says what it allows; or {without}"),
            )),
            Some(ErrorKind::NotFound | ErrorKind::Denied | ErrorKind::Invalid) if purpose == Some(Purpose::Guard) => {
                Err(problem(
                    format!("nothing was changed: the guard cannot be installed: {error:#}"),
                    format!("it needs Kubernetes 1.30; or {without}"),
                ))
            }
            _ => Err(error).context(format!("nothing was changed: the server refuses {}", change.reference())),
        }
    }

    async fn try_new_pod(&self, TrialPod { pod, present, .. }: &TrialPod) -> Result<Trial> {
        Ok(match (self.try_pod(pod).await?, present) {
            (Trial::Refused { cause, .. }, Some(present)) => {
                Trial::Refused { cause, is_new: !matches!(self.try_pod(present).await?, Trial::Refused { .. }) }
            }
            (trial, _) => trial,
        })
    }

    async fn try_pod(&self, pod: &Value) -> Result<Trial> {
        match create_in_dry_run(self.cluster, pod).await {
            Ok(pod) => Ok(Trial::Admitted {
                spec: decode(&pod["spec"]).context("cannot read the pod of a dry run")?,
                is_sized: health::sized_by(&pod).is_some(),
            }),
            Err(error) if error.kind() == ErrorKind::QuotaExceeded => Ok(Trial::OverQuota),
            Err(error) if error.kind() == ErrorKind::Forbidden => {
                output::warn(
                    "you may not create pods, so no dry run has shown that admission control accepts the new ones",
                );
                Ok(Trial::Forbidden)
            }
            // This includes a webhook that is down, which would refuse the controller's pods too.
            Err(error) if error.refusal().is_some() => Ok(Trial::Refused { cause: error.to_string(), is_new: true }),
            Err(error) => Err(error).context("nothing was changed: cannot try a pod"),
        }
    }

    /// Returns the server's reason if it refuses.
    async fn try_resize(&self, change: &PodChange, method: Method) -> Result<Option<String>> {
        match resize::send(change, &Writer::dry_run(self.cluster)).await {
            Ok(_) => Ok(None),
            // A new pod would exceed the quota too, so the gate refuses the whole plan.
            Err(error) if kind_of(&error) == Some(ErrorKind::QuotaExceeded) && method.sizes_new_pods() => Ok(None),
            Err(error) if resize::is_about_the_pod(&error) => Ok(Some(error.to_string().replace(change.name(), "*"))),
            Err(error) => {
                Err(error).context("nothing was changed: the server refuses to resize the running pods in place")
            }
        }
    }
}

async fn side_by_side<T>(questions: impl Iterator<Item = impl Future<Output = Result<T>>>) -> Result<Vec<T>> {
    stream::iter(questions).buffered(WRITES_AT_ONCE).try_collect().await
}
