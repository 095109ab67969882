//! Observers: tasks that write what they see to the record for as long as a run lasts.

mod audit;
mod controller;
mod disks;
mod exits;
mod logs;
mod members;
mod objects;
mod pulse;
mod service;
mod timers;
mod views;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures::FutureExt;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::audit::Audit;
pub use self::controller::watch_controller;
pub use self::disks::measure_disks;
pub use self::members::{Roster, Seat, heartbeat, pace, watch_members};
pub use self::objects::{watch_cluster, watch_resource};
pub use self::pulse::watch_pulse;
pub use self::service::watch_service;
pub use self::timers::watch_timers;
pub use self::views::{budget_view, node_view};
use crate::recorder::Recorder;

/// A group of background tasks that end together.
#[derive(Clone)]
pub struct Crew {
    pub recorder: Arc<Recorder>,
    tasks: TaskTracker,
    stop: CancellationToken,
}

impl Crew {
    pub fn new(recorder: Arc<Recorder>) -> Self {
        Self { recorder, tasks: TaskTracker::new(), stop: CancellationToken::new() }
    }

    /// Runs a task until it ends or the crew stops.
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
                recorder.trouble("a task of the harness panicked");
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
