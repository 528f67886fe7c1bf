//! What the Prometheus query API answers.

use serde::Deserialize;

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
    value: (f64, String),
}

impl Sample {
    /// `None` for NaN, an infinity or a negative number, none of which is a usage.
    pub fn value(&self) -> Option<f64> {
        self.value.1.parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0)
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
    pub fn instance_type(&self) -> &str {
        match self.node_kubernetes_io_instance_type.as_str() {
            "" => &self.beta_kubernetes_io_instance_type,
            name => name,
        }
    }

    /// Each label by which a shared store may tell clusters apart, with its value.
    pub fn clusters(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let values = [&self.cluster, &self.cluster_name, &self.cluster_id, &self.k8s_cluster_name].map(String::as_str);
        ["cluster", "cluster_name", "cluster_id", "k8s_cluster_name"]
            .into_iter()
            .zip(values)
            .filter(|(_, value)| !value.is_empty())
    }
}
