//! The Typesense client. A key is a document of one collection. Reads come from the member's own copy.

use std::time::Duration;

use async_trait::async_trait;
use hyper::body::Bytes;
use hyper::{Method, Request};
use quorate_evidence::{Data, MemberView, Outcome};
use quorate_plan::Reads;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep};

use super::http::Http;
use super::{Extras, Failure, Reply, Route, SENTINEL, Search, StoreClient, fingerprint};

const OPERATION_TIMEOUT: Duration = Duration::from_secs(5);
const VIEW_TIMEOUT: Duration = Duration::from_secs(1);
const CATCH_UP: Duration = Duration::from_secs(30);
const EXPORT_TIMEOUT: Duration = Duration::from_secs(120);
const COLLECTION: &str = "/collections/quorate";
/// The most hits that a page of a search may have. So many pages hold more than a day's updates.
const PAGE: usize = 250;
const MOST_PAGES: usize = 1000;

const LAGGING: &str = "Not Ready or Lagging";

/// The answers that come before Raft. A 422 for a full disk is not one: it can follow the commit.
const NOT_PROPOSED: [(u16, &str); 3] = [(503, LAGGING), (500, "Could not find a leader."), (401, "")];

pub struct Typesense {
    http: Http,
    key: String,
    version: OnceCell<String>,
}

impl Typesense {
    pub fn new(route: Route, login: Option<(String, String)>) -> Self {
        Self { http: Http::new(route), key: login.unwrap_or_default().1, version: OnceCell::new() }
    }

    /// An answer whose status is not `accepted` is a failure.
    async fn call(
        &self,
        path: &str,
        body: Option<Value>,
        accepted: &[u16],
        within: Duration,
    ) -> Result<(u16, Bytes), Failure> {
        self.send(if body.is_some() { Method::POST } else { Method::GET }, path, body, accepted, within).await
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<Value>,
        accepted: &[u16],
        within: Duration,
    ) -> Result<(u16, Bytes), Failure> {
        let request = Request::builder()
            .method(method)
            .uri(path)
            .header("host", self.http.route.address.to_string())
            .header("x-typesense-api-key", &self.key)
            .body(body.map(|body| body.to_string()).unwrap_or_default().into());
        let request =
            request.map_err(|error| Failure { outcome: Outcome::Refused, cause: error.to_string() })?;
        let (status, body) = self.http.send(request, within).await?;
        if accepted.contains(&status) { Ok((status, body)) } else { Err(classify(status, &body)) }
    }

    async fn ask(&self, path: &str, accepted: &[u16]) -> Result<(u16, Value), String> {
        let (status, body) =
            self.call(path, None, accepted, VIEW_TIMEOUT).await.map_err(|failure| failure.cause)?;
        Ok((status, parse(&body)))
    }

    async fn create_collection(&self) -> Result<(), Failure> {
        // The other fields are stored, and not indexed.
        let schema =
            json!({"name": "quorate", "fields": [{"name": "word", "type": "string", "optional": true}]});
        self.call("/collections", Some(schema), &[201, 409], OPERATION_TIMEOUT).await.map(drop)
    }

    async fn write(&self, key: &str, value: &[u8]) -> Result<Reply, Failure> {
        // Only ever with the first write: on a store that has lost it, writes must fail.
        if key == SENTINEL {
            self.create_collection().await?;
        }
        let mut document = json!({"id": id(key), "key": key, "value": String::from_utf8_lossy(value)});
        if value.iter().all(u8::is_ascii_alphabetic) {
            document["word"] = document["value"].clone();
        }
        let path = format!("{COLLECTION}/documents?action=upsert");
        self.call(&path, Some(document), &[200, 201], OPERATION_TIMEOUT).await?;
        Ok(Reply { value: None, revision: None, swapped: None })
    }

    async fn read(&self, key: &str, within: Duration) -> Result<Reply, Failure> {
        let (_, body) =
            self.call(&format!("{COLLECTION}/documents/{}", id(key)), None, &[200, 404], within).await?;
        Ok(Reply { value: parse(&body)["value"].as_str().map(Vec::from), revision: None, swapped: None })
    }

    /// Writes a mark through Raft, and waits until it shows here. A collection's writes are applied in order.
    async fn await_mark(&self) -> Result<i64, Failure> {
        let (key, mark) =
            (format!("quorate/mark/{}", self.http.route.pod), crate::util::random_token().into_bytes());
        // A store that has lost everything can still be shown to have.
        if self.call(COLLECTION, None, &[200, 404], OPERATION_TIMEOUT).await?.0 == 404 {
            self.create_collection().await?;
        }
        let deadline = Instant::now() + CATCH_UP;
        // A member calls itself healthy well before its backlog is short enough for it to take a write.
        while let Err(failure) = self.write(&key, &mark).await {
            if !failure.cause.contains(LAGGING) || Instant::now() > deadline {
                return Err(failure);
            }
            sleep(Duration::from_millis(250)).await;
        }
        while self.read(&key, OPERATION_TIMEOUT).await?.value.as_ref() != Some(&mark) {
            if Instant::now() > deadline {
                let cause = "its own write never reached it".to_owned();
                return Err(Failure { outcome: Outcome::Unknown, cause });
            }
            sleep(Duration::from_millis(50)).await;
        }
        let (_, collection) = self.call(COLLECTION, None, &[200], OPERATION_TIMEOUT).await?;
        Ok(parse(&collection)["num_documents"].as_i64().unwrap_or(0))
    }
}

#[async_trait]
impl StoreClient for Typesense {
    async fn connect(&self) -> Result<(), String> {
        Ok(())
    }

    async fn put(&self, key: String, value: Vec<u8>) -> Result<Reply, Failure> {
        self.write(&key, &value).await
    }

