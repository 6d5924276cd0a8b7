//! The nodes that the evidence shows, and those that are assumed where it shows none.

use std::collections::BTreeMap;

use ipnet::Ipv4Net;

use crate::fabric::Fabric;
use crate::fact::{Claim, Fact, Gid, Interface, Inventory, Link, Medium, Origin, Port, PortState};
use crate::knowledge::devices::{self, Adapter};

/// One host's listings, merged.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node<'f> {
    pub host: Option<&'f str>,
    pub ports: Vec<(Port, &'f Origin)>,
    pub interfaces: Vec<(Interface, &'f Origin)>,
    pub gids: Vec<&'f Gid>,
    pub listed: Vec<(Inventory, &'f Origin)>,
}

/// What a library would find on a node.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hardware {
    pub host: Option<String>,
    /// Only those that work.
    pub ports: Vec<Rdma>,
    pub interfaces: Vec<Net>,
}

#[derive(Clone, Debug)]
pub(crate) struct Rdma {
    /// Adapter and port. `None` is an assumed port, which answers to whatever name the job uses.
    pub name: Option<(String, u32)>,
    pub fabric: Fabric,
    pub adapter: Option<&'static Adapter>,
    pub interface: Option<String>,
    /// `None` when the table was not shown.
    pub gid_indexes: Option<Vec<u32>>,
    /// A shown port whose link layer was not, and that is taken to be the fabric in question.
    pub is_guessed: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Net {
    /// `None` is an assumed interface, which answers to any name of its kind.
    pub name: Option<String>,
    pub medium: Medium,
    pub networks: Vec<Ipv4Net>,
    pub megabits: Option<u32>,
}

pub(crate) fn nodes<'f>(facts: &[&'f Fact]) -> Vec<Node<'f>> {
    let mut by_host: BTreeMap<Option<&str>, Node> = BTreeMap::new();
    for fact in facts
        .iter()
        .filter(|fact| matches!(fact.claim, Claim::Port(_) | Claim::Gid(_) | Claim::Interface(_) | Claim::Listed(_)))
    {
        let host = fact.host.as_deref();
        by_host.entry(host).or_insert_with(|| Node { host, ..Node::default() }).add(fact);
    }
    let mut nodes: Vec<Node> = by_host.into_values().collect();
    // A node that was listed only in part is taken to be like the one that is known best.
    let best_ports =
        nodes.iter().filter(|node| node.shows_ports()).max_by_key(|node| node.lists(Inventory::Ports)).cloned();
    let best_interfaces = nodes.iter().find(|node| !node.interfaces.is_empty()).cloned();
    for node in &mut nodes {
        if let Some(other) = best_ports.as_ref().filter(|_| !node.shows_ports()) {
            node.ports.clone_from(&other.ports);
            node.listed.extend(other.listed.iter().filter(|(kind, _)| *kind == Inventory::Ports));
        }
        if let Some(other) = best_interfaces.as_ref().filter(|_| node.interfaces.is_empty()) {
            node.interfaces.clone_from(&other.interfaces);
            node.listed.extend(other.listed.iter().filter(|(kind, _)| *kind == Inventory::Interfaces));
        }
        let known = best_ports.iter().flat_map(|other| &other.ports);
        for (port, _) in node.ports.iter_mut().filter(|(port, _)| port.link.is_none()) {
            port.link = known
                .clone()
                .find(|(other, _)| (&other.device, other.number) == (&port.device, port.number))
                .and_then(|(other, _)| other.link);
        }
    }
    nodes
}

impl<'f> Node<'f> {
    fn add(&mut self, fact: &'f Fact) {
        match &fact.claim {
            Claim::Port(port) => self.add_port(port.clone(), &fact.origin),
            Claim::Gid(gid) => {
                self.gids.push(gid);
                // Only an Ethernet port has a network interface, or RoCE v2, behind its addresses.
                let link = (gid.roce_version == Some(2) || gid.interface.is_some()).then_some(Link::Ethernet);
                let interface = gid.interface.clone();
                self.add_port(
                    Port { device: gid.device.clone(), number: gid.port, link, interface, ..Port::default() },
                    &fact.origin,
                );
            }
            Claim::Interface(new) => match self.interfaces.iter_mut().find(|(old, _)| old.name == new.name) {
                Some((old, _)) => old.addresses = old.addresses.take().or_else(|| new.addresses.clone()),
                None => self.interfaces.push((new.clone(), &fact.origin)),
            },
            Claim::Listed(kind) => self.listed.push((*kind, &fact.origin)),
            _ => {}
        }
    }

    fn add_port(&mut self, new: Port, origin: &'f Origin) {
        let Some((old, old_origin)) =
            self.ports.iter_mut().find(|(old, _)| (&old.device, old.number) == (&new.device, new.number))
        else {
            return self.ports.push((new, origin));
        };
        // A listing of the port's state beats what its use in a log implies.
        if new.state.is_some_and(|state| state != PortState::Active) {
            (old.state, *old_origin) = (new.state, origin);
        }
        (old.link, old.state, old.lid) = (old.link.or(new.link), old.state.or(new.state), old.lid.or(new.lid));
        old.interface = old.interface.take().or(new.interface);
        old.physical_state = old.physical_state.take().or(new.physical_state);
    }

    pub(crate) fn lists(&self, kind: Inventory) -> bool {
        self.listed.iter().any(|(listed, _)| *listed == kind)
    }

    pub(crate) fn shows_ports(&self) -> bool {
        !self.ports.is_empty() || self.lists(Inventory::Ports)
    }

