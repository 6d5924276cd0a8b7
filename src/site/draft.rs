//! Drafts a profile from a survey of nodes.

use std::collections::BTreeMap;

use toml_edit::{Array, Value};

use super::VERSION;
use crate::diagnose::cluster::{Common, common_to};
use crate::fabric::Fabric;
use crate::fact::{Medium, PortState, Survey, Surveyed};
use crate::hostlist;
use crate::stack::nodes::{Node, medium};

pub(crate) fn of(survey: &Survey, name: &str) -> String {
    let mut lines = vec![
        "# Drafted by `mpi-doctor site init`. Add the site's modules and settings, as docs/sites.md describes."
            .to_owned(),
        format!("version = {VERSION}"),
        format!("name = {}", Value::from(name)),
        "# support = \"whom users should ask\"".to_owned(),
    ];
    let mut partitions: BTreeMap<&str, Vec<&Surveyed>> = BTreeMap::new();
    for node in &survey.nodes {
        node.partitions.iter().for_each(|name| partitions.entry(name).or_default().push(node));
    }
    let is_named = !partitions.is_empty();
    if !is_named {
        survey.nodes.iter().for_each(|node| partitions.entry(best_fabric(node).id()).or_default().push(node));
    }
    for (name, nodes) in &partitions {
        lines.extend([String::new(), format!("# {}", hostlist::fold(nodes.iter().map(|node| node.host.as_str())))]);
        let remark = if is_named { "" } else { "  # put the scheduler's name for it here" };
        lines.extend(["[[partition]]".to_owned(), format!("name = {}{remark}", Value::from(*name))]);
        lines.extend((partitions.len() == 1).then(|| "default = true".to_owned()));
        lines.extend(devices(nodes));
    }
    lines.iter().map(|line| line.replace(char::is_control, " ") + "\n").collect()
}

fn working_ports(node: &Surveyed) -> impl Iterator<Item = (String, Fabric)> {
    let active = node.ports.iter().flatten().filter(|port| port.state == Some(PortState::Active));
    active.filter_map(|port| Some((format!("{}:{}", port.device, port.number), Node::default().fabric_of(port)?)))
}

fn best_fabric(node: &Surveyed) -> Fabric {
    working_ports(node).map(|(_, fabric)| fabric).max().unwrap_or(Fabric::Tcp)
}

/// What most of the nodes have, with a remark on those that lack it.
fn devices(nodes: &[&Surveyed]) -> Vec<String> {
    let mut all = common_to(nodes.iter().copied());
    all.retain(|common| common.except.as_ref().is_none_or(|lacking| lacking.count * 2 < nodes.len()));
    let fabric = all.iter().map(|common| common.fabric).max().unwrap_or(Fabric::Tcp);
    let of = |fabric| all.iter().find(|common| common.fabric == fabric);

    let interfaces = nodes.iter().flat_map(|node| node.interfaces.iter().flatten());
    let interfaces = interfaces.filter(|it| it.addresses.as_ref().is_none_or(|addresses| !addresses.is_empty()));
    let interfaces =
        interfaces.filter(|it| matches!(medium(it), Medium::Ethernet | Medium::Ipoib)).map(|it| it.name.clone());
    let ports =
        nodes.iter().flat_map(|node| working_ports(node)).filter(|(_, own)| *own == fabric).map(|(label, _)| label);
    let list = |key: &str, first: Option<&String>, names: Vec<String>| {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        names.iter().for_each(|name| *counts.entry(name).or_default() += 1);
        let first = first?.as_str();
        let others = counts.into_iter().filter(|(name, count)| *name != first && count * 2 > nodes.len());
        Some(format!("{key} = {}", Array::from_iter(std::iter::once(first).chain(others.map(|(name, _)| name)))))
    };
    let mut lines = vec![format!("fabric = \"{}\"", fabric.id())];
    lines.extend(list(
        "interfaces",
        of(Fabric::Tcp).and_then(|it| it.devices.interface.as_ref()),
        interfaces.collect(),
    ));
    lines.extend(list("ports", of(fabric).and_then(|it| it.devices.port.as_ref()), ports.collect()));
    let remark = |common: &Common| {
        Some(format!("# For {}, this does not hold on {}.", common.fabric, common.except.as_ref()?.hosts))
    };
    lines.extend(all.iter().filter_map(remark));
    lines
}