    async fn get(&self, key: String, _: Reads) -> Result<Reply, Failure> {
        self.read(&key, OPERATION_TIMEOUT).await
    }

    async fn delete(&self, key: String) -> Result<Reply, Failure> {
        let path = format!("{COLLECTION}/documents/{}", id(&key));
        self.send(Method::DELETE, &path, None, &[200], OPERATION_TIMEOUT).await?;
        Ok(Reply { value: None, revision: None, swapped: None })
    }

    async fn view(&self) -> Result<MemberView, String> {
        let version = self.version.get_or_try_init(async || {
            let (_, debug) = self.ask("/debug", &[200]).await?;
            let version = debug["version"].as_str().unwrap_or("of unknown version");
            Ok::<String, String>(format!("Typesense {version}"))
        });
        let mut view = MemberView::default();
        view.version.clone_from(version.await?);
        let (_, status) = self.ask("/status", &[200]).await?;
        let (_, health) = self.ask("/health", &[200, 503]).await?;
        let sentinel = self.read(SENTINEL, VIEW_TIMEOUT).await;

        // It tells neither its identity, its term, its peers nor who leads.
        (view.cluster, view.id) = ("typesense".to_owned(), self.http.route.pod.clone());
        view.leader = match status["state"].as_str() {
            Some("LEADER") => Some(view.id.clone()),
            Some("FOLLOWER") if health["ok"] == true => Some("another".to_owned()),
            _ => None,
        };
        view.committed = status["committed_index"].as_u64().unwrap_or(0);
        let queued = status["queued_writes"].as_u64().unwrap_or(0);
        view.applied = view.committed.saturating_sub(queued);
        view.alarms.extend(health["resource_error"].as_str().map(str::to_owned));
        // Raft stops for good when it cannot write its log, as on a full disk, and 0.24 tells no resource error.
        view.alarms.extend((status["state"] == "ERROR").then(|| "RAFT_ERROR".to_owned()));
        view.sentinel = sentinel.as_ref().is_ok_and(|reply| reply.value.is_some());
        view.serving = view.leader.is_some() && health["ok"] == true && sentinel.is_ok();
        // A member that replays its log answers already. Only a leader with nothing queued lacks the key for good.
        view.may_lag = !view.claims_lead() || queued > 0;
        Ok(view)
    }

    async fn catch_up(&self) -> Result<i64, String> {
        self.await_mark().await.map_err(|failure| failure.cause)
    }

    async fn export(&self, prefix: &str) -> Result<Data, String> {
        let export = self.call(&format!("{COLLECTION}/documents/export"), None, &[200], EXPORT_TIMEOUT).await;
        let (mut data, (_, body)) = (Data::new(), export.map_err(|failure| failure.cause)?);
        for document in serde_json::Deserializer::from_slice(&body).into_iter::<Value>() {
            let document =
                document.map_err(|error| format!("its export is cut short or damaged: {error}"))?;
            if let (Some(key), Some(value)) = (document["key"].as_str(), document["value"].as_str())
                && key.starts_with(prefix)
            {
                data.insert(key.to_owned(), fingerprint(value.as_bytes()));
            }
        }
        Ok(data)
    }

    fn route(&self) -> &Route {
        &self.http.route
    }

    fn extras(&self) -> Extras<'_> {
        Extras { search: Some(self), ..Extras::default() }
    }
}

#[async_trait]
impl Search for Typesense {
    async fn search(&self, words: &[&str]) -> Result<Data, String> {
        let mut found = Data::new();
        for word in words {
            for page in 1..=MOST_PAGES {
                let exactly = "query_by=word&num_typos=0&prefix=false&exhaustive_search=true";
                let path =
                    format!("{COLLECTION}/documents/search?q={word}&{exactly}&per_page={PAGE}&page={page}");
                // It answers 404 if it has lost the field from its index, and so finds nothing.
                let answer = self.call(&path, None, &[200, 404], OPERATION_TIMEOUT).await;
                let answer = parse(&answer.map_err(|failure| failure.cause)?.1);
                let hits = answer["hits"].as_array().map_or(&[][..], Vec::as_slice);
                for key in hits.iter().filter_map(|hit| hit["document"]["key"].as_str()) {
                    let words = found.entry(key.to_owned()).or_default();
                    *words = format!("{words} {word}").trim().to_owned();
                }
                if hits.len() < PAGE {
                    break;
                }
            }
        }
        Ok(found)
    }
}

/// An ID must stand in a path as it is.
fn id(key: &str) -> String {
    key.replace('/', "_")
}

fn parse(body: &[u8]) -> Value {
    serde_json::from_slice(body).unwrap_or_default()
}

fn classify(status: u16, body: &[u8]) -> Failure {
    let message = parse(body)["message"].as_str().unwrap_or_default().to_owned();
    let refused = NOT_PROPOSED.iter().any(|(code, words)| *code == status && message.starts_with(words));
    let outcome = if refused { Outcome::Refused } else { Outcome::Unknown };
    Failure { outcome, cause: format!("{status} {message:.200}") }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(503, "Not Ready or Lagging", Outcome::Refused)]
    #[case(500, "Could not find a leader.", Outcome::Refused)]
    #[case(500, "", Outcome::Unknown)]
    #[case(503, "Shutting down.", Outcome::Unknown)]
    #[case(422, "Rejecting write: running out of resource type: OUT_OF_DISK", Outcome::Unknown)]
    fn only_answers_from_before_raft_are_refusals(
        #[case] status: u16,
        #[case] message: &str,
        #[case] outcome: Outcome,
    ) {
        assert_eq!(classify(status, json!({"message": message}).to_string().as_bytes()).outcome, outcome);
    }
}
