//! Rebuilds when the embedded recipe changes, which `include_dir` alone does not notice.

fn main() {
    println!("cargo::rerun-if-changed=node-image");
}
