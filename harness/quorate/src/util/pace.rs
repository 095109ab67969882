//! A clock for what is done again and again.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// All clocks tick on this beat. Waking the relay and the members costs more than a request does, so the clients and
/// observers that are due at about the same time wake them together.
const BEAT: Duration = Duration::from_millis(25);
static FIRST_BEAT: LazyLock<Instant> = LazyLock::new(Instant::now);

/// It ticks at once, and does not rush to make up for ticks that it missed.
pub struct Pace {
    period: Duration,
    next: Instant,
}

pub fn pace(period: Duration) -> Pace {
    Pace { period, next: *FIRST_BEAT }
}

impl Pace {
    pub async fn tick(&mut self) {
        sleep_until(self.next).await;
        self.next = *FIRST_BEAT + next_tick(FIRST_BEAT.elapsed(), self.period);
    }
}

/// The last beat within a period from now, so that nothing is done less often than asked.
fn next_tick(now: Duration, period: Duration) -> Duration {
    let due = now + period.max(BEAT);
    due - Duration::from_nanos((due.as_nanos() % BEAT.as_nanos()) as u64)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::on_time(101, 200, 300)]
    #[case::a_little_late_loses_no_tick(124, 25, 125)]
    #[case::missed_ticks_are_not_made_up_for(1_310, 200, 1_500)]
    #[case::an_odd_period_is_not_exceeded(100, 70, 150)]
    #[case::a_short_period_does_not_spin(100, 1, 125)]
    fn ticks_fall_on_the_beat(#[case] now: u64, #[case] period: u64, #[case] next: u64) {
        let ms = Duration::from_millis;
        assert_eq!(next_tick(ms(now), ms(period)), ms(next));
    }
}
