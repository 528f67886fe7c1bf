//! Upstream: the ImageLocality score.

use rustc_hash::FxHashMap;

use crate::model::node::Node;
use crate::model::pod_spec::PodSpec;

const SMALLEST_THAT_COUNTS: i64 = 23 << 20;
const LARGEST_PER_CONTAINER: i64 = 1000 << 20;

pub struct Images<'a> {
    /// The size of each image, and the nodes that list it.
    by_name: FxHashMap<&'a str, (i64, Vec<u32>)>,
    nodes: usize,
}

impl<'a> Images<'a> {
    pub fn new(nodes: &'a [Node]) -> Self {
        let mut by_name = FxHashMap::default();
        for (id, node) in (0..).zip(nodes) {
            for image in &node.images {
                for name in &image.names {
                    let (_, holders) = by_name.entry(name.as_str()).or_insert((image.size_bytes, Vec::new()));
                    if holders.last() != Some(&id) {
                        holders.push(id);
                    }
                }
            }
        }
        Self { by_name, nodes: nodes.len() }
    }

    /// Returns a score for each node, or no scores if no node has any of the images.
    pub fn scores(&self, spec: &PodSpec) -> Vec<u8> {
        let containers = spec.init_containers.iter().chain(&spec.containers);
        let largest = LARGEST_PER_CONTAINER * containers.clone().count() as i64;
        let mut sums = Vec::new();
        for (size, holders) in containers.filter_map(|container| self.by_name.get(with_tag(&container.image).as_str()))
        {
            let scaled = (*size as f64 * (holders.len() as f64 / self.nodes as f64)) as i64;
            sums.resize(self.nodes, 0i64);
            for node in holders {
                sums[*node as usize] = sums[*node as usize].saturating_add(scaled);
            }
        }
        let above_smallest = |sum: i64| sum.clamp(SMALLEST_THAT_COUNTS, largest) - SMALLEST_THAT_COUNTS;
        sums.iter().map(|sum| (100 * above_smallest(*sum) / above_smallest(largest)) as u8).collect()
    }
}

/// Upstream: `normalizedImageName`.
fn with_tag(image: &str) -> String {
    if image.rfind(':') > image.rfind('/') { image.to_owned() } else { format!("{image}:latest") }
}
