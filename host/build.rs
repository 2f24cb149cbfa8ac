//! Hashes the built-in lenses, which every review would otherwise do, and sizes the
//! stack on Windows.

use std::path::Path;
use std::{env, fs, io};

use sha2::{Digest, Sha256};

fn main() -> io::Result<()> {
    // These folders are embedded whole, so a new or changed file in them must rebuild the binary.
    println!("cargo::rerun-if-changed=lenses/dist");
    println!("cargo::rerun-if-changed=sdk");
    // Windows gives the main thread 1 MiB of stack, which one lens may use up. Unix gives it 8.
    let target = env::var("TARGET").expect("cargo sets it");
    if target.contains("windows") {
        let flag = if target.ends_with("msvc") { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={flag}{}", 8 << 20);
    }
    let mut lines = Vec::new();
    for file in fs::read_dir("lenses/dist")? {
        let file = file?;
        let digest = Sha256::digest(fs::read(file.path())?);
        let hex: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
        lines.push(format!("sha256:{hex} {}\n", file.file_name().display()));
    }
    lines.sort();
    let folder = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&folder).join("lens-digests"), lines.concat())
}
