//! The parts that the clouds' request signatures have in common.

use std::collections::BTreeMap;

use ring::{digest, hmac};

pub fn hex(bytes: impl AsRef<[u8]>) -> String {
    bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn sha256(text: &str) -> String {
    hex(digest::digest(&digest::SHA256, text.as_bytes()))
}

pub fn hmac_sha256(key: impl AsRef<[u8]>, text: &str) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.as_ref()), text.as_bytes()).as_ref().to_vec()
}

/// The hash of the canonical form of a request without a body, and the names of its signed headers.
pub fn canonical_request(method: &str, path: &str, query: &str, headers: &BTreeMap<&str, String>) -> (String, String) {
    let lines: String = headers.iter().flat_map(|(name, value)| [name, ":", value, "\n"]).collect();
    let names = headers.keys().copied().collect::<Vec<_>>().join(";");
    (sha256(&[method, path, query, &lines, &names, &sha256("")].join("\n")), names)
}
