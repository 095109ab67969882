//! Background tasks that write to a record.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::Recorder;

/// A group of background tasks that end together.
#[derive(Clone)]
pub struct TaskGroup {
    pub recorder: Arc<Recorder>,
    tasks: TaskTracker,
    stop: CancellationToken,
}

impl TaskGroup {
    pub fn new(recorder: Arc<Recorder>) -> Self {
        Self { recorder, tasks: TaskTracker::new(), stop: CancellationToken::new() }
    }

    /// Runs a task until it ends or the group stops.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let stop = self.stop.clone();
        self.spawn_to_end(async move { stop.run_until_cancelled(task).await.unwrap_or_default() });
    }

    /// Runs a task that has a deadline of its own, and must not be cut short.
    pub fn spawn_to_end(&self, task: impl Future<Output = ()> + Send + 'static) {
        let recorder = Arc::clone(&self.recorder);
        self.tasks.spawn(async move {
            // A dead observer would otherwise look like a quiet cluster.
            if AssertUnwindSafe(task).catch_unwind().await.is_err() {
                recorder.harness_error("a task of the harness panicked");
            }
        });
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// Tells the tasks to stop, and waits until they have.
    pub async fn stop(&self) {
        self.stop.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}
