//! These folders are embedded whole, so a new or changed file in them must rebuild the binary.

fn main() {
    println!("cargo::rerun-if-changed=lenses/dist");
    println!("cargo::rerun-if-changed=sdk");
}
