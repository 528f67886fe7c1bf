//! Whether the server would accept the new pods, and leave them the sizes that we give them.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::calc::agent::delivery::method::Method;
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::plan::answers::{Answers, Trial};
use crate::calc::agent::plan::pod_change::PodAction;
use crate::calc::agent::plan::sizer::OVERRIDDEN_HINT;
use crate::calc::agent::plan::steps::Plan;
use crate::calc::agent::plan::wanted::Command;
use crate::calc::risks::{Consent, Risks};
use crate::model::snapshot::Snapshot;
use crate::model::words::some_of;

pub fn check(plan: &Plan, nodes: &Snapshot, answers: &Answers, risks: &mut Risks) -> Result<()> {
    check_limit_ranges(plan, nodes, risks)?;
    if risks.is_refused() {
        return Ok(());
    }
    let mut reported = BTreeSet::new();
    for (daemon_set, node, trial) in answers.trials(&plan.diff) {
        match trial {
            Trial::Refused { cause, is_new } if reported.insert(daemon_set.name()) => {
                let pods = match plan.diff.method {
                    Method::Policy => format!("the pod on {node} with its new size"),
                    Method::OneSize | Method::Split | Method::InPlace => format!("the pods of {}", daemon_set.name()),
                };
                add_refusal(plan, daemon_set, format!("the server would refuse {pods}: {cause}"), *is_new, risks);
            }
            // `revert` accepts whatever a webhook sets.
            Trial::Admitted { spec, is_sized: false } if plan.command != Command::Revert => {
                let overridden = plan.sizer.overridden(daemon_set, nodes.node(node), spec)?;
                if let Some(message) = overridden.filter(|_| reported.is_empty() && reported.insert(daemon_set.name()))
                {
                    risks.refuse(message, OVERRIDDEN_HINT);
                }
            }
            Trial::Refused { .. } | Trial::Admitted { .. } | Trial::Forbidden | Trial::OverQuota => {}
        }
    }
    Ok(())
}

/// This needs no permission to create pods.
fn check_limit_ranges(plan: &Plan, nodes: &Snapshot, risks: &mut Risks) -> Result<()> {
    let admission = &plan.sizer.admission;
    for daemon_set in plan.diff.pod_sources().into_iter().filter(|_| !admission.limit_ranges.is_empty()) {
        let mut reasons = BTreeSet::new();
        for change in plan.pods.iter().filter(|change| change.daemon_set == daemon_set.name() && change.is_touched()) {
            if let Some(node) = nodes.node(&change.node) {
                reasons.extend(admission.violations(&daemon_set.template.spec, Some(node))?);
            }
        }
        match plan.diff.method {
            _ if reasons.is_empty() => {}
            // The server judges each resize in a dry run.
            Method::InPlace => {}
            Method::Policy => risks.refuse(
                format!("a LimitRange forbids these sizes: {}", some_of(reasons)),
                "keep the sizes within it with --min, --max and --limits, or have it changed",
            ),
            Method::OneSize | Method::Split => {
                let reasons = Vec::from_iter(reasons).join("; ");
                let message = format!("the server would refuse the pods of {}: {reasons}", daemon_set.name());
                add_refusal(plan, daemon_set, message, true, risks);
            }
        }
    }
    Ok(())
}

/// `is_new` says that the server accepts the pods that run now.
fn add_refusal(plan: &Plan, daemon_set: &DaemonSet, message: String, is_new: bool, risks: &mut Risks) {
    let mut pods = plan.pods.iter().filter(|change| change.daemon_set == daemon_set.name());
    if !plan.diff.method.sizes_at_admission()
        && pods.all(|change| change.action == PodAction::Create || !change.is_touched())
    {
        risks.warn(message);
    } else if is_new {
        risks.refuse(message, "change the manifest or the sizes to meet that rule, or have the rule changed");
    } else {
        // The trial is made as the user, and some rules treat users and controllers differently.
        let hint =
            "it refuses the running pods too. If the rule is about you and not the DaemonSet controller, pass --force";
        risks.require(Consent::Force, message, hint);
    }
}
