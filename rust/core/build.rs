//! Names this revision of the engine by a hash of its sources, so that no one has to remember to raise a number.

use std::path::Path;
use std::{fs, io};

use xxhash_rust::xxh3::xxh3_64_with_seed;

fn hash(path: &Path, seed: u64) -> io::Result<u64> {
    if !path.is_dir() {
        return Ok(xxh3_64_with_seed(&fs::read(path)?, seed));
    }
    let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.is_dir() || path.extension().is_some_and(|extension| extension == "rs"));
    paths.sort();
    paths.iter().try_fold(seed, |seed, path| hash(path, seed))
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=EQSIFT_REVISION={:016x}", hash(Path::new("src"), 0)?);
    Ok(())
}