    /// `None` when the evidence does not show the link layer.
    pub(crate) fn fabric_of(&self, port: &Port) -> Option<Fabric> {
        let only = devices::adapter(&port.device).and_then(|adapter| adapter.fabric);
        let has_ipoib = self.interfaces.iter().any(|(interface, _)| medium(interface) == Medium::Ipoib);
        match port.link {
            // Omni-Path and EFA call their link layer InfiniBand, or nothing.
            _ if only.is_some_and(|only| !matches!(only, Fabric::Ib | Fabric::Roce)) => only,
            Some(Link::Ethernet) => Some(Fabric::Roce),
            Some(Link::InfiniBand) => Some(Fabric::Ib),
            None => only.or((has_ipoib || port.lid.is_some_and(|lid| lid > 0)).then_some(Fabric::Ib)),
        }
    }

    /// The node as a job that wants `fabric` finds it, with assumed devices for whatever was not shown.
    pub(crate) fn hardware(&self, fabric: Fabric) -> Hardware {
        let working = self
            .ports
            .iter()
            .map(|(port, _)| port)
            .filter(|port| port.state.is_none_or(|state| state == PortState::Active));
        let mut ports: Vec<Rdma> = working.map(|port| self.rdma(port, fabric)).collect();
        let assumed = |fabric| Rdma {
            name: None,
            fabric,
            adapter: devices::usual_adapter(fabric),
            interface: None,
            gid_indexes: None,
            is_guessed: false,
        };
        match ports.first() {
            None if !self.shows_ports() && fabric != Fabric::Tcp => ports.push(assumed(fabric)),
            Some(shown) if !self.lists(Inventory::Ports) && !self.lists(Inventory::Gids) => {
                ports.push(Rdma { name: None, gid_indexes: None, ..shown.clone() });
            }
            _ => {}
        }
        let mut interfaces: Vec<Net> = self.interfaces.iter().filter_map(|(interface, _)| net(interface)).collect();
        if !self.lists(Inventory::Interfaces) {
            let has_ipoib = ports.iter().any(|port| matches!(port.fabric, Fabric::Ib | Fabric::Opa));
            interfaces
                .extend([Medium::Ethernet].into_iter().chain(has_ipoib.then_some(Medium::Ipoib)).map(Net::assumed));
        }
        if interfaces.iter().all(|net| net.medium != Medium::Loopback) {
            interfaces.extend(net(&Interface {
                name: "lo".to_owned(),
                addresses: Some(vec!["127.0.0.1/8".to_owned()]),
                ..Interface::default()
            }));
        }
        Hardware { host: self.host.map(str::to_owned), ports, interfaces }
    }

    fn rdma(&self, port: &Port, wanted: Fabric) -> Rdma {
        let fabric = self.fabric_of(port);
        let gids = self.gids.iter().filter(|gid| (&gid.device, gid.port) == (&port.device, port.number));
        let indexes: Vec<u32> = gids.map(|gid| gid.index).collect();
        Rdma {
            name: Some((port.device.clone(), port.number)),
            fabric: fabric.unwrap_or(if wanted == Fabric::Roce { wanted } else { Fabric::Ib }),
            adapter: devices::adapter(&port.device),
            interface: port.interface.clone(),
            gid_indexes: (self.lists(Inventory::Gids) && !indexes.is_empty()).then_some(indexes),
            is_guessed: fabric.is_none(),
        }
    }
}

pub(crate) fn medium(interface: &Interface) -> Medium {
    let by_name = devices::medium(&interface.name);
    // A listing calls a container bridge `link/ether` like any other.
    interface.medium.filter(|_| by_name != Some(Medium::HostOnly)).or(by_name).unwrap_or(Medium::Ethernet)
}

/// `None` for an interface that no library would use. A bridge with no carrier still offers its address.
fn net(interface: &Interface) -> Option<Net> {
    let medium = medium(interface);
    let has_address = interface.addresses.as_ref().is_none_or(|addresses| !addresses.is_empty());
    let networks = interface.addresses.iter().flatten().filter_map(|address| address.parse().ok()).collect();
    let net = Net { name: Some(interface.name.clone()), medium, networks, megabits: interface.megabits };
    (has_address && (interface.up != Some(false) || medium == Medium::HostOnly)).then_some(net)
}

impl Net {
    fn assumed(medium: Medium) -> Self {
        Self { name: None, medium, networks: Vec::new(), megabits: None }
    }
}

impl Hardware {
    pub(crate) fn has(&self, fabric: Fabric) -> bool {
        match fabric {
            Fabric::Tcp => self.interfaces.iter().any(|net| net.medium == Medium::Ethernet),
            _ => self.ports.iter().any(|port| port.fabric == fabric),
        }
    }

    /// Equal for nodes on which every library would choose alike.
    pub(crate) fn kind(&self) -> impl Ord + use<> {
        let ports = self
            .ports
            .iter()
            .map(|port| (port.name.clone(), port.fabric, port.interface.clone(), port.gid_indexes.clone()));
        let subnets = |net: &Net| net.networks.iter().map(Ipv4Net::trunc).collect::<Vec<_>>();
        (
            ports.collect::<Vec<_>>(),
            self.interfaces.iter().map(|net| (net.name.clone(), subnets(net))).collect::<Vec<_>>(),
        )
    }

    /// The same node once its RDMA hardware is gone.
    pub(crate) fn plain_ethernet(mut self) -> Self {
        self.ports.clear();
        self.interfaces.retain(|net| net.medium != Medium::Ipoib);
        if !self.has(Fabric::Tcp) {
            self.interfaces.push(Net::assumed(Medium::Ethernet));
        }
        self
    }
}

impl Rdma {
    /// `mlx5_0:1`.
    pub(crate) fn label(&self) -> Option<String> {
        self.name.as_ref().map(|(device, number)| format!("{device}:{number}"))
    }
}
