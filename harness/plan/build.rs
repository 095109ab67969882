//! `include_dir!` notices neither new nor changed files, so Cargo is told to watch the folders.

fn main() {
    println!("cargo::rerun-if-changed=suites");
    println!("cargo::rerun-if-changed=kind-configs");
}
