//! The `install` section, and where paths start from.

use std::time::Duration;

use quorate_plan::{Helm, Source};
use rstest::rstest;
use serde_json::json;

use super::*;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("operator.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: a}}");
    folder.write("empty.yaml", "");
    folder.write("overlay/kustomization.yaml", "resources: []");
    folder.write("chart/Chart.yaml", "name: chart");
    folder.write("image.tar", "");
    folder
}

#[test]
fn every_source_is_read() {
    let folder = folder();
    let text = "\
images: {operator: ./image.tar, side-car: 'registry.test:5000/a/b:1'}
install:
  - {name: a, manifest: operator.yaml, replace-images: {controller: '{{ images.side_car.ref }}'}}
  - {name: b, manifest: 'https://example.test/all.yaml', namespace: system, wait: {timeout: 9s}}
  - {name: c, kustomize: overlay}
  - {name: d, kustomize: 'https://example.test/repo//config?ref=v1'}
  - {name: e, helm: {chart: chart, values: {tag: '{{ images.operator.tag }}'}}}";
    let plan = folder.plan(text, &[]).unwrap();
    assert_eq!(plan.images["operator"], folder.path("image.tar").display().to_string());
    assert_eq!(plan.images["side-car"], "registry.test:5000/a/b:1");
    let [a, b, c, d, e] = &render(&plan).install[..] else { panic!("expected five steps") };
    assert!(matches!(&a.source, Source::Objects(objects) if objects[0]["kind"] == "Pod"));
    assert_eq!((a.namespace.as_str(), a.timeout), ("default", Duration::from_secs(180)));
    assert_eq!(a.replace_images["controller"], "local/side-car:abc");
    assert_eq!(b.source, Source::Url("https://example.test/all.yaml".to_owned()));
    assert_eq!((b.namespace.as_str(), b.timeout), ("system", Duration::from_secs(9)));
    assert_eq!(c.source, Source::Kustomize(folder.path("overlay").display().to_string()));
    assert_eq!(d.source, Source::Kustomize("https://example.test/repo//config?ref=v1".to_owned()));
    let Source::Helm(helm) = &e.source else { panic!("{e:?}") };
    assert_eq!((PathBuf::from(&helm.chart), helm.release.as_str()), (folder.path("chart"), "e"));
    assert_eq!(helm.values, json!({"tag": "abc"}));
}

#[test]
fn one_set_turns_a_published_chart_into_a_local_one() {
    let folder = folder();
    let text = "values: {chart: etcd}
install: [{name: a, helm: {chart: '{{ values.chart }}', repo: 'https://example.test', version: '1.0'}}]";
    let helm = |chart| match render(&folder.plan(text, &[("chart", chart)]).unwrap()).install.remove(0).source
    {
        Source::Helm(Helm { chart, repo, version, .. }) => (chart, repo.is_some(), version.is_some()),
        other => panic!("{other:?}"),
    };
    let local = folder.path("chart").display().to_string();
    assert_eq!(helm("etcd"), ("etcd".to_owned(), true, true));
    assert_eq!(helm("oci://example.test/etcd"), ("oci://example.test/etcd".to_owned(), false, true));
    assert_eq!(helm(&local), (local.clone(), false, false));
}

#[test]
fn only_a_whole_path_from_set_starts_at_the_working_directory() {
    let folder = folder();
    let plan = |manifest: &str, set: &[(&str, &str)]| {
        folder.plan(
            &format!("values: {{file: operator.yaml}}\ninstall: [{{name: a, manifest: '{manifest}'}}]"),
            set,
        )
    };
    let set = [("file", "operator.yaml")];
    assert!(plan("{{ values.file }}", &[]).is_ok());
    assert!(plan("./{{ values.file }}", &set).is_ok());
    assert!(plan("operator.yaml", &set).is_ok());
    let looked_for = std::env::current_dir().unwrap().join("operator.yaml").display().to_string();
    assert_refused(&plan("{{ values.file }}", &set).unwrap_err(), "p.yaml:7", &looked_for, "");
}

#[rstest]
#[case("name: b", "exactly one of", "")]
#[case("name: b, manifest: operator.yaml, kustomize: overlay", "exactly one of", "")]
#[case("name: a, objects: []", "also called `a`", "")]
#[case("name: b, manifests: operator.yaml", "`manifests`", "manifest")]
#[case("name: b, manifest: absent.yaml", "cannot read", "")]
#[case("name: b, manifest: empty.yaml", "holds no objects", "")]
#[case("name: b, manifest: overlay", "is a kustomization", "kustomize")]
#[case("name: b, manifest: 'http://example.test/a'", "must start with https://", "")]
#[case("name: b, kustomize: chart", "kustomization.yaml", "")]
#[case("name: b, helm: {chart: overlay}", "Chart.yaml", "")]
#[case("name: b, helm: {chart: --debug, repo: 'https://example.test'}", "cannot read", "")]
#[case("name: b, helm: {chart: chart, version: 1.10}", "expected text", "")]
#[case("name: b, helm: {chart: chart}, replace-images: {a: b}", "not for Helm", "")]
#[case("name: b, objects: [{kind: Pod}]", "needs `apiVersion`", "")]
#[case("name: b, objects: [], wait: {for: [{condition: Ready}]}", "must name its `object`", "")]
#[case("name: b, objects: [], namespace: '{{ namespace }}'", "`namespace` is not known in `install`", "")]
fn a_bad_step_is_refused(#[case] step: &str, #[case] cause: &str, #[case] suggestion: &str) {
    let error =
        folder().plan(&format!("install:\n- {{name: a, objects: []}}\n- {{{step}}}"), &[]).unwrap_err();
    assert_refused(&error, "p.yaml:8", cause, suggestion);
}

#[rstest]
#[case("manifest: operator.yaml", "operator.yaml")]
#[case("kustomize: overlay", "overlay/kustomization.yaml")]
#[case("helm: {chart: chart}", "chart/Chart.yaml")]
fn a_local_file_that_does_not_parse_is_refused(#[case] source: &str, #[case] file: &str) {
    let folder = folder();
    folder.write(file, "a: 1\na: 2");
    let error = folder.plan(&format!("install: [{{name: a, {source}}}]"), &[]).unwrap_err();
    assert_refused(&error, &format!("{file}:2"), "duplicate key", "");
}

#[test]
fn a_value_command_is_found_from_the_profiles_folder_or_refused() {
    let folder = folder();
    let issuer = folder.write("issuer", "").display().to_string();
    let plan = |command: &str| {
        folder.plan(
            &format!("install: [{{name: a, helm: {{chart: chart, value-commands: {{a.b: {command}}}}}}}]"),
            &[],
        )
    };
    let Source::Helm(helm) = render(&plan("[./issuer, a/b]").unwrap()).install.remove(0).source else {
        panic!()
    };
    assert_eq!(helm.value_commands["a.b"], [&issuer, "a/b"]);
    assert!(plan("[cat]").is_ok());
    assert!(plan("[./none]").unwrap_err().to_string().contains("cannot read"));
    assert!(plan("[]").unwrap_err().to_string().contains("needs a program"));
}
