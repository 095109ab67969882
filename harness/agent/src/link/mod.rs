//! Bad links, for kernels with or without netem: packets wait in a netfilter queue until a shaper lets them go.

mod probe;
mod shaper;

use std::io;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use self::probe::measure;
pub use self::shaper::shape;

/// Takes back the millisecond by which a node lets its programs oversleep. Only the main thread may call this.
fn wake_on_time() -> io::Result<()> {
    std::fs::write("/proc/self/timerslack_ns", "50000")
}

/// What a link does to its packets in each direction. Zero stands for nothing of the kind.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Impairment {
    /// How late a packet is on average.
    pub delay_ms: f64,
    /// By how much that varies either way, evenly.
    pub jitter_ms: f64,
    /// How many packets are lost.
    pub loss_percent: f64,
    /// How much it carries in a second.
    pub kbit: f64,
    /// For how long it is down, and then up.
    pub flap_ms: f64,
}

impl Impairment {
    /// The name, unit and value of each size.
    pub fn sizes(&self) -> [(&'static str, &'static str, f64); 5] {
        [
            ("delay", "ms", self.delay_ms),
            ("jitter", "ms", self.jitter_ms),
            ("loss", "%", self.loss_percent),
            ("bandwidth", "kbit/s", self.kbit),
            ("time between flaps", "ms", self.flap_ms),
        ]
    }

    /// The milliseconds that so many bytes take to pass.
    fn passing(&self, bytes: usize) -> f64 {
        if self.kbit > 0.0 { bytes as f64 * 8.0 / self.kbit } else { 0.0 }
    }
}

impl FromStr for Impairment {
    type Err = serde_json::Error;

    fn from_str(json: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(json)
    }
}
