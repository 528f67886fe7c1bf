//! The parts of a URL that need more care than `Uri` takes.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Uri;
use percent_encoding::percent_decode_str;

/// `Uri` takes a port that is no number for a missing one, which would send the request to the default port.
pub fn parse(text: &str) -> Option<Uri> {
    let url: Uri = text.parse().ok()?;
    let after_host = address(&url).strip_prefix(url.host()?)?;
    (matches!(after_host, "" | ":") || url.port_u16().is_some()).then_some(url)
}

/// Host and port, without any password that the URL holds.
pub fn address(url: &Uri) -> &str {
    url.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default()
}

/// The user and the password before the `@`.
pub fn login(url: &Uri) -> Option<[String; 2]> {
    let (login, _) = url.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    Some([user, password].map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned()))
}

pub fn basic_authorization(login: [String; 2]) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(login.join(":")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_a_number_or_is_missing() {
        for (text, expected) in [
            ("https://a.example", Some("a.example")),
            ("https://me:secret@[::1]:6443/path", Some("[::1]:6443")),
            ("https://a.example:6443x", None),
            ("https://a.example:64430000", None),
            ("/path", None),
        ] {
            assert_eq!(parse(text).as_ref().map(address), expected, "{text}");
        }
    }
}
