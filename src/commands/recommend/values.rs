//! `-o values`: finds each container's key in the chart, and proves the result with another render.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::{Value, json};

use super::formats::SIZES_FROM;
use super::patch::{Printed, SizedAgent, explain_and_check, no_sizes};
use crate::calc::agent::delivery::values::{self, Key, Place, Target};
use crate::calc::agent::installed::daemon_set::DaemonSet;
use crate::calc::agent::installed::manifest::written_size;
use crate::cli::recommend::RecommendArgs;
use crate::error::problem;
use crate::files::chart::{Chart, Release, Render};
use crate::model::node::Node;
use crate::model::object::Json;
use crate::model::words::some_of;
use crate::output::{self, data};
use crate::source::Source;

const USE_A_PATCH: &str = "apply the output of -o patch with a post-renderer";

/// The agents of one release, each with the DaemonSet that the chart renders for it.
struct Found<'a> {
    release: Release<'a>,
    render: Render,
    agents: Vec<(&'a SizedAgent<'a>, DaemonSet)>,
}

/// A container that needs another size and has no key for it is an error, and the others still get theirs.
pub async fn print<'a>(
    chart: &Chart,
    all: &[SizedAgent<'a>],
    nodes: &[Node],
    args: &RecommendArgs,
    source: &Source,
) -> Result<Printed<'a>> {
    let (api_versions, kubernetes_minor) = match source.live() {
        Some(cluster) => tokio::try_join!(cluster.api_versions(), cluster.minor_version())?,
        None => (Vec::new(), None),
    };
    let release = Release { name: "", namespace: "", api_versions: &api_versions, kubernetes_minor };
    let found = find_release(chart, all, release, !args.live.is_empty()).await?;
    let mut targets = Vec::new();
    for (sized, rendered) in &found.agents {
        sized.require_plain()?;
        targets.extend(Target::all(rendered, &sized.daemon_set));
    }
    explain_and_check(&Vec::from_iter(found.agents.iter().map(|(sized, _)| *sized)), nodes, source, args.force).await?;
    if targets.is_empty() {
        return Err(no_sizes());
    }
    let (before, by_hand) = (values::containers(&found.render.objects), &args.chart.values_key);
    if let Some(missing) = targets.iter().find(|target| !before.contains_key(&target.place)) {
        let message = format!("the {} runs, but {} does not render it", missing.place, chart.name);
        return Err(problem(message, "pass the values that it is installed with to --values"));
    }
    let mut keys = find_keys(chart, &found, &targets).await?;
    for (container, key) in by_hand {
        let places =
            Vec::from_iter(targets.iter().map(|target| &target.place).filter(|own| own.container == *container));
        if places.is_empty() {
            let names = some_of(targets.iter().map(|target| &target.place.container));
            return Err(problem(format!("--values-key names no container: {container}"), format!("they are {names}")));
        }
        keys.extend(places.into_iter().map(|place| (place.clone(), key.clone())));
    }

    let (mut settings, mut errors) = (Vec::new(), Vec::new());
    for target in &targets {
        let (place, key) = (&target.place, keys.get(&target.place));
        let rival =
            targets.iter().find(|other| keys.get(&other.place) == key && !target.is_met_by(Some(&other.wanted)));
        let obstacle = match (key, rival) {
            (Some(key), None) => {
                settings.push((target, key));
                continue;
            }
            _ if target.is_met_by(before.get(place)) => continue,
            (Some(key), Some(rival)) => format!("has one key, {key}, for the {place} and the {}", rival.place),
            (None, _) => format!("has no key for the resources of the {place}"),
        };
        let hint = format!("name its own with --values-key {}=PATH, or {USE_A_PATCH}", place.container);
        errors.push(problem(format!("{} {obstacle}, so that keeps its size", chart.name), hint));
    }
    if !settings.is_empty() || errors.is_empty() {
        let document = values::document(settings.iter().copied());
        let is_by_hand = |key: &Key| by_hand.iter().any(|(_, own)| own == key);
        prove(chart, &found, &document, &settings, is_by_hand).await?;
        output::print(&format!(
            "{SIZES_FROM} Pass this file to Helm after your own values.\n{}",
            data::yaml(&document)?
        ))?;
    }
    let is_found = |sized: &&SizedAgent| found.agents.iter().any(|(own, _)| std::ptr::eq(own.agent, sized.agent));
    Ok((errors, all.iter().filter(is_found).map(|sized| sized.result).collect()))
}

