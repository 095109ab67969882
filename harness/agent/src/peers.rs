//! Keeps a Typesense nodes list in addresses, for a store that has no operator to do so.
//!
//! A pod's name does not resolve while the pod is gone. A leader of version 0.24 that meets such a name commits an
//! empty member list and crashes, and the store never recovers.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use tokio::net::lookup_host;
use tokio::time::{sleep, timeout};

const PAUSE: Duration = Duration::from_millis(500);
const LOOKUP: Duration = Duration::from_secs(2);

/// Follows the list `HOST:PORTS,...` in the file `names` into the file `addresses`. With `once`, it returns as soon
/// as that is written.
pub async fn follow(names: &Path, addresses: &Path, once: bool) -> io::Result<()> {
    let mut known = BTreeMap::new();
    loop {
        let list = std::fs::read_to_string(names)?;
        for (host, _) in entries(&list) {
            let found = timeout(LOOKUP, lookup_host((host, 0))).await.ok().and_then(Result::ok);
            let address = found.and_then(|mut all| all.find(SocketAddr::is_ipv4));
            known.extend(address.map(|it| (host.to_owned(), it.ip())));
        }
        if let Some(resolved) = resolve(&list, &known) {
            // The server must never read half a list.
            let draft = addresses.with_extension("new");
            std::fs::write(&draft, resolved)?;
            std::fs::rename(draft, addresses)?;
            if once {
                return Ok(());
            }
        }
        sleep(PAUSE).await;
    }
}

fn entries(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.trim().split(',').filter_map(|entry| entry.split_once(':'))
}

/// The list with each host's last known address, unless it is empty or a host has never had one.
fn resolve(list: &str, known: &BTreeMap<String, IpAddr>) -> Option<String> {
    let each = entries(list).map(|(host, ports)| Some(format!("{}:{ports}", known.get(host)?)));
    Some(each.collect::<Option<Vec<_>>>()?.join(",")).filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_written_whole_or_not_at_all() {
        let known = [("a".to_owned(), [10, 0, 0, 1].into()), ("b".to_owned(), [10, 0, 0, 2].into())].into();
        assert_eq!(resolve("a:1:2,b:1:2\n", &known).as_deref(), Some("10.0.0.1:1:2,10.0.0.2:1:2"));
        assert_eq!(resolve("a:1:2,c:1:2", &known), None);
        assert_eq!(resolve("", &known), None);
    }
}
