//! The layers of ARCHITECTURE.md: a module imports only from lower layers.
#![allow(clippy::unwrap_used)]

use std::path::Path;

use rstest::rstest;
use walkdir::WalkDir;

const LAYERS: [&[&str]; 8] = [
    &["util"],
    &["k8s", "store", "image", "record"],
    &["cluster"],
    &["undo", "install", "observe"],
    &["fault", "workload", "provision"],
    &["run"],
    &["explore"],
    &["cli", "real_server"],
];

/// The names that a module's source reaches through `crate::`, but may not. A name that `lib.rs` exports has no layer.
fn violations(module: &str, source: &str) -> Vec<String> {
    let layer = |name: &str| LAYERS.iter().position(|layer| layer.contains(&name));
    let own = layer(module).unwrap_or_else(|| panic!("{module} has no layer"));
    let word = |text: &str| text.trim().chars().take_while(|it| it.is_alphanumeric() || *it == '_').collect();
    let names = source.split("crate::").skip(1).flat_map(|path| match path.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').map(word).collect(),
        None => vec![word(path)],
    });
    names.filter(|name: &String| name != module && layer(name).is_none_or(|it| it >= own)).collect()
}

#[test]
fn every_module_imports_only_from_lower_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut wrong = Vec::new();
    for file in
        WalkDir::new(&root).min_depth(2).into_iter().map(Result::unwrap).filter(|it| it.path().is_file())
    {
        let module = file.path().strip_prefix(&root).unwrap().iter().next().unwrap().to_str().unwrap();
        let source = std::fs::read_to_string(file.path()).unwrap();
        // Enough of `super::` would lead out of the module too.
        let depth = file.depth() - usize::from(file.file_name() == "mod.rs");
        let source = source.replace(&format!("\nuse {}", "super::".repeat(depth)), "\nuse crate::");
        wrong.extend(
            violations(module, &source).iter().map(|name| format!("{}: {name}", file.path().display())),
        );
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[rstest]
#[case("use crate::util::lock; use crate::{k8s, store}; use crate::undo::Undo;", &[])]
#[case("use crate::fault::Error;", &["fault"])]
#[case("use crate::{k8s, observe};", &["observe"])]
#[case("let options = crate::Options::new();", &["Options"])]
fn an_import_from_the_same_or_a_higher_layer_is_noticed(#[case] source: &str, #[case] wrong: &[&str]) {
    assert_eq!(violations("undo", source), wrong);
}

#[rstest]
fn the_pure_crates_have_no_runtime_and_no_client(#[values("plan", "judge", "preflight")] name: &str) {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../{name}/Cargo.toml"));
    let manifest = std::fs::read_to_string(manifest).unwrap();
    let mut dependencies =
        manifest.lines().skip_while(|line| *line != "[dependencies]").take_while(|it| !it.is_empty());
    let is_banned = |line: &&str| ["tokio", "kube", "quorate-"].iter().any(|it| line.starts_with(it));
    assert_eq!(dependencies.find(|line| is_banned(line) && !line.starts_with("quorate-evidence")), None);
}