/// If the agents `are_named`, the chart must have each of them.
async fn find_release<'a>(
    chart: &Chart,
    all: &'a [SizedAgent<'a>],
    cluster: Release<'a>,
    are_named: bool,
) -> Result<Found<'a>> {
    let (mut renders, mut agents, mut chosen) = (BTreeMap::new(), Vec::new(), None);
    for sized in all {
        let (agent, running) = (sized.agent, &sized.agent.original);
        let live = agent.installed.catch_all().map_or(&running.object, |member| &member.object);
        let (mut exact, mut renamed) = (None, None);
        for release in values::releases_of(live).into_iter().map(|name| (&*agent.namespace, name)) {
            if let Entry::Vacant(entry) = renders.entry(release) {
                let (namespace, name) = release;
                entry.insert(chart.render(&Release { name, namespace, ..cluster }, &json!({})).await?);
            }
            let Ok(render) = &renders[&release] else { continue };
            let alike = values::alike(running, &render.objects);
            exact = alike.iter().find(|object| object.name() == running.name()).map(|own| (release, (*own).clone()));
            // Its name may depend on a release that it does not record.
            let same =
                Vec::from_iter(alike.into_iter().filter(|own| are_named && values::runs_same_program(running, own)));
            renamed = renamed.or((same.len() == 1).then(|| (release, same[0].clone())));
            if exact.is_some() {
                break;
            }
        }
        let Some((release, rendered)) = exact.or(renamed) else {
            if are_named {
                return Err(not_rendered(chart, agent.name(), renders.values()));
            }
            continue;
        };
        let first = *chosen.get_or_insert(release);
        let objects = renders[&first].iter().flat_map(|render: &Render| &render.objects);
        if first.0 != release.0 || objects.map(Json::reference).all(|other| other != rendered.reference()) {
            let message =
                format!("{} has the releases {}/{} and {}/{}", chart.name, first.0, first.1, release.0, release.1);
            return Err(problem(message, "name the agents of one release"));
        }
        if rendered.name() != running.name() {
            output::warn(format!(
                "{} is taken to be what {} renders as {}",
                running.name(),
                chart.name,
                rendered.name()
            ));
        }
        agents.push((sized, DaemonSet::new(rendered)?));
    }
    match chosen.and_then(|release| renders.remove_entry(&release)) {
        Some(((namespace, name), Ok(render))) => {
            Ok(Found { release: Release { name, namespace, ..cluster }, render, agents })
        }
        _ => Err(not_rendered(chart, &some_of(all.iter().map(|sized| sized.agent.name())), renders.values())),
    }
}

fn not_rendered<'a>(
    chart: &Chart,
    agents: &str,
    renders: impl Iterator<Item = &'a Result<Render, String>>,
) -> anyhow::Error {
    let complaints: Option<Vec<&String>> = renders.map(|render| render.as_ref().err()).collect();
    let message = match complaints.unwrap_or_default().first() {
        Some(complaint) => format!("helm cannot render {}: {complaint}", chart.name),
        None => format!("{} renders no DaemonSet like {agents}", chart.name),
    };
    problem(message, "name the agent, and pass its own chart, with the values that it is installed with to --values")
}

