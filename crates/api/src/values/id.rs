//! Ids, leases and versions: numbers inside, opaque URL-safe text outside.

use std::{fmt, str::FromStr};

use minicbor::{Decode, Encode};

use super::text::{quoted, text_value};
use crate::{Code, Param};

/// In ASCII order, so that ids sort as text, and without the letters that are mistaken for digits.
const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const ID_DIGITS: usize = 11;
const SECRET_DIGITS: usize = 13;

const VALUES: [u8; 256] = {
    let mut values = [u8::MAX; 256];
    let mut value = 0;
    while value < DIGITS.len() {
        values[DIGITS[value] as usize] = value as u8;
        value += 1;
    }
    values
};

fn spell(mut number: u64, digits: &mut [u8]) {
    for digit in digits.iter_mut().rev() {
        *digit = DIGITS[(number % 32) as usize];
        number /= 32;
    }
}

fn read(text: &str, length: usize) -> Option<u64> {
    let step = |number: u64, digit: u8| {
        let value = Some(VALUES[usize::from(digit)]).filter(|value| *value != u8::MAX)?;
        Some(number.checked_mul(32)? + u64::from(value))
    };
    (text.len() == length).then(|| text.bytes().try_fold(0, step))?
}

fn as_text(digits: &[u8]) -> &str {
    std::str::from_utf8(digits).expect("digits are ASCII")
}

/// Names one record of a namespace. Later records have higher ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Encode, Decode)]
#[cbor(transparent)]
pub struct Id(pub u64);
text_value!(Id, "an id that the server gave", {}, |id, serializer| serializer.serialize_str(as_text(&id.digits())));

impl Id {
    fn digits(self) -> [u8; ID_DIGITS] {
        let mut digits = [0; ID_DIGITS];
        spell(self.0, &mut digits);
        digits
    }
}

impl Param for Id {
    const REFUSAL: Code = Code::NotFound;
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(as_text(&self.digits()))
    }
}

impl FromStr for Id {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        read(text, ID_DIGITS).map(Self).ok_or_else(|| {
            // An error may end up in a log, so it repeats no secret.
            if text.starts_with("ant.") {
                "this is a whole token, and no id: a token's id is the part between its second and third dot".to_owned()
            } else {
                format!("{} is not an id that this server gave", quoted(text))
            }
        })
    }
}

/// A worker's hold on one attempt of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lease {
    pub job: Id,
    pub secret: u64,
}
text_value!(Lease, "the `lease` of a claimed job", {});
impl Param for Lease {}

impl fmt::Display for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = [0; ID_DIGITS + SECRET_DIGITS];
        spell(self.job.0, &mut digits[..ID_DIGITS]);
        spell(self.secret, &mut digits[ID_DIGITS..]);
        f.pad(as_text(&digits))
    }
}

impl FromStr for Lease {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lease = text.split_at_checked(ID_DIGITS).and_then(|(job, secret)| {
            Some(Self { job: Id(read(job, ID_DIGITS)?), secret: read(secret, SECRET_DIGITS)? })
        });
        lease.ok_or_else(|| format!("{} is not a lease: use the `lease` of a claimed job, not its `id`", quoted(text)))
    }
}

/// Differs whenever an object has changed. The empty string is a version that no object has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Version {
    /// The last stored change.
    pub stamp: Id,
    /// What has changed without being stored, such as the place in line.
    pub derived: u64,
}
text_value!(Version, "the `version` of an object", {}, |version, serializer| match version.derived {
    0 => version.stamp.serialize(serializer),
    _ => serializer.collect_str(version),
});

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.derived {
            0 => self.stamp.fmt(f),
            derived => write!(f, "{}-{derived}", self.stamp),
        }
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (stamp, derived) = text.split_once('-').unwrap_or((text, "0"));
        match (stamp.parse(), derived.parse()) {
            (Ok(stamp), Ok(derived)) => Ok(Self { stamp, derived }),
            _ if text.is_empty() => Ok(Self::default()),
            _ => Err(format!("{} is not a `version` that this server gave", quoted(text))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_reads_back_and_near_misses_do_not() {
        let lease = Lease { job: Id(1_800_000_000_000_000), secret: u64::MAX };
        assert_eq!(lease.to_string().parse(), Ok(lease));
        assert_eq!(lease.job.to_string().parse(), Ok(lease.job));
        assert!(lease.job.to_string().parse::<Lease>().is_err());
        assert!("z".repeat(24).parse::<Lease>().is_err());
        assert!("é".repeat(12).parse::<Lease>().is_err());
        assert!(!"ant.ZGVm.1k42kmm31bq.s3cret".parse::<Id>().unwrap_err().contains("s3cret"));
        let version = Version { stamp: lease.job, derived: 7 };
        assert_eq!(version.to_string().parse(), Ok(version));
    }
}
