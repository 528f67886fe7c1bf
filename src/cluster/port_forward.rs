//! A connection to a pod's port, through the API server and the kubelet. It opens no port on this machine.

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use http::Method;
use k8s_openapi::api::core::v1::Pod;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::Instant;

use super::Cluster;
use crate::error::api::{ApiError, Refusal};
use crate::output::log;

pub struct PortForward<S> {
    pub stream: S,
    /// What the kubelet says if the connection fails, such as that nothing listens on the port.
    pub failure: LocalBoxFuture<'static, Option<String>>,
}

impl Cluster {
    pub async fn port_forward(
        &self,
        namespace: &str,
        pod: &str,
        port: u16,
    ) -> Result<PortForward<impl AsyncRead + AsyncWrite + Unpin + Send + use<>>, ApiError> {
        let session = self.session().await.map_err(ApiError::Credentials)?;
        let sent_at = Instant::now();
        let opened = kube::Api::<Pod>::namespaced(session.client.clone(), namespace).portforward(pod, &[port]).await;
        let url =
            format_args!("{}://{}/api/v1/namespaces/{namespace}/pods/{pod}/portforward", self.scheme(), self.address());
        log::request(&Method::GET, url, if opened.is_ok() { "101" } else { "failed" }, sent_at.elapsed());
        let mut forwarder = opened.map_err(|error| match error {
            kube::Error::Api(status) => ApiError::Refused(Refusal::from_body(
                status.code,
                &serde_json::to_vec(&status).unwrap_or_default(),
                true,
            )),
            error => Self::transport_error(&error, &session),
        })?;
        let both = forwarder.take_stream(port).zip(forwarder.take_error(port));
        let (stream, failure) = both.ok_or_else(|| ApiError::Garbled("the port-forward lacks its port".into()))?;
        Ok(PortForward { stream, failure: failure.boxed_local() })
    }
}
