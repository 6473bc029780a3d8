//! Redis's protocol, version 2. The caller knows the shape of each answer and reads it piece by piece.

use std::io::Write;

use anyhow::{Result, bail};

use super::Wire;

/// The first `words` of a command that has `more` to follow.
pub fn command(words: &[&str], more: usize) -> Vec<u8> {
    let mut out = format!("*{}\r\n", words.len() + more).into_bytes();
    for word in words {
        write_word(word.as_bytes(), &mut out);
    }
    out
}

pub fn write_word(word: &[u8], out: &mut Vec<u8>) {
    write!(out, "${}\r\n", word.len()).expect("a Vec takes any write");
    out.extend_from_slice(word);
    out.extend_from_slice(b"\r\n");
}

pub async fn integer(wire: &mut Wire) -> Result<usize> {
    number(wire, b':').await
}

/// The length of an array; 0 for a null one.
pub async fn array(wire: &mut Wire) -> Result<usize> {
    number(wire, b'*').await
}

pub async fn string(wire: &mut Wire) -> Result<&[u8]> {
    let length = number(wire, b'$').await?;
    wire.block(length).await
}

/// Sends a command whose answer is a simple string.
pub async fn call(wire: &mut Wire, words: &[&str]) -> Result<()> {
    wire.out.extend(command(words, 0));
    wire.flush().await?;
    match wire.line().await? {
        [b'+', ..] => Ok(()),
        other => bail!("Redis answered {} to {}", other.escape_ascii(), words[0]),
    }
}

async fn number(wire: &mut Wire, kind: u8) -> Result<usize> {
    match wire.line().await? {
        b"*-1" if kind == b'*' => Ok(0),
        [first, digits @ ..] if *first == kind => Ok(str::from_utf8(digits)?.parse()?),
        other => bail!("Redis answered {} where {} was expected", other.escape_ascii(), kind as char),
    }
}
