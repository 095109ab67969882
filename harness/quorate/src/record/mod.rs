//! The one place through which everything that happens in a run passes: clock, record, state and progress.

mod files;
mod progress;
mod tasks;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use quorate_evidence::{Data, Ending, Event, Header, Nanos, Op, Operation, Stamped, Writer};
use quorate_judge::{QUICK_NS, State};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub use self::files::TextFile;
pub use self::progress::{Listener, Outlook, Progress};
pub use self::tasks::TaskGroup;
use crate::util::lock;
use crate::util::secrets::masked;

struct Inner {
    writer: Writer,
    state: State,
    tally: Tally,
    ended: bool,
}

/// What the operations so far come to.
#[derive(Clone, Default)]
pub struct Tally {
    /// How many writes have been acknowledged, in all and through the Service.
    pub acknowledged: u64,
    pub via_service: u64,
    /// The last error that an operation met.
    pub last_refusal: Option<String>,
    /// When the last operation ended that failed or may have been too slow.
    pub last_poor: Nanos,
    /// The revision of the last deletion that was acknowledged.
    pub last_deletion: Option<i64>,
}

pub struct Recorder {
    pub dir: PathBuf,
    name: String,
    zero: Instant,
    inner: Mutex<Inner>,
    changed: watch::Sender<()>,
    unwritable: CancellationToken,
    listener: Listener,
}

impl Recorder {
    pub fn create(dir: &Path, header: &Header, listener: Listener) -> io::Result<Self> {
        let (writer, state) = (Writer::create(dir, &masked(header.clone()))?, State::new(header.members));
        let inner = Mutex::new(Inner { writer, state, tally: Tally::default(), ended: false });
        Ok(Self {
            dir: dir.to_owned(),
            name: header.folder(),
            zero: Instant::now(),
            inner,
            changed: watch::Sender::new(()),
            unwritable: CancellationToken::new(),
            listener,
        })
    }

    pub fn now(&self) -> Nanos {
        self.zero.elapsed().as_nanos().try_into().unwrap_or(Nanos::MAX)
    }

    pub fn event(&self, event: Event) {
        self.append(|_| event);
    }

    pub fn stage(&self, text: impl Into<String>) {
        self.event(Event::Stage(text.into()));
    }

    pub fn harness_error(&self, harness_error: impl ToString) {
        self.event(Event::HarnessError(harness_error.to_string()));
    }

    /// Closes the record, and says why it is incomplete if a write to it failed.
    pub fn end(&self, how: Ending) -> Option<String> {
        self.append(|inner| Event::Ended { how, operations: inner.writer.operations() });
        let masked =
            files::mask_again(&self.dir).err().map(|error| format!("cannot mask its secrets: {error}"));
        lock(&self.inner).writer.failure().map(str::to_owned).or(masked)
    }

    /// Returns once a write to the record has failed. Nothing that happens afterwards can be judged.
    pub async fn unwritable(&self) {
        self.unwritable.cancelled().await;
    }

    /// The writer remembers a failure, and a record without its last line passes nothing.
    fn heed(&self, written: io::Result<()>) {
        if written.is_err() {
            self.unwritable.cancel();
        }
    }

    /// Opens a further file of the record, such as a log, to append to.
    pub fn text_file(&self, name: &str) -> io::Result<TextFile> {
        TextFile::open(&self.dir, name)
    }

    fn append(&self, event: impl FnOnce(&Inner) -> Event) {
        let mut inner = lock(&self.inner);
        if inner.ended {
            return;
        }
        // Stamped under the lock, so that lines are in time order.
        let stamped = Stamped { at_ns: self.now(), event: event(&inner) };
        // The state aims the faults, so it needs the real names.
        inner.state.apply(&stamped);
        let stamped = masked(stamped);
        self.heed(inner.writer.event(&stamped));
        inner.ended = matches!(stamped.event, Event::Ended { .. });
        drop(inner);
        self.changed.send_replace(());
        (self.listener)(Progress::Event(&self.name, &stamped));
    }

    pub fn operation(&self, operation: Operation) {
        let mut operation = masked(operation);
        let mut inner = lock(&self.inner);
        if inner.ended {
            return;
        }
        self.heed(inner.writer.operation(&operation));
        let tally = &mut inner.tally;
        tally.acknowledged += u64::from(operation.is_acknowledged_write());
        tally.via_service += u64::from(operation.is_acknowledged_write() && operation.via_service);
        tally.last_deletion =
            operation.revision.filter(|_| operation.op == Op::Delete).or(tally.last_deletion);
        let is_poor = operation.error.is_some() || operation.end_ns - operation.start_ns > QUICK_NS;
        if is_poor && operation.purpose.is_paced() {
            tally.last_poor = operation.end_ns;
        }
        tally.last_refusal = operation.error.take().or(tally.last_refusal.take());
        drop(inner);
        if operation.is_acknowledged_write() {
            (self.listener)(Progress::Acknowledged(&self.name));
        }
    }

    pub fn copy(&self, uid: &str, data: &Data) {
        self.heed(lock(&self.inner).writer.copy(uid, &masked(data.clone())));
    }

    pub fn tally(&self) -> Tally {
        lock(&self.inner).tally.clone()
    }

    pub fn state<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        read(&lock(&self.inner).state)
    }

    /// Calls `probe` after each event until it gives a value, or `within` has passed.
    pub async fn until<T>(&self, within: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
        let mut changed = self.changed.subscribe();
        let wait = async {
            loop {
                if let Some(value) = probe() {
                    return Some(value);
                }
                changed.changed().await.ok()?;
            }
        };
        tokio::time::timeout(within, wait).await.ok().flatten()
    }

    /// Waits until something holds of the state, and says whether it did in time.
    pub async fn wait_until(&self, within: Duration, holds: impl Fn(&State) -> bool) -> bool {
        self.wait_for(within, |state| holds(state).then_some(())).await.is_some()
    }

    /// Waits until the state gives a value.
    pub async fn wait_for<T>(
        &self,
        within: Duration,
        mut probe: impl FnMut(&State) -> Option<T>,
    ) -> Option<T> {
        self.until(within, || self.state(&mut probe)).await
    }
}
