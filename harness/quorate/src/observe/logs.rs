//! The logs of pods, streamed while they exist.

use std::collections::BTreeSet;
use std::io;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::AsyncBufReadExt;
use futures::io::AsyncReadExt;
use k8s_openapi::api::core::v1::Pod;
use kube::api::LogParams;
use kube::{Api, Client, ResourceExt};

use crate::k8s;
use crate::record::{Recorder, TaskGroup};
use crate::util::lock;

const FOLDER: &str = "logs";
const MAX_LOG: u64 = 256 << 20;

#[derive(Clone)]
pub(super) struct Logs {
    tasks: TaskGroup,
    client: Client,
    /// The containers being followed, by ID.
    followed: Arc<Mutex<BTreeSet<String>>>,
}

/// One life of one container.
struct Life {
    pods: Api<Pod>,
    pod: String,
    container: String,
    id: String,
    /// It had been replaced already when it was first seen.
    previous: bool,
    /// Within the record.
    file: String,
}

impl Logs {
    pub fn new(tasks: &TaskGroup, client: Client) -> Self {
        Self { tasks: tasks.clone(), client, followed: Arc::default() }
    }

    /// Starts to stream each container of `pod` that has run and is not streamed yet.
    pub fn follow(&self, pod: &Pod) {
        let (namespace, uid) = (pod.namespace().unwrap_or_default(), pod.uid().unwrap_or_default());
        let folder = format!("{FOLDER}/{}-{uid:.8}", pod.name_any());
        for status in pod.status.iter().flat_map(k8s::containers) {
            let started = status.state.as_ref().is_some_and(|state| state.waiting.is_none());
            let before =
                status.last_state.as_ref().and_then(|last| last.terminated.as_ref()?.container_id.as_ref());
            for (id, previous) in [(status.container_id.as_ref().filter(|_| started), false), (before, true)]
            {
                let Some(id) = id.filter(|id| lock(&self.followed).insert((*id).clone())) else { continue };
                let number = status.restart_count - i32::from(previous && started);
                let life = Life {
                    pods: Api::namespaced(self.client.clone(), &namespace),
                    pod: pod.name_any(),
                    container: status.name.clone(),
                    id: id.clone(),
                    previous,
                    file: format!("{folder}/{}-{number}.log", status.name),
                };
                self.tasks.spawn(life.stream(Arc::clone(&self.tasks.recorder)));
            }
        }
    }
}

impl Life {
    /// A stream breaks with its node's kubelet, so it is taken up again for as long as the container runs.
    async fn stream(self, recorder: Arc<Recorder>) {
        let mut last = String::new();
        loop {
            let size = self.copy(&recorder, &mut last).await;
            let size =
                size.inspect_err(|error| tracing::debug!(pod = self.pod, %error, "a log stream broke"));
            tokio::time::sleep(Duration::from_secs(1)).await;
            if self.has_ended().await || size.is_ok_and(|size| size >= MAX_LOG) {
                return;
            }
        }
    }

    async fn has_ended(&self) -> bool {
        let Ok(pod) = self.pods.get_opt(&self.pod).await else { return false };
        let status = pod.and_then(|pod| pod.status).unwrap_or_default();
        !k8s::containers(&status).any(|it| {
            it.container_id.as_ref() == Some(&self.id)
                && it.state.as_ref().is_some_and(|state| state.running.is_some())
        })
    }

    /// Appends the lines after the timestamp `last`, and moves that on. The kubelet's timestamps sort as text.
    /// Gives the file's size.
    async fn copy(&self, recorder: &Recorder, last: &mut String) -> io::Result<u64> {
        let params = LogParams {
            container: Some(self.container.clone()),
            follow: !self.previous,
            previous: self.previous,
            timestamps: true,
            // Nothing from before this run, which a reused cluster's operator has plenty of.
            since_seconds: (recorder.now() / 1_000_000_000 + 1).try_into().ok(),
            ..LogParams::default()
        };
        let mut stream =
            pin!(self.pods.log_stream(&self.pod, &params).await.map_err(io::Error::other)?.take(MAX_LOG));
        let mut file = recorder.text_file(&self.file)?;
        let (resumed_after, mut line) = (last.clone(), Vec::new());
        while stream.read_until(b'\n', &mut line).await? > 0 {
            let text = String::from_utf8_lossy(&line);
            let stamp = text.split(' ').next().unwrap_or_default();
            if stamp > resumed_after.as_str() {
                file.append(&text)?;
                stamp.clone_into(last);
            }
            line.clear();
        }
        file.size()
    }
}
