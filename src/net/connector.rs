//! Opens a connection: directly or through a proxy, and then with TLS if the address asks for it.
//!
//! kube's connector is not used, because it cannot set the options in `tls.rs` that give Go's verdicts.

use std::sync::Arc;

use anyhow::{Result, bail};
use http::{HeaderValue, Uri};
use hyper::rt::{Read, Write};
use hyper_openssl::client::legacy::MaybeHttpsStream;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceExt, service_fn};

use super::tls::Tls;
use super::url;

type Connector<S> = BoxCloneSyncService<Uri, S, BoxError>;
/// The connection to the proxy, or to the server if there is none.
type FirstHop = MaybeHttpsStream<TokioIo<TcpStream>>;

/// `tls` may be left out if neither the server nor the proxy speaks it.
pub fn new(proxy: Option<&Uri>, tls: Option<Tls>) -> Result<Connector<MaybeHttpsStream<FirstHop>>> {
    let tls = tls.map(Arc::new);
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let plain = tcp.clone().map_response(MaybeHttpsStream::Http);
    let Some(proxy) = proxy else { return Ok(secured(Connector::new(plain.map_err(BoxError::from)), tls)) };

    let login = url::login(proxy);
    let through_proxy = match proxy.scheme_str().unwrap_or_default() {
        "http" | "https" => {
            let mut tunnel =
                Tunnel::new(proxy.clone(), secured(Connector::new(tcp.map_err(BoxError::from)), tls.clone()));
            if let Some(login) = login {
                tunnel = tunnel.with_auth(HeaderValue::from_str(&url::basic_authorization(login))?);
            }
            Connector::new(tunnel.map_err(BoxError::from))
        }
        "socks5" | "socks5h" => {
            let mut socks = SocksV5::new(proxy.clone(), plain);
            if let Some([user, password]) = login {
                socks = socks.with_auth(user, password);
            }
            Connector::new(socks.map_err(BoxError::from))
        }
        _ => bail!("the proxy address must start with http://, https:// or socks5://"),
    };
    Ok(secured(through_proxy, tls))
}

fn secured<S>(inner: Connector<S>, tls: Option<Arc<Tls>>) -> Connector<MaybeHttpsStream<S>>
where
    S: Read + Write + Unpin + Send + 'static,
{
    Connector::new(service_fn(move |address: Uri| {
        let (inner, tls) = (inner.clone(), tls.clone());
        async move {
            let open = || inner.clone().oneshot(address.clone());
            if address.scheme_str() != Some("https") {
                return Ok(MaybeHttpsStream::Http(open().await?));
            }
            let tls = tls.ok_or("the connection was set up without TLS")?;
            Ok(MaybeHttpsStream::Https(tls.connect(address.host().unwrap_or_default(), open).await?))
        }
    }))
}
