//! Secrets that a cluster repeats: in labels, statuses, events, logs and the output of commands.

use crate::lab::{Lab, all_text, file};

#[test]
fn no_planted_secret_is_in_any_file_or_stream() {
    let lab = Lab::new();
    let labels =
        r#"labels: {app: "{{ name }}", a: "{{ values.token }}", b: "{{ values.pin }}", c: PlantedInExtras}"#;
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: own}, stringData: {k: PlantedInExtras}}";
    let profile = lab.edited_profile(
        "planted",
        &[
            // The last is a word that the cluster's own names have, and masking those must change no verdict.
            (
                "\nvalues:\n",
                "\nsecret-values: [pin]\nvalues:\n  token: PlantedInValues\n  pin: ''\n  password: quorate\n",
            ),
            (r#"labels: {app: "{{ name }}"}"#, labels),
            ("- --data-dir=/data/etcd", "- --data-dir=/data/{{ values.token }}-{{ values.pin }}"),
            ("extras:\n", &format!("extras:\n  - {secret}\n")),
        ],
    );
    let run =
        lab.run("planted", &[&file("telltale.yaml"), "--operator", &profile, "--set", "pin=PlantedBySet"]);
    let run = run.expect(0, "printed: [secret] [secret]");
    let (everything, events) =
        (all_text(&run.out) + &run.said, all_text(&run.out.join("telltale/events.jsonl")));
    assert_eq!(everything.lines().find(|line| line.contains("Planted")), None);
    assert!(["a", "b", "c", "late"].iter().all(|label| events.contains(&format!(r#""{label}":"[secret]""#))));
    assert!(all_text(&run.out.join("telltale/logs")).contains("/data/[secret]-[secret]"));
}
