//! Seeded mutations of good input.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

/// Separators and edges, of text and of CBOR.
#[rustfmt::skip]
const PIECES: &[&[u8]] = &[
    b"0", b"9", b"-", b"+", b" ", b"\t", b"\r\n", b"\n", b"\0", b",", b":", b".", b"*", b"/", b"\"", b"\\", b"[", b"{",
    b"null", b"65536", b"4294967296", b"18446744073709551615", b"1e308", "é".as_bytes(), "\u{feff}".as_bytes(), b"\xff",
    b"\x9b\x7f\xff\xff\xff\xff\xff\xff\xff", b"\x1b\xff\xff\xff\xff\xff\xff\xff\xff",
];

/// Checks each seed, and then the same `cases` mutations of them every time: ten times as many in a long run.
pub fn fuzz(seeds: &[impl AsRef<[u8]>], cases: usize, mut check: impl FnMut(&[u8])) {
    let mut rng = StdRng::seed_from_u64(7117);
    let mutations = (0..crate::count(cases, 10 * cases)).map(|_| {
        let mut input = seeds.choose(&mut rng).unwrap().as_ref().to_vec();
        for _ in 0..rng.random_range(1..=3) {
            mutate(&mut input, seeds.choose(&mut rng).unwrap().as_ref(), &mut rng);
        }
        input
    });
    for input in seeds.iter().map(|seed| seed.as_ref().to_vec()).chain(mutations) {
        let outcome = catch_unwind(AssertUnwindSafe(|| check(&input)));
        assert!(outcome.is_ok(), "the input was b\"{}\"", input.escape_ascii());
    }
}

fn mutate(input: &mut Vec<u8>, other: &[u8], rng: &mut StdRng) {
    let mut stretch = |of: &[u8], longest: usize| {
        let start = rng.random_range(0..=of.len());
        start..of.len().min(start + rng.random_range(0..=longest))
    };
    let (short, long, foreign) = (stretch(input, 1), stretch(input, 12), stretch(other, 24));
    let (replaced, new) = match rng.random_range(0..6) {
        0 => (short, vec![rng.random()]),
        1 => (short, vec![rng.random_range(b'0'..=b'9')]),
        2 => (short, PIECES.choose(rng).unwrap().to_vec()),
        3 => (long, Vec::new()),
        4 => (long.clone(), input[long].repeat(rng.random_range(2..30))),
        _ => (long, other[foreign].to_vec()),
    };
    input.splice(replaced, new);
}
