//! Listings in files: a cloud's own output, recognised by its shape, or a plain list.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use super::csv_rows::Sheet;
use super::plain_list::{self, COLUMNS, Column};
use super::vendors::{self, Reader};
use crate::calc::footprint::Footprint;
use crate::calc::sync::instance::{Instance, Listing, Made, State};
use crate::calc::sync::provider_id::ProviderId;
use crate::error::problem;
use crate::files::documents;
use crate::files::input::{ALL_ENDINGS, Input, expand_folders_to};
use crate::model::object::Json;
use crate::model::words::some_of;
use crate::output;

const FORMAT_VERSION: u64 = 1;
/// This is twenty times the nodes of the largest cluster that Kubernetes supports.
const MOST_INSTANCES: usize = 100_000;
const WHAT_TO_PASS: &str =
    "pass the JSON of aliyun, aws, gcloud or az, or a CSV or YAML list with a providerID or internalIP column";

pub fn read(inputs: &[Input]) -> Result<Listing> {
    let mut listing = Listing::default();
    for input in expand_folders_to(ALL_ENDINGS, inputs, false)? {
        let origin = input.to_string();
        let file = File::parse(&input.text()?, &origin)?;
        if !file.ignored.is_empty() {
            output::warn(format!("{origin}: ignoring {}; the columns are {COLUMNS}", some_of(&file.ignored)));
        }
        let empty = file.instances.is_empty().then(|| format!("{origin} lists no instance"));
        let cut_off = file.is_cut_off.then(|| format!("{origin} is only a part of a longer listing"));
        listing.why_incomplete = listing.why_incomplete.or(cut_off).or(empty);
        let listed = input.modified().map_or(Made::Unknown, Made::At);
        listing.made.push(listed);
        listing.instances.extend(file.instances.into_iter().map(|instance| Instance { listed, ..instance }));
    }
    listing.instances = each_once(listing.instances);
    Ok(listing)
}

/// Removes duplicates. The later entry wins, unless it says that the machine is terminated.
pub(super) fn each_once(instances: Vec<Instance>) -> Vec<Instance> {
    let (mut places, mut kept) = (HashMap::new(), Vec::<Instance>::new());
    for instance in instances {
        let place = *places.entry(identity(&instance)).or_insert(kept.len());
        match kept.get_mut(place) {
            None => kept.push(instance),
            Some(_) if instance.state == State::Terminated => {}
            Some(earlier) => *earlier = instance,
        }
    }
    kept
}

fn identity(instance: &Instance) -> ProviderId {
    match ProviderId::parse(&instance.provider_id) {
        Some(id) => ProviderId { region: None, ..id },
        None => ProviderId { key: format!("{} {:?}", instance.name, instance.internal_ips), ..ProviderId::default() },
    }
}

#[derive(Default)]
struct File {
    instances: Vec<Instance>,
    is_cut_off: bool,
    /// The unknown columns. They get a warning, in case one is misspelt.
    ignored: BTreeSet<String>,
    /// For each machine of a plain list, the place and index of its first row.
    rows: HashMap<ProviderId, (String, usize)>,
}

impl File {
    fn parse(text: &str, origin: &str) -> Result<Self> {
        let mut file = Self::default();
        let looks_like_json = text.trim_start().starts_with(['{', '[']);
        if !looks_like_json && let Some(sheet) = Sheet::find(text) {
            file.note_columns(sheet.headings.iter());
            sheet.each_row(origin, |instance, place| file.add_plain_row(instance, place))?;
            return Ok(file);
        }
        let documents = documents::parse_within(text, origin, &mut { Footprint::INSTANCES })?;
        if documents.is_empty() {
            return Err(problem(format!("{origin} is empty"), "check that the command that wrote it succeeded"));
        }
        for document in &documents {
            file.unpack(document, None).with_context(|| match file.instances.len() {
                0 if !document.is_array() => origin.to_owned(),
                before => format!("{origin}, item {}", before + 1),
            })?;
        }
        Ok(file)
    }

