//! One page of a list, in whichever format the server chose.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::wire::{Field, ListStream, Merge};
use crate::cluster::send::Reply;
use crate::error::api::ApiError;
use crate::model::snapshot::decode_text;
use crate::output::progress::Progress;

const PROGRESS_STEP: usize = 500;

#[derive(Deserialize)]
pub struct Page<T> {
    pub metadata: PageMeta,
    pub items: Option<Vec<T>>,
    /// Whether the page was decoded as it arrived. If so, a page of any length can be read in little memory.
    #[serde(skip)]
    pub streamed: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PageMeta {
    pub r#continue: String,
    pub resource_version: String,
    pub remaining_item_count: Option<i64>,
}

/// Shows how far a list has come.
pub struct Meter {
    progress: Progress,
    /// The number of objects in earlier pages.
    pub done: usize,
}

impl Meter {
    pub fn new(label: &str) -> Self {
        Self { progress: Progress::new(label), done: 0 }
    }

    pub fn page_done(&mut self, count: usize, metadata: &PageMeta) {
        if !metadata.r#continue.is_empty() {
            self.within_page(count, 1.0, metadata);
        }
        self.done += count;
    }

    /// Estimates the length of the page from the share of its bytes that the first `count` objects took.
    fn within_page(&mut self, count: usize, share: f64, metadata: &PageMeta) {
        let later = if metadata.r#continue.is_empty() { Some(0) } else { metadata.remaining_item_count };
        let total = later.map(|later| self.done as f64 + count as f64 / share + later as f64);
        self.progress.set(self.done + count, total.map(|total| total.round() as usize));
    }
}

/// Passes each object to `compact` as soon as its bytes arrive, so the raw page is never held in memory.
pub async fn compacted<O: Merge + Default + DeserializeOwned, T>(
    mut reply: Reply,
    meter: &mut Meter,
    compact: impl FnMut(O) -> T,
) -> Result<Page<T>, ApiError> {
    if !reply.content_type.contains("protobuf") {
        return from_json(reply.json().await?, compact);
    }
    let mut page = ProtobufPage::new(compact);
    while let Some(chunk) = reply.chunk().await? {
        let before = page.items.len();
        page.feed(&chunk)?;
        if page.items.len() / PROGRESS_STEP > before / PROGRESS_STEP {
            meter.within_page(page.items.len(), page.stream.share_done(), &page.metadata);
        }
    }
    page.finish()
}

fn from_json<O: DeserializeOwned, T>(
    page: Page<Box<RawValue>>,
    mut compact: impl FnMut(O) -> T,
) -> Result<Page<T>, ApiError> {
    let items = page.items.into_iter().flatten().map(|text| decode_text(text.get()).map(&mut compact));
    let items = items.collect::<Result<_, _>>().map_err(|error| ApiError::Garbled(format!("{error:#}")))?;
    Ok(Page { metadata: page.metadata, items: Some(items), streamed: false })
}

struct ProtobufPage<'a, O, T> {
    stream: ListStream,
    metadata: PageMeta,
    items: Vec<T>,
    compact: Box<dyn FnMut(O) -> T + 'a>,
}

impl<'a, O: Merge + Default, T> ProtobufPage<'a, O, T> {
    fn new(compact: impl FnMut(O) -> T + 'a) -> Self {
        Self {
            stream: ListStream::default(),
            metadata: PageMeta::default(),
            items: Vec::new(),
            compact: Box::new(compact),
        }
    }

    fn feed(&mut self, chunk: &[u8]) -> Result<(), ApiError> {
        Ok(self.stream.feed(chunk, |number, field: Field<'_>| match number {
            1 => self.metadata.merge(field),
            2 => field.decode().map(|object| self.items.push((self.compact)(object))),
            _ => Ok(()),
        })?)
    }

    fn finish(self) -> Result<Page<T>, ApiError> {
        if !self.stream.is_complete() {
            return Err(ApiError::Interrupted("the answer stops halfway".into()));
        }
        Ok(Page { metadata: self.metadata, items: Some(self.items), streamed: true })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::seeded;
    use crate::model::node::{Node, NodePools};
    use crate::model::pod::{Pod, PodPools};

    /// Loads an answer that was recorded from a real server. The JSON and the protobuf hold the same objects.
    macro_rules! recorded {
        ($name:literal) => {
            include_bytes!(concat!("../../../tests/cli/inventory/wire/", $name)).as_slice()
        };
    }

    fn decoded<O: Merge + Default, T>(bytes: &[u8], chunk: usize, compact: impl FnMut(O) -> T) -> Option<Vec<T>> {
        let mut page = ProtobufPage::new(compact);
        bytes.chunks(chunk).try_for_each(|chunk| page.feed(chunk)).ok()?;
        page.finish().ok()?.items
    }

    fn pods(bytes: &[u8], chunk: usize) -> Option<Vec<Pod>> {
        decoded(bytes, chunk, |pod| PodPools::default().compact(pod))
    }

    fn nodes(bytes: &[u8], chunk: usize) -> Option<Vec<Node>> {
        decoded(bytes, chunk, |node| NodePools::default().compact(node))
    }

    #[test]
    fn protobuf_in_chunks_of_any_size_gives_what_json_gives() {
        let page = |json| serde_json::from_slice(json).unwrap();
        let json_pods = from_json(page(recorded!("pods.json")), |pod| PodPools::default().compact(pod)).unwrap().items;
        let json_nodes =
            from_json(page(recorded!("nodes.json")), |node| NodePools::default().compact(node)).unwrap().items;
        assert!(json_pods.as_ref().is_some_and(|pods| pods[0].terminating && pods[0].spec.volumes.len() == 10));
        for chunk in [1, 2, 7, 1000, 1 << 20] {
            assert_eq!(pods(recorded!("pods.pb"), chunk), json_pods);
            assert_eq!(nodes(recorded!("nodes.pb"), chunk), json_nodes);
        }
    }

    #[test]
    fn a_list_that_is_cut_off_is_never_taken_for_a_shorter_one() {
        let bytes = recorded!("nodes.pb");
        for length in 0..bytes.len() {
            assert!(nodes(&bytes[..length], 512).is_none_or(|nodes| nodes.len() == 2), "{length}");
        }
    }

    proptest! {
            #![proptest_config(seeded(2000))]

            #[test]
            fn damaged_bytes_decode_alike_however_they_arrive(
                damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..5),
                chunk in 1..300usize,
            ) {
                let [damaged_pods, damaged_nodes] = [recorded!("pods.pb"), recorded!("nodes.pb")].map(|bytes| {
                    let mut bytes = bytes.to_vec();
    for (index, byte) in &damage {
    *index.get_mut(&mut bytes) = *byte;
    }
                    bytes
                });
                prop_assert_eq!(pods(&damaged_pods, chunk), pods(&damaged_pods, usize::MAX));
                prop_assert_eq!(nodes(&damaged_nodes, chunk), nodes(&damaged_nodes, usize::MAX));
            }
        }
}
