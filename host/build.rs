//! The built-in lenses are embedded, so a change to any of them must rebuild the binary.

fn main() {
    println!("cargo::rerun-if-changed=lenses/dist");
}