    fn unpack(&mut self, value: &Value, reader: Option<Reader>) -> Result<()> {
        let fields = match value {
            Value::Array(items) => return items.iter().try_for_each(|item| self.unpack(item, reader)),
            Value::Object(fields) => fields,
            _ => return Err(problem("this is plain text or a table, not a list of instances", WHAT_TO_PASS)),
        };
        if let Some((items, reader)) = envelope(value)? {
            let tokens = ["NextToken", "nextPageToken", "nextLink"];
            self.is_cut_off |= tokens.iter().any(|key| !value.text(&[key]).is_empty())
                || value["TotalCount"].as_u64().is_some_and(|total| total > items.len() as u64);
            return items.iter().try_for_each(|item| self.unpack(item, reader));
        }
        if let Some(reader) = reader.or(vendors::recognise(value)) {
            let lacks = |what| problem(format!("an instance lacks {what}"), "pass the command's JSON unedited");
            return self.add(reader(value).map_err(lacks)?);
        }
        if fields.contains_key("apiVersion") {
            return Err(problem("this is a Kubernetes object, not an instance", "saved nodes go to --snapshot"));
        }
        if !fields.keys().any(|key| Column::named(key).is_some()) {
            return Err(problem("this is not a list of instances", WHAT_TO_PASS));
        }
        self.add_fields(fields)
    }

    fn add_fields(&mut self, fields: &Map<String, Value>) -> Result<()> {
        self.note_columns(fields.keys().map(String::as_str));
        let known = fields.iter().filter(|(key, _)| Column::named(key).is_some());
        let cells =
            known.map(|(key, value)| Ok((key.as_str(), plain_list::cell(key, value)?))).collect::<Result<Vec<_>>>()?;
        let instance = plain_list::instance(cells.iter().map(|(key, text)| (*key, text.as_str())))?;
        self.add_plain_row(instance, &format!("item {}", self.instances.len() + 1))
    }

    fn add_plain_row(&mut self, instance: Instance, place: &str) -> Result<()> {
        let (first, index) = self.rows.entry(identity(&instance)).or_insert((place.into(), self.instances.len()));
        if self.instances.get(*index).is_some_and(|earlier| *earlier != instance) {
            return Err(problem(format!("{first} says something else of the same machine"), "keep one of the two"));
        }
        self.add(instance)
    }

    fn add(&mut self, instance: Instance) -> Result<()> {
        if self.instances.len() == MOST_INSTANCES {
            let message = format!("the list is over the limit of {MOST_INSTANCES} instances");
            return Err(problem(message, "list only the cluster's machines"));
        }
        self.instances.push(instance);
        Ok(())
    }

    fn note_columns<'a>(&mut self, headings: impl Iterator<Item = &'a str>) {
        let unknown = headings.filter(|heading| !heading.is_empty() && Column::named(heading).is_none());
        self.ignored.extend(unknown.map(|heading| format!("{heading:?}")));
    }
}

/// If the object only wraps a list, returns the items, and the vendor's reader if the wrapper identifies a vendor.
fn envelope(value: &Value) -> Result<Option<(&[Value], Option<Reader>)>> {
    let version = if value.get("instances").is_some() { &value["version"] } else { &Value::Null };
    if !version.is_null() && *version != FORMAT_VERSION {
        let message = format!("its version is {version}, and this release reads version {FORMAT_VERSION}");
        return Err(problem(message, "upgrade kubectl-nodeagent"));
    }
    let shapes: [(&[&str], Option<Reader>); 7] = [
        (&["Instances", "Instance"], Some(vendors::alibaba)),
        (&["Instance"], Some(vendors::alibaba)),
        (&["Reservations"], None),
        (&["Instances"], Some(vendors::aws)),
        (&["instances"], None),
        (&["items"], None),
        (&["value"], None),
    ];
    Ok(shapes.into_iter().find_map(|(path, reader)| Some((value.at(path).as_array()?.as_slice(), reader))))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::seeded;

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn any_sheet_is_read_or_refused(rows in "(10\\.0\\.0\\.1|ip|a|é|[,;\"#\t\r\n ]){0,14}") {
            if let Ok(file) = File::parse(&format!("name,ip\n{rows}"), "text") {
                prop_assert!(file.instances.iter().all(|instance| !instance.internal_ips.is_empty()));
            }
        }
    }
}
