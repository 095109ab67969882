//! Deciding the fate of each packet.

use std::collections::BTreeMap;
use std::io;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Impairment;

/// A link with more than this waiting drops what comes, as a router does.
const LONGEST_QUEUE_MS: f64 = 1000.0;

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(super) struct Shaper {
    impairment: Impairment,
    random: Xoshiro256PlusPlus,
    /// By source and destination, until when the link is busy.
    busy: BTreeMap<Vec<u8>, f64>,
}

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
impl Shaper {
    pub fn new(impairment: Impairment, seed: u64) -> Self {
        Self { impairment, random: Xoshiro256PlusPlus::seed_from_u64(seed), busy: BTreeMap::new() }
    }

    /// When a packet that is sent `now` arrives, in milliseconds, if it does.
    pub fn arrival(&mut self, now: f64, link: &[u8], bytes: usize) -> Option<f64> {
        let it @ Impairment { delay_ms, jitter_ms, loss_percent, flap_ms, .. } = self.impairment;
        let busy = self.busy.entry(link.to_vec()).or_default();
        if (flap_ms > 0.0 && now % (2.0 * flap_ms) < flap_ms) || *busy > now + LONGEST_QUEUE_MS {
            return None;
        }
        *busy = busy.max(now) + it.passing(bytes);
        let arrival = *busy + delay_ms + jitter_ms * self.random.random_range(-1.0..=1.0);
        (self.random.random_range(0.0..100.0) >= loss_percent).then_some(arrival)
    }
}

/// Shapes the packets of a netfilter queue, until the process is stopped.
#[cfg(target_os = "linux")]
pub fn shape(number: u16, impairment: Impairment, seed: u64) -> io::Result<()> {
    use std::time::{Duration, Instant, UNIX_EPOCH};

    use rustix::net::sockopt::{set_socket_recv_buffer_size, set_socket_recv_buffer_size_force};

    /// Where an IPv4 header has its source and destination.
    const ADDRESSES: std::ops::Range<usize> = 12..20;
    const PACKETS: u32 = 1 << 16;
    /// The kernel counts about 1 KiB for each packet that has not been read.
    const BYTES: usize = PACKETS as usize * 1024;

    super::wake_on_time()?;
    let mut queue = nfq::Queue::open()?;
    // By default the socket takes some 250 packets, and the kernel silently drops the rest of a burst.
    // Only the host's root may pass the host's limit.
    set_socket_recv_buffer_size_force(&queue, BYTES)
        .or_else(|_| set_socket_recv_buffer_size(&queue, BYTES))?;
    queue.bind(number)?;
    queue.set_copy_range(number, ADDRESSES.end as u16)?;
    queue.set_queue_max_len(number, PACKETS)?;
    queue.set_nonblocking(true);

    // From the epoch, so that the shapers of all nodes flap in step.
    let (epoch, began) = (UNIX_EPOCH.elapsed().unwrap_or_default(), Instant::now());
    let (mut shaper, mut waiting) = (Shaper::new(impairment, seed), BTreeMap::new());
    loop {
        let now = (epoch + began.elapsed()).as_secs_f64() * 1e3;
        while let Some(due) = waiting.first_entry().filter(|it| *it.key() <= ((now * 1e3) as u64, u32::MAX)) {
            queue.verdict(due.remove())?;
        }
        match queue.recv() {
            Ok(mut packet) => {
                let link = packet.get_payload().get(ADDRESSES).unwrap_or_default();
                let arrival = shaper.arrival(now, link, packet.get_original_len());
                packet.set_verdict(if arrival.is_some() { nfq::Verdict::Accept } else { nfq::Verdict::Drop });
                waiting.insert(((arrival.unwrap_or(now) * 1e3) as u64, packet.get_packet_id()), packet);
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                std::thread::sleep(Duration::from_micros(500));
            }
            // The kernel has dropped a waiting packet with its pod's interface, and so refuses the verdict on it.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
    }
}

/// Only Linux has netfilter.
#[cfg(not(target_os = "linux"))]
pub fn shape(_: u16, _: Impairment, _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_link_has_a_bandwidth_and_a_bounded_queue_of_its_own() {
        let mut shaper = Shaper::new(Impairment { kbit: 800.0, ..Impairment::default() }, 1);
        let burst: Vec<f64> = (0..500).filter_map(|_| shaper.arrival(0.0, b"ab", 1000)).collect();
        assert_eq!((burst[0], burst[1], burst.len()), (10.0, 20.0, 101));
        assert_eq!(shaper.arrival(0.0, b"ba", 1000), Some(10.0));
    }
}
