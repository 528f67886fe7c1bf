//! Which proxy the environment asks for (upstream: Go's `httpproxy.Config`).

use std::net::IpAddr;

use anyhow::{Context, Result};
use http::Uri;
use ipnet::IpNet;

use super::url;

/// The proxy that a kubeconfig gives wins over the environment's.
pub fn choose(given: Option<&str>, server: &Uri) -> Result<Option<Uri>> {
    let proxy = given.map(str::to_owned).or_else(|| from_environment(server));
    proxy.map(|text| url::parse(&text).context("the proxy address is not a URL")).transpose()
}

fn from_environment(server: &Uri) -> Option<String> {
    let variable = |name: &str| {
        [name.to_uppercase(), name.to_owned()]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|v| !v.is_empty()))
    };
    let proxy = variable(&format!("{}_proxy", server.scheme_str()?))?;
    let direct = is_exempt(server, &variable("no_proxy").unwrap_or_default());
    (!direct).then(|| if proxy.contains("://") { proxy } else { format!("http://{proxy}") })
}

fn host_of(server: &Uri) -> String {
    server.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase()
}

pub fn is_loopback(server: &Uri) -> bool {
    let host = host_of(server);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

fn is_exempt(server: &Uri, no_proxy: &str) -> bool {
    let host = host_of(server);
    let ip = host.parse::<IpAddr>().ok();
    let port = server.port_u16().unwrap_or(if server.scheme_str() == Some("http") { 80 } else { 443 });
    let covers = |entry: &str| {
        if let Ok(network) = entry.parse::<IpNet>() {
            return ip.is_some_and(|ip| network.contains(&ip));
        }
        let with_port = entry.strip_suffix(&format!(":{port}")).filter(|_| entry.parse::<IpAddr>().is_err());
        let name = with_port.unwrap_or(entry).trim_matches(['[', ']']);
        match (name.parse::<IpAddr>(), name.trim_start_matches('*').strip_prefix('.')) {
            (Ok(listed), _) => ip == Some(listed),
            (_, Some(domain)) => host.ends_with(&format!(".{domain}")),
            _ => name == "*" || host == name || host.ends_with(&format!(".{name}")),
        }
    };
    is_loopback(server)
        || no_proxy.to_lowercase().split(',').map(str::trim).filter(|entry| !entry.is_empty()).any(covers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_means_what_it_means_to_kubectl() {
        for (server, no_proxy, direct) in [
            ("https://127.0.0.1:6443", "", true),
            ("https://localhost", "", true),
            ("https://api.example.com", "", false),
            ("https://api.example.com", "other, example.com,", true),
            ("https://example.com", ".example.com", false),
            ("https://api.example.com", "*.example.com", true),
            ("https://notexample.com", "example.com", false),
            ("https://example.com:6443", "example.com:443", false),
            ("https://example.com", "example.com:443", true),
            ("https://192.0.2.7", "192.0.2.0/24", true),
            ("https://[2001:db8::1]", "2001:db8::1", true),
            ("https://example.com", "*", true),
        ] {
            assert_eq!(is_exempt(&server.parse().unwrap(), no_proxy), direct, "{server} with {no_proxy:?}");
        }
    }
}