async fn find_keys(chart: &Chart, found: &Found<'_>, targets: &[Target]) -> Result<BTreeMap<Place, Key>> {
    let all_values = &found.render.values;
    let mut keys = try_keys(chart, &found.release, &values::declared_keys(all_values)).await?;
    let open = targets.iter().filter(|target| !keys.contains_key(&target.place));
    let guesses =
        BTreeSet::from_iter(open.flat_map(|target| values::undeclared_keys(all_values, &target.place.container)));
    for (place, key) in try_keys(chart, &found.release, &Vec::from_iter(guesses)).await? {
        keys.entry(place).or_insert(key);
    }
    Ok(keys)
}

/// Tries all keys in one render. If the chart refuses that, it tries halves, and so leaves out the key at fault.
async fn try_keys(chart: &Chart, release: &Release<'_>, keys: &[Key]) -> Result<BTreeMap<Place, Key>> {
    let (mut open, mut reached) = (vec![keys], BTreeMap::new());
    while let Some(keys) = open.pop().filter(|keys| !keys.is_empty()) {
        match chart.render(release, &values::marks(keys)).await? {
            Ok(render) => reached.extend(values::reached(keys, &render.objects)),
            Err(_) if keys.len() > 1 => open.extend(keys.chunks(keys.len().div_ceil(2))),
            Err(_) => {}
        }
    }
    Ok(reached)
}

/// Fails unless these values give each container its size, and no other container a new one.
async fn prove(
    chart: &Chart,
    found: &Found<'_>,
    document: &Value,
    settings: &[(&Target, &Key)],
    is_by_hand: impl Fn(&Key) -> bool,
) -> Result<()> {
    let render = chart.render(&found.release, document).await?.map_err(|complaint| {
        problem(format!("helm cannot render {} with the new sizes: {complaint}", chart.name), USE_A_PATCH)
    })?;
    let (before, after) = (values::containers(&found.render.objects), values::containers(&render.objects));
    if let Some((Target { place, .. }, key)) = settings.iter().find(|(own, _)| !own.is_met_by(after.get(&own.place))) {
        let hint = format!("name the right key with --values-key {}=PATH, or {USE_A_PATCH}", place.container);
        return Err(problem(format!("{key} does not give the {place} its size in {}", chart.name), hint));
    }
    let is_ours = |place: &Place| settings.iter().any(|(target, _)| target.place == *place);
    let others = after.iter().filter(|(place, now)| !is_ours(place) && before.get(place) != Some(now));
    let others = some_of(others.map(|(place, _)| place.to_string()));
    if !others.is_empty() {
        let message = format!("these values would also size the {others}");
        let unconfirmed = settings.iter().filter(|(_, key)| !is_by_hand(key));
        let flags = Vec::from_iter(unconfirmed.map(|(own, key)| format!("--values-key {}={key}", own.place.container)));
        if !flags.is_empty() {
            return Err(problem(message, format!("if that is right, pass {}; or {USE_A_PATCH}", flags.join(" "))));
        }
        output::warn(message);
    }
    for (sized, earlier) in &found.agents {
        let later = render.objects.iter().find(|object| object.reference() == earlier.object.reference());
        let Some(later) = later.cloned().map(DaemonSet::new).transpose()? else { continue };
        for container in sized.agent.containers() {
            let [running, wanted, earlier, later] = [&sized.agent.original, &sized.daemon_set, earlier, &later]
                .map(|daemon_set| written_size(daemon_set.container(&container.name)).go_mem_limit);
            if let Some(wanted) = wanted.filter(|wanted| Some(wanted) != running.as_ref() && earlier == later) {
                let (name, wanted) = (&container.name, wanted.text(&[]));
                output::warn(format!(
                    "GOMEMLIMIT of container {name} does not follow its new limit; set it to {wanted} in your values"
                ));
            }
        }
    }
    let keys = some_of(settings.iter().map(|(target, key)| format!("{key} for {}", target.place.container)));
    output::note(format!("A render of {} with these values has the sizes: {keys}.", chart.name));
    Ok(())
}
