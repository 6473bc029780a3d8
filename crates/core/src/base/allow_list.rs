//! Which addresses a webhook may reach: public ones, and those that the operator allows.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    str::FromStr,
    sync::LazyLock,
};

use ipnet::IpNet;
use url::{Host, Url};

fn networks(list: &[&str]) -> Vec<IpNet> {
    list.iter().map(|network| network.parse().expect("a literal network")).collect()
}

/// From IANA's special-purpose address registries, with multicast and the reserved rest of IPv4.
static SPECIAL: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    networks(&[
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",
        "2001::/23",
        "2001:db8::/32",
        "2002::/16",
        "3fff::/20",
    ])
});

/// Everything of IPv6 outside `2000::/3` is special too.
static ROUTED: LazyLock<Vec<IpNet>> = LazyLock::new(|| networks(&["0.0.0.0/0", "2000::/3"]));

/// The IPv4 address that an IPv6 one stands for, directly or through the well-known NAT64 prefix.
fn effective(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            Ipv4Addr::from_bits(v6.to_bits() as u32).into()
        }
        plain => plain,
    }
}

/// The value of `--webhook-allow`: host names, addresses and networks, separated by commas.
#[derive(Clone, Debug, Default)]
pub struct AllowList {
    hosts: Vec<String>,
    networks: Vec<IpNet>,
}

impl AllowList {
    /// Checks an address that `host` resolved to, or says why it is refused.
    pub fn check(&self, host: &str, address: IpAddr) -> Result<(), String> {
        let address = effective(address);
        let within = |networks: &[IpNet]| networks.iter().any(|network| network.contains(&address));
        let is_public = within(&ROUTED) && !within(&SPECIAL);
        if is_public || within(&self.networks) || self.hosts.iter().any(|own| own == host.trim_end_matches('.')) {
            return Ok(());
        }
        Err(format!("{host} is not a public address; the server must be started with --webhook-allow to reach it"))
    }

    /// Checks a URL as it is set, as far as that needs no lookup. `localhost` always means loopback (RFC 6761).
    pub fn check_setting(&self, url: &Url) -> Result<(), String> {
        match url.domain() {
            Some(host @ "localhost") => {
                self.check(host, Ipv4Addr::LOCALHOST.into()).or_else(|_| self.check(host, Ipv6Addr::LOCALHOST.into()))
            }
            _ => self.check_literal(url),
        }
    }

    /// Checks a URL whose host is an address. A name is checked each time that it is resolved.
    pub fn check_literal(&self, url: &Url) -> Result<(), String> {
        let address = match url.host() {
            Some(Host::Ipv4(address)) => IpAddr::from(address),
            Some(Host::Ipv6(address)) => IpAddr::from(address),
            Some(Host::Domain(_)) | None => return Ok(()),
        };
        self.check(&address.to_string(), address)
    }
}

impl FromStr for AllowList {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut list = Self::default();
        for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            if let Some(network) = item.parse().ok().or_else(|| item.parse::<IpAddr>().ok().map(IpNet::from)) {
                list.networks.push(network);
            } else if let Ok(Host::Domain(host)) = Host::parse(item)
                && !host.contains('*')
            {
                list.hosts.push(host.trim_end_matches('.').to_owned());
            } else {
                return Err(format!("{item:?} is not a host name, an address, or a network such as 10.0.0.0/8"));
            }
        }
        Ok(list)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(list: &str, host: &str, address: &str) -> bool {
        list.parse::<AllowList>().unwrap().check(host, address.parse().unwrap()).is_ok()
    }

    #[test]
    fn only_public_addresses_pass_by_default_however_they_are_spelled() {
        let special = "127.0.0.1 0.0.0.0 10.1.2.3 169.254.0.1 100.64.0.1 255.255.255.255 ::1 :: fd00::1 fe80::1 \
                       ::ffff:127.0.0.1 64:ff9b::a00:1 2002:7f00:1:: ff02::1";
        for address in special.split(' ') {
            assert!(!allows("", "partner.example", address), "{address}");
        }
        for address in ["93.184.215.14", "2606:2800::1", "64:ff9b::5db8:d70e"] {
            assert!(allows("", "partner.example", address), "{address}");
        }
        assert!(AllowList::default().check_literal(&"http://0x7f.1/".parse().unwrap()).is_err());
    }

    #[test]
    fn the_operator_allows_hosts_and_networks() {
        assert!(allows("Partner.Internal, 10.0.0.0/8", "partner.internal", "192.168.0.9"));
        assert!(allows("10.0.0.0/8", "other", "::ffff:10.0.0.9"));
        assert!(!allows("partner.internal,10.0.0.0/8", "other", "192.168.0.9"));
        assert!("http://partner".parse::<AllowList>().is_err());
        assert!("10.0.0.0/33".parse::<AllowList>().is_err());
    }
}
