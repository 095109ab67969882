//! A secret in each place where a user can put one, and each slip around it. The cluster tests go on from here.

use super::*;

const SECRET: &str = "SuperS3cretValue";

/// Runs a command line beside `op.yaml`, a profile with these further values, and gives all that it printed or wrote.
fn everything(values: &str, line: &str) -> String {
    let profile = concat!(env!("CARGO_MANIFEST_DIR"), "/../../suites/operators/specimen.yaml");
    let values =
        format!("secret-values: [pin]\nvalues:\n  license: ''\n  pin: ''\n  chart: ''\n  {values}\n");
    let profile = fs::read_to_string(profile).unwrap().replace("\nvalues:\n", &format!("\n{values}"));
    let own =
        "{apiVersion: specimen.quorate.test/v1, kind: EtcdCluster, metadata: {name: a}, spec: {members: 3}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {k: SECRET}}";
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("op.yaml"), profile.replace("SECRET", SECRET)).unwrap();
    fs::write(dir.path().join("own.yaml"), own.replace("SECRET", SECRET)).unwrap();
    let line = format!("{line} --operator op.yaml --out out").replace("SECRET", SECRET);
    let (_, said) = quorate(dir.path(), &Vec::from_iter(line.split(' ')));
    let out = dir.path().join("out");
    if out.exists() { said + &tree(&out).into_values().collect::<String>() } else { said }
}

#[rstest]
#[case("", "run smoke --set license=SECRET --set chart=x-SECRET-x", "chart=x-[secret]-x")]
#[case("", "run smoke --set pin=SECRET", "pin=[secret]")]
#[case("", "run smoke --set pin=it's-SECRET", "pin=[secret]")]
#[case("", "run smoke --set chart=oci://user:SECRET@registry.invalid/a", "user:[secret]@")]
#[case("", "run smoke --shard 1/1 --set license=SECRET", "license=[secret]")]
#[case("", "run upgrade --from license=SECRET", "license=[secret]")]
#[case("", "explore --set license=SECRET", "license=[secret]")]
#[case("", "run smoke --resource own.yaml --set chart=SECRET", "chart=[secret]")]
#[case("token: SECRET", "run smoke --node-image SECRET", "--node-image [secret]")]
#[case("login: {password: SECRET}", "run smoke --set chart=SECRET", "chart=[secret]")]
#[case("", "run smoke --set chart=v1,license=SECRET", "give `license` a flag of its own")]
#[case("", "run smoke --set chart=v1,pin=SECRET", "give `pin` a flag of its own")]
#[case("", "run smoke --set pin:SECRET", "--set: expected KEY=VALUE")]
#[case("", "run smoke --set pin:SECRET==", "--set: expected KEY=VALUE")]
#[case("", "run smoke --set licnese=SECRET", "did you mean `license`")]
#[case("", "run smoke --set chart=v1 license=SECRET", "is called `license=[secret]`")]
#[case("", "run smoke --set chart=v1 pin=SECRET", "is called `pin=[secret]`")]
#[case("", "explore --set chart=v1 license=SECRET", "unexpected argument 'license=[secret]'")]
#[case("", "run smoke --seed license=SECRET", "invalid value 'license=[secret]'")]
fn a_secret_is_in_no_file_or_stream(#[case] values: &str, #[case] line: &str, #[case] instead: &str) {
    let everything = everything(values, line);
    assert!(!everything.contains(SECRET) && everything.contains(instead), "{everything:.2000}");
}

#[rstest]
#[case("password: $2y$SECRET: x")]
#[case("password: \"{SECRET\": x")]
#[case("password: {SECRET: a: b}")]
#[case("password: [a,\n    SECRET: b: c]")]
#[case("chart: oci://user:SECRET@a: b")]
#[case("env: {name: PASSWORD, value: SECRET: x}")]
#[case("{password: $2y$SECRET, 3.10: 3.10}")]
fn a_broken_file_shows_no_secret(#[case] values: &str) {
    let dir = tempfile::tempdir().unwrap();
    let text = format!("version: 1\nname: p\nstore: etcd\nvalues:\n  {values}\n");
    fs::write(dir.path().join("op.yaml"), text.replace("SECRET", SECRET)).unwrap();
    let (code, said) = quorate(dir.path(), &["validate", "op.yaml"]);
    assert!(code == 2 && said.contains("op.yaml:") && !said.contains(SECRET), "{said}");
}
