//! What every layer uses: processes, secrets, owned resources, and small helpers.

pub mod engine;
pub mod owned;
mod pace;
pub mod secrets;
pub mod tool;

use std::time::Duration;

use backon::ConstantBuilder;

pub use self::pace::pace;

/// Locks a mutex, poisoned or not. A task's panic is reported as an error of the harness, and the record must still be closed.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// The SHA-256 of `bytes` in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    hex(&sha2::Sha256::digest(bytes))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// 128 unpredictable bits in hexadecimal.
pub fn random_token() -> String {
    hex(&rand::random::<[u8; 16]>())
}

/// A duration as scenarios write it.
pub fn span(duration: Duration) -> humantime::FormattedDuration {
    humantime::format_duration(duration)
}

/// An error with each cause that its text does not already hold.
pub fn chain(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source()).map(ToString::to_string);
    causes.fold(
        error.to_string(),
        |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") },
    )
}

/// For asking again and again about something that has no event. Never use it on a write to the store.
pub fn polling(every_ms: u64, times: usize) -> ConstantBuilder {
    ConstantBuilder::new().with_delay(Duration::from_millis(every_ms)).with_max_times(times)
}
