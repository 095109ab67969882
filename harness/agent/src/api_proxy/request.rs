//! What a request to the API server is about.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use hyper::header::{ACCEPT, ACCEPT_ENCODING, AUTHORIZATION};
use hyper::{HeaderMap, Method, Uri};
use quorate_evidence::Verb;
use serde_json::Value;

/// Every operator writes these all the time, and they change nothing about a store.
const CHATTER: [&str; 2] = ["events", "leases"];

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Target {
    pub namespace: String,
    pub resource: String,
    pub name: String,
    pub subresource: String,
    pub is_watch: bool,
    is_dry: bool,
}

impl Target {
    pub fn of(uri: &Uri) -> Option<Self> {
        let parts: Vec<&str> = uri.path().split('/').filter(|part| !part.is_empty()).collect();
        let (["api", _, rest @ ..] | ["apis", _, _, rest @ ..]) = &parts[..] else { return None };
        let (namespace, rest) = match rest {
            ["namespaces", namespace, rest @ ..] if !rest.is_empty() => (*namespace, rest),
            _ => ("", rest),
        };
        let [resource, name, subresource] = [0, 1, 2].map(|at| rest.get(at).map_or("", |it| it).to_owned());
        let values = |key: &'static str| {
            uri.query().into_iter().flat_map(|it| it.split('&')).filter_map(move |it| it.strip_prefix(key))
        };
        Some(Self {
            namespace: namespace.to_owned(),
            resource,
            name,
            subresource,
            is_watch: values("watch=").any(|it| it != "0" && !it.eq_ignore_ascii_case("false")),
            is_dry: values("dryRun=").next().is_some(),
        })
    }

    /// What the request does if it succeeds, unless that is no write. An update may turn out to create.
    pub fn verb(&self, method: &Method) -> Option<Verb> {
        match (method, self.subresource.as_str()) {
            _ if self.is_dry || CHATTER.contains(&self.resource.as_str()) => None,
            (&Method::POST, "") => Some(Verb::Create),
            (&Method::POST, "eviction") | (&Method::DELETE, "") => Some(Verb::Delete),
            (&Method::PUT | &Method::PATCH, part) if part != "proxy" => Some(Verb::Update),
            _ => None,
        }
    }
}

/// The namespace of the service account that a request's token names. The server checks whether it is true.
pub(super) fn account(headers: &HeaderMap) -> Option<String> {
    let claims = headers.get(AUTHORIZATION)?.to_str().ok()?.split('.').nth(1)?;
    let claims: Value = serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(claims).ok()?).ok()?;
    Some(claims["sub"].as_str()?.strip_prefix("system:serviceaccount:")?.split_once(':')?.0.to_owned())
}

/// Asks for an answer that the proxy can read. Kubernetes' clients decode whichever type they are given.
pub(super) fn ask_for_json(headers: &mut HeaderMap) {
    headers.remove(ACCEPT_ENCODING);
    let offered = headers.get(ACCEPT).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let json = offered.split(',').map(str::trim).filter(|it| it.starts_with("application/json"));
    if let Ok(accept) = Vec::from_iter(json.chain(["application/json"])).join(",").parse() {
        headers.insert(ACCEPT, accept);
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("POST", "/api/v1/namespaces/n/pods?fieldManager=x", "n pods  Some(Create)")]
    #[case("PATCH", "/apis/a.b/v1/namespaces/n/stores/s/status", "n stores s Some(Update)")]
    #[case("POST", "/api/v1/namespaces/n/pods/p/eviction", "n pods p Some(Delete)")]
    #[case("DELETE", "/api/v1/namespaces/n", " namespaces n Some(Delete)")]
    #[case("POST", "/api/v1/namespaces/n/pods/p/exec?command=ls", "n pods p None")]
    #[case("PUT", "/api/v1/namespaces/n/pods/p/proxy/x", "n pods p None")]
    #[case("PUT", "/api/v1/namespaces/n/pods/p?dryRun=All", "n pods p None")]
    #[case("POST", "/apis/events.k8s.io/v1/namespaces/n/events", "n events  None")]
    #[case("GET", "/api/v1/pods?watch=false", " pods  None")]
    fn only_what_stores_something_is_a_write(#[case] method: Method, #[case] uri: Uri, #[case] read: &str) {
        let it = Target::of(&uri).unwrap();
        assert_eq!(format!("{} {} {} {:?}", it.namespace, it.resource, it.name, it.verb(&method)), read);
        assert!(!it.is_watch);
    }

    #[rstest]
    fn each_client_spells_a_watch_in_its_own_way(#[values("true", "True", "1")] value: &str) {
        assert!(Target::of(&format!("/api/v1/pods?&a=b&watch={value}").parse().unwrap()).unwrap().is_watch);
    }

    #[test]
    fn a_client_that_wants_only_metadata_still_gets_that() {
        let metadata = ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
        let accept = format!("application/vnd.kubernetes.protobuf{metadata}, application/json{metadata}");
        let mut headers = HeaderMap::from_iter([(ACCEPT, accept.parse().unwrap())]);
        ask_for_json(&mut headers);
        assert_eq!(headers[ACCEPT], format!("application/json{metadata},application/json"));
    }
}
