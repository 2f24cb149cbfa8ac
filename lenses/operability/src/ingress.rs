//! Firewall rules that open a sensitive port to every address.

use prism_lens::prelude::*;

use crate::Source;
use crate::yaml::Yaml;

const OPEN: Rule = Rule {
    id: "open-ingress",
    severity: Major,
    title: "{what} is open to every address",
    detail: "Scanners find an open port within minutes, and only its own login then stands in the way.",
    fix: "Allow only the address ranges or security groups that need it.",
};

const SENSITIVE: &[(u32, &str)] = &[
    (22, "SSH"),
    (23, "Telnet"),
    (445, "SMB"),
    (1433, "SQL Server"),
    (2375, "The Docker API"),
    (2379, "etcd"),
    (3306, "MySQL"),
    (3389, "Remote Desktop"),
    (5432, "PostgreSQL"),
    (6379, "Redis"),
    (9200, "Elasticsearch"),
    (11211, "Memcached"),
    (27017, "MongoDB"),
];
const EVERYONE: &[&str] = &["0.0.0.0/0", "::/0"];
const SOURCE_KEYS: &[&str] = &[
    "cidr_blocks",
    "ipv6_cidr_blocks",
    "cidr_ipv4",
    "cidr_ipv6",
    "source_ranges",
    "source_address_prefix",
    "source_addresses",
    "source_ips",
];
/// No firewall rule is longer, and the bound keeps a file of unclosed blocks cheap.
const LONGEST_RULE: u32 = 40;

/// AWS security groups, Google Cloud firewalls, Azure network rules and their like.
pub fn terraform(source: &Source) -> Result {
    let mut open_blocks = Vec::new();
    let mut key = "";
    for (number, line) in source.text.lines().map(|(number, line)| (number, line.trim())) {
        if line.starts_with(['#', '/']) {
            continue;
        }
        // A list that spans lines keeps the key of its first line.
        key = line.split_once('=').map_or(key, |(key, _)| key.trim());
        let anyone = EVERYONE
            .iter()
            .chain(&["*", "Internet"])
            .any(|all| line.contains(&format!("\"{all}\"")));
        if let Some(start) = open_blocks.last().filter(|_| anyone && SOURCE_KEYS.contains(&key)) {
            block(source, *start, number)?;
        } else if key == "publicly_accessible" && line.ends_with("true") {
            source.lead(
                number,
                "The database gets a public address. What limits who can reach it?",
            )?;
        }
        if line.starts_with('}') {
            open_blocks.pop();
        }
        if line.ends_with('{') {
            open_blocks.push(number);
        }
    }
    Ok(())
}

fn block(source: &Source, start: u32, address: u32) -> Result {
    let mut depth = 0;
    let lines =
        (start..start + LONGEST_RULE).map(|number| (number, source.text.line(number).trim()));
    let lines: Vec<_> = lines
        .take_while(|(_, line)| {
            depth += i32::from(line.ends_with('{')) - i32::from(line.starts_with('}'));
            depth > 0
        })
        .collect();
    let field = |keys: &[&str]| {
        lines.iter().find_map(|(number, line)| {
            let (key, value) = line.split_once('=')?;
            keys.contains(&key.trim())
                .then(|| (*number, value.trim().trim_matches('"').to_lowercase()))
        })
    };
    let value = |keys: &[&str]| field(keys).map(|(_, value)| value).unwrap_or_default();
    let header = source.text.line(start);
    let inbound =
        ["ingress", "inbound", "google_compute_firewall"].iter().any(|word| header.contains(word));
    let direction = value(&["type", "direction"]);
    let denies =
        value(&["access"]) == "deny" || lines.iter().any(|(_, line)| line.starts_with("deny"));
    if denies
        || !(matches!(direction.as_str(), "ingress" | "inbound" | "in")
            || (inbound && direction.is_empty()))
    {
        return Ok(());
    }
    let Some((line, from)) =
        field(&["from_port", "ports", "port", "port_range", "destination_port_range"])
    else {
        return Ok(());
    };
    let protocol = value(&["protocol", "ip_protocol"]);
    let to = value(&["to_port"]);
    let ports = if to.is_empty() { from } else { format!("{from}-{to}") };
    report(source, address, line, &protocol, &ports)
}

pub fn cloudformation(source: &Source, yaml: &Yaml) -> Result {
    for node in
        yaml.nodes().filter(|node| node.key.starts_with("CidrIp") && EVERYONE.contains(&node.value))
    {
        let Some(rule) = yaml.parent(node) else { continue };
        let inbound = yaml.parent(rule).is_some_and(|above| {
            above.key == "SecurityGroupIngress"
                || yaml.value(above, "Type").ends_with("GroupIngress")
        });
        if inbound {
            let line = yaml.get(rule, "FromPort").unwrap_or(node).line;
            let ports = format!("{}-{}", yaml.value(rule, "FromPort"), yaml.value(rule, "ToPort"));
            report(source, node.line, line, yaml.value(rule, "IpProtocol"), &ports)?;
        }
    }
    Ok(())
}

fn report(source: &Source, address: u32, port_line: u32, protocol: &str, ports: &str) -> Result {
    let what = match (protocol, ports) {
        ("icmp" | "icmpv6" | "udp", _) => None,
        ("-1" | "all", _) | (_, "*" | "0-65535" | "1-65535") => Some("Every port".to_owned()),
        _ => ports.split([',', '[', ']', '"', ' ']).find_map(|range| {
            let (low, high) = range.split_once('-').unwrap_or((range, range));
            let range = low.parse().ok()?..=high.parse().ok()?;
            let (port, service) = SENSITIVE.iter().find(|(port, _)| range.contains(port))?;
            Some(format!("{service} (port {port})"))
        }),
    };
    what.map_or(Ok(()), |what| {
        source.report_with(&OPEN, source.hit(address).with("what", what), port_line)
    })
}
