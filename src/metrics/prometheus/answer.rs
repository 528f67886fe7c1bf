//! What the Prometheus query API answers.

use serde::Deserialize;

use super::selection::Selection;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Answer {
    pub status: Status,
    pub data: Option<Data>,
    pub error_type: String,
    pub error: String,
    /// Thanos and others say here that some of their sources did not answer.
    pub warnings: Vec<String>,
    /// VictoriaMetrics says it here.
    pub is_partial: bool,
    /// Set if the API server answers in place of the Service.
    pub message: String,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Success,
    /// This is how the API server says it.
    #[serde(rename = "Failure")]
    Failure,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Data {
    pub result: Option<Vec<Sample>>,
}

#[derive(Deserialize)]
pub struct Sample {
    #[serde(rename = "metric")]
    pub labels: Box<Labels>,
    #[serde(default)]
    value: (f64, String),
    /// The answer to a query for a range has these instead.
    #[serde(default)]
    values: Vec<(f64, String)>,
}

/// `None` for NaN, an infinity or a negative number, none of which is a usage.
fn usage(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0)
}

impl Sample {
    pub fn value(&self) -> Option<f64> {
        usage(&self.value.1)
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.values.iter().filter_map(|(_, text)| usage(text))
    }

    /// When each of [`Self::values`] was taken, in seconds since 1970.
    pub fn times(&self) -> impl Iterator<Item = i64> {
        self.values.iter().map(|(time, _)| *time as i64)
    }

    /// Gives the exported labels their own names back.
    pub fn with_own_labels(mut self, selection: &Selection) -> Self {
        for (label, own, exported) in self.labels.exportable() {
            if selection.is_exported(label) {
                own.clone_from(exported);
            }
        }
        self
    }
}

/// The labels that the queries keep. One that a series lacks is empty.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Labels {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    pub resource: String,
    pub amount: String,
    pub image: String,
    pub reason: String,
    pub owner_kind: String,
    pub owner_name: String,
    exported_namespace: String,
    exported_pod: String,
    exported_container: String,
    exported_node: String,
    pub node: String,
    pub kubernetes_io_hostname: String,
    pub instance: String,
    node_kubernetes_io_instance_type: String,
    beta_kubernetes_io_instance_type: String,
    cluster: String,
    cluster_name: String,
    cluster_id: String,
    k8s_cluster_name: String,
}

impl Labels {
    /// Each label that a scrape may rename, with its value under its own name and under the other.
    pub fn exportable(&mut self) -> [(&'static str, &mut String, &String); 4] {
        [
            ("namespace", &mut self.namespace, &self.exported_namespace),
            ("pod", &mut self.pod, &self.exported_pod),
            ("container", &mut self.container, &self.exported_container),
            ("node", &mut self.node, &self.exported_node),
        ]
    }

    pub fn instance_type(&self) -> &str {
        match self.node_kubernetes_io_instance_type.as_str() {
            "" => &self.beta_kubernetes_io_instance_type,
            name => name,
        }
    }

    /// Each label by which a shared store may tell clusters apart, with its value, which is empty if it is missing.
    pub fn clusters(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let values = [&self.cluster, &self.cluster_name, &self.cluster_id, &self.k8s_cluster_name].map(String::as_str);
        ["cluster", "cluster_name", "cluster_id", "k8s_cluster_name"].into_iter().zip(values)
    }
}
