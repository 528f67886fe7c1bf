//! A real Prometheus on loopback, and the series that a cluster's exporters would have sent it.

use prost::Message;
use serde_json::json;
use tempfile::TempDir;

use super::api::Api;
use super::plane::{ChildGuard, flags, program, reserve_port};
use super::{eventually, objects};

#[derive(Message)]
struct WriteRequest {
    #[prost(message, repeated, tag = "1")]
    timeseries: Vec<TimeSeries>,
}

#[derive(Message)]
struct TimeSeries {
    #[prost(message, repeated, tag = "1")]
    labels: Vec<Label>,
    #[prost(message, repeated, tag = "2")]
    samples: Vec<Sample>,
}

#[derive(Message)]
struct Label {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    value: String,
}

#[derive(Message)]
struct Sample {
    #[prost(double, tag = "1")]
    value: f64,
    #[prost(int64, tag = "2")]
    timestamp: i64,
}

pub struct Prometheus {
    pub url: String,
    pub api: Api,
    started: i64,
    _server: ChildGuard,
    _folder: TempDir,
}

/// The minutes in which a series has a sample, counted back from the server's start: `-60..0` is the last hour.
pub type Minutes = std::ops::Range<i64>;
pub type Labels<'a> = &'a [(&'a str, &'a str)];

impl Prometheus {
    /// `max_samples` is how many samples a query may hold at once. Its default is 50 million.
    pub fn start(max_samples: usize) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let address = format!("127.0.0.1:{}", reserve_port());
        let (at, url) = (folder.path().display(), format!("http://{address}"));
        std::fs::write(folder.path().join("config.yml"), "{}").unwrap();
        // The head accepts a sample from the past only within half the length of a block.
        let flags = flags(&format!(
            "config.file={at}/config.yml | storage.tsdb.path={at}/data | web.listen-address={address} | \
             web.enable-remote-write-receiver | storage.tsdb.min-block-duration=20d | query.max-samples={max_samples}"
        ));
        let server = ChildGuard::server(folder.path(), &program("prometheus"), &flags);
        let kubeconfig = folder.path().join("kubeconfig");
        std::fs::write(&kubeconfig, objects::kubeconfig(json!({"server": url}), json!({})).to_string()).unwrap();
        let api = Api::new(&kubeconfig);
        eventually("Prometheus is ready", || api.try_get("/-/ready").is_ok());
        Self { url, api, started: jiff::Timestamp::now().as_millisecond(), _server: server, _folder: folder }
    }

    pub fn write(&self, name: &str, labels: Labels, minutes: Minutes, mut value: impl FnMut(i64) -> f64) {
        let mut labels = [labels, &[("__name__", name)]].concat();
        labels.sort();
        let series = TimeSeries {
            labels: labels.iter().map(|(name, value)| Label { name: (*name).into(), value: (*value).into() }).collect(),
            samples: minutes
                .map(|minute| Sample { value: value(minute), timestamp: self.started + minute * 60_000 })
                .collect(),
        };
        let body = snap::raw::Encoder::new().compress_vec(&WriteRequest { timeseries: vec![series] }.encode_to_vec());
        let request = http::Request::post("/api/v1/write").header("content-type", "application/x-protobuf");
        let answer = self.api.send(request.header("content-encoding", "snappy").body(body.unwrap()).unwrap()).unwrap();
        let status = answer.head.status;
        assert_eq!(status, 204, "{}", String::from_utf8_lossy(&answer.collect::<Vec<_>>().concat()));
    }

    /// cAdvisor's two series for a container that uses these millicores and MiB in each minute.
    pub fn write_usage(&self, labels: Labels, minutes: Minutes, usage: impl Fn(i64) -> (f64, f64)) {
        let mut seconds = 0.0;
        self.write("container_cpu_usage_seconds_total", labels, minutes.clone(), |minute| {
            seconds += usage(minute).0 * 0.06;
            seconds
        });
        self.write("container_memory_working_set_bytes", labels, minutes, |minute| {
            (usage(minute).1 * 1_048_576.0).round()
        });
    }
}
