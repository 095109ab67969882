//! Measuring a link with pings, each of which crosses it twice.

use std::io;
use std::net::{Ipv4Addr, UdpSocket};
use std::time::{Duration, Instant};

use socket2::{Domain, Protocol, Socket, Type};

use super::Impairment;

const IP_HEADER: usize = 20;
/// The sizes of a ping with its headers: the least that holds its number, and nearly the most that any link takes.
const SMALL: usize = 32;
const LARGE: usize = 1200;
/// The least time over which a delay is measured. A denser train would itself load the machine.
const SPREAD_MS: f64 = 3000.0;

/// Pings at an even pace.
#[derive(Debug, Clone, Copy)]
struct Train {
    count: usize,
    every_ms: f64,
    bytes: usize,
}

/// When a ping was sent and when it was answered, in milliseconds.
type Echo = (f64, Option<f64>);

/// Finds each size that was `asked` for on the way to this address.
pub fn measure(to: Ipv4Addr, asked: Impairment) -> io::Result<Impairment> {
    super::wake_on_time()?;
    let socket = Socket::new(Domain::IPV4, Type::RAW, Some(Protocol::ICMPV4))?;
    socket.set_recv_buffer_size(1 << 20)?;
    let (socket, mut sent) = (UdpSocket::from(socket), 0);
    socket.connect((to, 0))?;
    let patience = Duration::from_secs_f64((asked.delay_ms + asked.jitter_ms) * 2e-3 + 0.2);
    estimate(asked, |train| {
        sent += train.count;
        // A train that is faster than the link is answered for half as long again.
        let queued = (asked.passing(train.bytes) - train.every_ms).max(0.0) * train.count as f64;
        ping(&socket, sent - train.count, train, patience + Duration::from_secs_f64(queued / 1e3))
    })
}

fn estimate(
    asked: Impairment,
    mut send: impl FnMut(Train) -> io::Result<Vec<Echo>>,
) -> io::Result<Impairment> {
    let mut found = Impairment::default();
    if asked.flap_ms > 0.0 {
        let echoes = send(Train { count: 110, every_ms: asked.flap_ms / 50.0, bytes: SMALL })?;
        let mut flaps =
            echoes.windows(2).filter(|it| it[0].1.is_some() != it[1].1.is_some()).map(|it| it[1].0);
        found.flap_ms = flaps.next().zip(flaps.next()).map_or(0.0, |(one, next)| next - one);
        return Ok(found);
    }
    // Until conntrack has seen one packet through, it drops the others of the same flow.
    send(Train { count: 10, every_ms: 1.0, bytes: SMALL })?;

    let mut trips_of = |count: f64| -> io::Result<Vec<f64>> {
        let every_ms = (asked.passing(SMALL) * 2.0).max(SPREAD_MS / count).max(0.5);
        let echoes = send(Train { count: count as usize, every_ms, bytes: SMALL })?;
        Ok(echoes.iter().filter_map(|(sent, back)| Some((*back)? - sent)).collect())
    };
    let lost = 1.0 - (1.0 - asked.loss_percent / 100.0).powi(2);
    if lost > 0.0 {
        // Enough that chance moves the share of lost ones by at most 5% of itself.
        let count = (400.0 / lost).max(1500.0).ceil();
        found.loss_percent = 100.0 * (1.0 - (trips_of(count)?.len() as f64 / count).sqrt());
    }
    // By a train of its own, since on a busy machine the one that counts a small loss is dense enough to queue.
    let trips = if asked.delay_ms > 0.0 { trips_of(1500.0 / (1.0 - lost))? } else { Vec::new() };
    found.delay_ms = quartile(&trips, 2) / 2.0 - asked.passing(SMALL);
    // The sum of two even spreads is a triangle, whose quartiles lie this far apart.
    let jitter = |part: &[f64]| (quartile(part, 3) - quartile(part, 1)) / (4.0 - 8.0_f64.sqrt());
    // By parts, or one busy second of the machine would pass for the link's jitter.
    found.jitter_ms = quartile(&Vec::from_iter(trips.chunks(trips.len().div_ceil(7).max(1)).map(jitter)), 2);

    if asked.kbit > 0.0 {
        // Half as fast again as the link, for a second, so that the answers come at the link's own pace.
        let bytes = (asked.kbit as usize / 2).clamp(SMALL, LARGE);
        let every_ms = asked.passing(bytes) / 1.5;
        let echoes = send(Train { count: (1000.0 / every_ms) as usize, every_ms, bytes })?;
        found.kbit = bytes as f64 * 8.0 / pace(&echoes);
    }
    Ok(found)
}

fn quartile(values: &[f64], number: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get(values.len() * number / 4).copied().unwrap_or_default()
}

/// The milliseconds from one answer to the next, by least squares, which evens out the jitter.
fn pace(echoes: &[Echo]) -> f64 {
    let points =
        || (0_u32..).zip(echoes).filter_map(|(number, (_, back))| Some((f64::from(number), (*back)?)));
    let mean = points().map(|(number, _)| number).sum::<f64>() / points().count() as f64;
    points().map(|(number, time)| (number - mean) * time).sum::<f64>()
        / points().map(|(number, _)| (number - mean).powi(2)).sum::<f64>()
}

