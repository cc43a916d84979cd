//! The checkpoint file, which outlives the engine that wrote it.
//!
//! The bytes are [`MAGIC`], the format's version, a checksum of the body, and the body. In format 2 that is three
//! lines: the [`Record`] in JSON, the engine's revision, and that revision's own state, which no other reads.

mod format1;
mod record;

use std::io::Read;

use xxhash_rust::xxh3::xxh3_64;

pub use self::record::{Record, Settings, Step, Written, positional_names};
use crate::{Error, Result};

const MAGIC: &[u8] = b"eqsift checkpoint\n";
/// Raise it only if a [`Record`] changes by more than a new optional key, and keep a reader for each earlier one.
const VERSION: u32 = 2;
/// A hash of the engine's sources, from `build.rs`.
const REVISION: &[u8] = env!("EQSIFT_REVISION").as_bytes();
/// The largest checkpoint that is read.
const MAX_BYTES: u64 = 1 << 28;

pub fn refusal(cause: impl Into<String>) -> Error {
    Error::Checkpoint(cause.into())
}

pub fn damaged() -> Error {
    refusal("it is damaged")
}

/// Puts the header before a body.
pub fn seal(version: u32, body: &[u8]) -> Vec<u8> {
    [MAGIC, &version.to_le_bytes(), &xxh3_64(body).to_le_bytes(), body].concat()
}

/// The content of a file.
pub fn write(record: &Record, state: &[u8]) -> Vec<u8> {
    let record = serde_json::to_vec(record).expect("a record is plain data");
    seal(VERSION, &[&record, REVISION, state].join(&b'\n'))
}

/// A file's record, and its state if this revision wrote it. Of any other file it reads only the first few bytes.
pub fn read(mut source: impl Read) -> Result<(Record, Option<Vec<u8>>)> {
    let mut next = |limit: u64| {
        let mut bytes = Vec::new();
        let read = source.by_ref().take(limit).read_to_end(&mut bytes);
        read.map(|_| bytes).map_err(|cause| refusal(cause.to_string()))
    };
    if next(MAGIC.len() as u64)? != MAGIC {
        return Err(refusal("it is not an eqsift checkpoint, or it is damaged"));
    }
    let version = u32::from_le_bytes(next(4)?.try_into().map_err(|_| damaged())?);
    if !(1..=VERSION).contains(&version) {
        return Err(refusal(format!("it is in format {version}, and this eqsift reads up to {VERSION}")));
    }
    let (checksum, body) = (next(8)?, next(MAX_BYTES + 1)?);
    if body.len() as u64 > MAX_BYTES {
        return Err(refusal(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    if checksum != xxh3_64(&body).to_le_bytes() {
        return Err(damaged());
    }
    let (record, state) = if version == 1 {
        (format1::record(&body).and_then(|json| serde_json::from_value(json).ok()), None)
    } else {
        let mut lines = body.splitn(3, |&byte| byte == b'\n');
        let record = lines.next().and_then(|json| serde_json::from_slice(json).ok());
        (record, (lines.next() == Some(REVISION)).then(|| lines.collect::<Vec<_>>().concat()))
    };
    Ok((record.filter(Record::is_in_range).ok_or_else(damaged)?, state))
}
