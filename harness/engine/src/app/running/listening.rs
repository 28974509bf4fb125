//! Where an app listens, and whether what listens at its address is the app.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::Ordering::Relaxed;

use uat_process::{Ending, ListeningSocket};

use super::Running;
use crate::app::PortInUse;
use crate::app::address::{Address, knock, reachable};
use crate::app::port::{answers, in_use};

/// How the names begin of programs that run containers, or listen on a container's behalf.
const CONTAINER_TOOLS: [&str; 9] = [
    "docker",
    "podman",
    "nerdctl",
    "conmon",
    "rootless",
    "slirp4netns",
    "pasta",
    "gvproxy",
    "com.docker",
];

impl Running {
    pub(super) fn listeners(&self) -> Vec<ListeningSocket> {
        uat_process::listeners(|| self.kept.pids())
    }

    /// The ports that its tree listens on, in order.
    pub fn listening_ports(&self) -> Vec<u16> {
        self.own_addresses().iter().map(SocketAddr::port).collect()
    }

    /// An `http` URL for each port that its tree listens on, or for `preferred` alone if it is one.
    pub fn urls(&self, preferred: Option<u16>) -> Vec<String> {
        let mut addresses = self.own_addresses();
        if let Some(chosen) = addresses.iter().find(|address| Some(address.port()) == preferred) {
            addresses = vec![*chosen];
        }
        let url = |bound: SocketAddr| {
            let v4 = SocketAddr::from((Ipv4Addr::LOCALHOST, bound.port()));
            let takes_both = bound.is_ipv6() && bound.ip().is_unspecified() && knock(&[v4]).is_ok();
            format!("http://{}", if takes_both { v4 } else { reachable(bound) })
        };
        addresses.into_iter().map(url).collect()
    }

    fn own_addresses(&self) -> Vec<SocketAddr> {
        let ours = self.listeners().into_iter().filter(|listener| listener.ours == Some(true));
        let mut addresses: Vec<_> = ours.map(|listener| listener.address).collect();
        addresses.sort_by_key(|at| (at.port(), at.is_ipv6(), !reachable(*at).ip().is_loopback()));
        addresses.dedup_by_key(|address| address.port());
        addresses
    }

    /// Says who listens at `url`, if that is neither the app's tree nor something acting for it.
    pub fn intruder(&self, url: &str) -> Option<PortInUse> {
        self.stranger(url, &self.listeners())
    }

    pub(super) fn stranger(&self, url: &str, listeners: &[ListeningSocket]) -> Option<PortInUse> {
        let address = Address::of(url)?;
        let local = address.local();
        let there = || listeners.iter().filter(|listener| answers(listener, &local));
        // An IPv6 wildcard can only share a port with the app by leaving IPv4 to it.
        let shared = there().any(|listener| listener.ours == Some(true));
        let stranger = there().find(|listener| {
            let aside =
                shared && listener.address.is_ipv6() && local.iter().all(SocketAddr::is_ipv4);
            // Where part of the tree is hidden from us, a holder that can be seen is not that part.
            let ours = listener.ours.unwrap_or_else(|| listener.holder().is_none());
            !ours && !aside && !self.may_have_delegated_to(listener)
        });
        self.displaced.store(stranger.is_some(), Relaxed);
        Some(in_use(&address, Some(stranger?)))
    }

    /// Whether a listener outside the tree may be there because the start command asked for it.
    fn may_have_delegated_to(&self, listener: &ListeningSocket) -> bool {
        let is_tool = |name: &str| CONTAINER_TOOLS.iter().any(|tool| name.starts_with(tool));
        let detached = self.kept.ended().is_some_and(Ending::success) && !self.kept.tree_alive();
        detached
            || self.kept.names().iter().any(|name| is_tool(name))
            || match listener.holder() {
                Some(holder) => is_tool(&holder.name) || self.kept.has_marked(holder.pid),
                // Another user's, as a container engine's is. Such an app needs a `stop` command.
                None => self.launch.stop.is_some() && self.failure().is_none(),
            }
    }
}