/// Sends a train whose numbers begin with `first`, and waits until no ping has gone or come for `patience`.
/// A fixed end would count as lost whatever a busy machine still had on its way.
fn ping(socket: &UdpSocket, first: usize, train: Train, patience: Duration) -> io::Result<Vec<Echo>> {
    let (began, mut echoes, mut reply) = (Instant::now(), Vec::<Echo>::new(), [0; IP_HEADER + 12]);
    let now = || began.elapsed().as_secs_f64() * 1e3;
    let mut last = began;
    socket.set_nonblocking(true)?;
    loop {
        match socket.recv(&mut reply) {
            Ok(_) => {
                let [.., kind, _, _, _, _, _, _, _, a, b, c, d] = reply;
                let index = (u32::from_be_bytes([a, b, c, d]) as usize).wrapping_sub(first);
                if let Some((_, back @ None)) = echoes.get_mut(index).filter(|_| kind == 0) {
                    (*back, last) = (Some(now()), Instant::now());
                }
            }
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
            Err(_) if echoes.len() < train.count && now() >= echoes.len() as f64 * train.every_ms => {
                let request = request((first + echoes.len()) as u32, train.bytes - IP_HEADER);
                echoes.push((now(), None));
                socket.send(&request)?;
                last = Instant::now();
            }
            Err(_) if echoes.len() == train.count && last.elapsed() >= patience => return Ok(echoes),
            Err(_) => std::thread::sleep(Duration::from_micros(500)),
        }
    }
}

/// An ICMP echo request of this length, which carries a number.
fn request(number: u32, length: usize) -> Vec<u8> {
    let sum = 0x0800 + (number >> 16) + (number & 0xffff);
    let checksum = !(((sum & 0xffff) + (sum >> 16)) as u16);
    let mut packet = [&[8, 0][..], &checksum.to_be_bytes(), &[0; 4], &number.to_be_bytes()].concat();
    packet.resize(length, 0);
    packet
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::link::shaper::Shaper;

    fn of([delay_ms, jitter_ms, loss_percent, kbit, flap_ms]: [u32; 5]) -> Impairment {
        let [delay_ms, jitter_ms, loss_percent, kbit, flap_ms] =
            [delay_ms, jitter_ms, loss_percent, kbit, flap_ms].map(f64::from);
        Impairment { delay_ms, jitter_ms, loss_percent, kbit, flap_ms }
    }

    /// What the probe makes of a link that has `real`, as a share of each size that was `asked` for.
    fn shares(asked: Impairment, real: Impairment, seed: u64) -> Vec<f64> {
        let (mut shaper, mut clock) = (Shaper::new(real, seed), seed as f64 * 777.0);
        let send = |train: Train| {
            clock += 1e6;
            let sent = (0..train.count).map(|number| clock + number as f64 * train.every_ms);
            let mut echoes: Vec<Echo> = sent.map(|at| (at, shaper.arrival(at, b"ab", train.bytes))).collect();
            let mut returning: Vec<&mut Echo> = echoes.iter_mut().collect();
            returning.sort_by(|a, b| a.1.partial_cmp(&b.1).unwrap());
            for (_, at) in returning {
                *at = at.and_then(|at| shaper.arrival(at, b"ba", train.bytes));
            }
            Ok(echoes)
        };
        let sizes = estimate(asked, send).unwrap().sizes().into_iter().zip(asked.sizes());
        sizes.filter(|(_, asked)| asked.2 > 0.0).map(|(found, asked)| found.2 / asked.2).collect()
    }

    #[rstest]
    #[case([10, 5, 0, 0, 0])]
    #[case([0, 0, 1, 0, 0])]
    #[case([100, 100, 50, 0, 0])]
    #[case([0, 0, 0, 50_000, 0])]
    #[case([80, 20, 5, 256, 0])]
    #[case([0, 0, 0, 0, 200])]
    fn the_probe_finds_what_the_shaper_does_and_notices_when_it_does_nothing(#[case] sizes: [u32; 5]) {
        let is_close = |share: &f64| (0.8..=1.2).contains(share);
        for seed in 0..10 {
            let found = shares(of(sizes), of(sizes), seed);
            assert!(found.iter().all(is_close), "{found:?}");
        }
        let found = shares(of(sizes), Impairment::default(), 0);
        assert!(!found.iter().any(is_close), "{found:?}");
    }

    #[test]
    fn a_machine_that_is_too_slow_for_a_dense_train_adds_no_delay() {
        let asked = of([20, 0, 2, 0, 0]);
        let send = |train: Train| {
            let lag = (1.0 - train.every_ms).max(0.0);
            let numbers = (0..train.count).map(|number| number as f64);
            Ok(numbers.map(|it| (it * train.every_ms, Some(it * (train.every_ms + lag) + 40.0))).collect())
        };
        assert_eq!(estimate(asked, send).unwrap().delay_ms.round(), 20.0);
    }

    #[test]
    fn answers_that_come_from_a_long_backlog_are_not_lost() {
        let [ours, theirs] = [(); 2].map(|()| UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap());
        ours.connect(theirs.local_addr().unwrap()).unwrap();
        let train = Train { count: 30, every_ms: 0.0, bytes: SMALL };
        std::thread::spawn(move || {
            for _ in 0..train.count {
                let mut reply = [0; SMALL];
                let (_, from) = theirs.recv_from(&mut reply[IP_HEADER..]).unwrap();
                reply[IP_HEADER] = 0;
                std::thread::sleep(Duration::from_millis(100));
                theirs.send_to(&reply, from).unwrap();
            }
        });
        let echoes = ping(&ours, 7, train, Duration::from_secs(2)).unwrap();
        assert_eq!(echoes.iter().filter(|(_, back)| back.is_some()).count(), train.count);
    }

    #[test]
    fn a_request_sums_to_all_ones() {
        let words = |number| {
            request(number, 13)
                .chunks(2)
                .map(|it| u32::from(it[0]) << 8 | u32::from(*it.get(1).unwrap_or(&0)))
                .sum::<u32>()
        };
        assert_eq!([0, 7, 0xf800, 70_000].map(|number| words(number) % 0xffff), [0; 4]);
    }
}
