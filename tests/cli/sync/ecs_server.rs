//! A fake DescribeInstances on loopback. It checks each signature, and returns small pages.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};

use percent_encoding::percent_decode_str;
use ring::{digest, hmac};
use serde_json::{Value, json};

use crate::support::http::{Request, respond, serve};

pub const KEY_ID: &str = "the-key-id";
pub const SECRET: &str = "the-key-secret";
pub const TOKEN: &str = "the-security-token";
const PAGE: usize = 30;

pub type Parameters = BTreeMap<String, String>;

pub struct Ecs {
    pub url: String,
    /// The calls that were correctly signed.
    pub calls: Arc<Mutex<Vec<Parameters>>>,
}

/// `fault` gets the number of each call, counted from 0, and may return an answer to send instead of the real one.
pub fn start(instances: Vec<Value>, fault: impl Fn(usize) -> Option<(u16, String)> + Send + Sync + 'static) -> Ecs {
    let (calls, nonces) = (Arc::new(Mutex::new(Vec::new())), Mutex::new(HashSet::new()));
    let log = Arc::clone(&calls);
    let url = serve(move |request, stream| {
        let is_fresh = nonces.lock().unwrap().insert(header(&request, "x-acs-signature-nonce").to_owned());
        if !is_fresh || header(&request, "authorization") != authorization(&request) {
            return respond(stream, 400, &[], &error("SignatureDoesNotMatch"));
        }
        let pairs = request.uri().query().unwrap().split('&').map(|pair| pair.split_once('=').unwrap());
        let parameters: Parameters =
            pairs.map(|(name, value)| (name.into(), percent_decode_str(value).decode_utf8().unwrap().into())).collect();
        let number = {
            let mut log = log.lock().unwrap();
            log.push(parameters.clone());
            log.len() - 1
        };
        let (status, body) = fault(number).unwrap_or_else(|| (200, page(&instances, &parameters).to_string()));
        respond(stream, status, &[], &body)
    });
    Ecs { url, calls }
}

/// Returns an error whose message repeats the credentials, as that of the real service may.
pub fn error(code: &str) -> String {
    json!({"Code": code, "RequestId": "R-1", "Message": format!("{KEY_ID} {SECRET} {TOKEN}")}).to_string()
}

fn header<'a>(request: &'a Request, name: &str) -> &'a str {
    request.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

fn authorization(request: &Request) -> String {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let hash = |bytes: &[u8]| hex(digest::digest(&digest::SHA256, bytes).as_ref());
    let mut names: Vec<_> = request.headers().keys().map(|name| name.as_str()).collect();
    names.retain(|name| ["host", "content-type"].contains(name) || name.starts_with("x-acs-"));
    names.sort_unstable();
    let lines: String = names.iter().map(|name| format!("{name}:{}\n", header(request, name))).collect();
    let mut pairs: Vec<_> = request.uri().query().unwrap_or_default().split('&').collect();
    pairs.sort_unstable();
    let (names, query, path) = (names.join(";"), pairs.join("&"), request.uri().path());
    let canonical = format!("{}\n{path}\n{query}\n{lines}\n{names}\n{}", request.method(), hash(request.body()));
    let text = format!("ACS3-HMAC-SHA256\n{}", hash(canonical.as_bytes()));
    let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, SECRET.as_bytes()), text.as_bytes());
    format!("ACS3-HMAC-SHA256 Credential={KEY_ID},SignedHeaders={names},Signature={}", hex(signature.as_ref()))
}

fn page(instances: &[Value], parameters: &Parameters) -> Value {
    let list = |name: &str| parameters.get(name).map(|list| serde_json::from_str::<Vec<Value>>(list).unwrap());
    let (ids, ips) = (list("InstanceIds"), list("PrivateIpAddresses"));
    let tag = parameters.get("Tag.1.Key").map(|key| json!({"TagKey": key, "TagValue": parameters["Tag.1.Value"]}));
    let numbered = |prefix| parameters.iter().filter(move |(name, _)| name.starts_with(prefix)).map(|(_, value)| value);
    let ipv6: Vec<_> = numbered("Ipv6Address.").map(|address| json!({"Ipv6Address": address})).collect();
    let has_ipv6 = |instance: &Value| {
        let sets = instance.pointer("/NetworkInterfaces/NetworkInterface/0/Ipv6Sets/Ipv6Set").and_then(Value::as_array);
        sets.is_some_and(|sets| sets.iter().any(|set| ipv6.contains(set)))
    };
    let matching = instances.iter().filter(|instance| {
        instance["RegionId"] == parameters["RegionId"]
            && ids.as_ref().is_none_or(|ids| ids.contains(&instance["InstanceId"]))
            && ips
                .as_ref()
                .is_none_or(|ips| ips.contains(&instance["VpcAttributes"]["PrivateIpAddress"]["IpAddress"][0]))
            && (ipv6.is_empty() || has_ipv6(instance))
            && tag.as_ref().is_none_or(|tag| instance["Tags"]["Tag"].as_array().unwrap().contains(tag))
    });
    let start = parameters.get("NextToken").map_or(0, |token| token.trim_start_matches("a+/ =").parse().unwrap());
    let mut rest: Vec<_> = matching.skip(start).cloned().collect();
    if !numbered("AdditionalAttributes.").any(|attribute| attribute == "NETWORK_PRIMARY_ENI_IP") {
        rest.iter_mut().for_each(drop_additional_addresses);
    }
    let next = if rest.len() > PAGE { format!("a+/ ={}", start + PAGE) } else { String::new() };
    json!({"Instances": {"Instance": rest[..rest.len().min(PAGE)]}, "NextToken": next, "PageSize": 10, "TotalCount": 0})
}

/// The real service lists an interface's IPv6 and secondary addresses only on request.
fn drop_additional_addresses(instance: &mut Value) {
    let interfaces = instance.pointer_mut("/NetworkInterfaces/NetworkInterface").and_then(Value::as_array_mut);
    for interface in interfaces.into_iter().flatten().filter_map(Value::as_object_mut) {
        interface.retain(|field, _| !field.ends_with("Sets"));
    }
}
