//! `quorate preflight` against the real `kubectl drain`, pod for pod, on generated cases.

mod generate;
mod rows;
mod stage;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use futures::StreamExt;
use kube::config::Kubeconfig;
use serde_json::Value;

use self::generate::{Case, Images};
use self::stage::Stage;
use crate::lab::{Lab, file, output};

/// Each case has a namespace and a pod selector of its own, so they can share a node.
const AT_ONCE: usize = 10;
const TIMEOUT: &str = "--timeout=22s";

/// Saved beside each case. With no DaemonSet at all in its input, preflight would assume that they exist.
const SYSTEM: &str = "kube-system.json";

/// The outcome of a drain, and the verdict on each pod by name.
type Verdicts = (String, BTreeMap<String, String>);

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// What kubectl did, from its own words and from the pods that are left.
fn observed(before: &[&Value], after: &[Value], succeeded: bool, said: &str) -> Verdicts {
    let refused = said.contains("cannot delete");
    let mut verdicts = BTreeMap::new();
    for pod in before {
        let (name, namespace) = (text(&pod["metadata"]["name"]), text(&pod["metadata"]["namespace"]));
        let path = format!("{namespace}/{name}");
        let names_it = |line: &str| line.split([' ', ',', ']']).any(|word| word == path);
        let error = format!("error when evicting pods/\"{name}\" -n \"{namespace}\": ");
        let left = after.iter().find(|it| it["metadata"]["uid"] == pod["metadata"]["uid"]);
        let deleted = |it: &Value| it["metadata"]["deletionTimestamp"].is_string();
        let verdict = match left {
            _ if refused && said.lines().any(|line| line.starts_with("cannot delete") && names_it(line)) => {
                "refuse"
            }
            Some(left) if refused && deleted(left) == deleted(pod) => continue,
            None => "evict",
            _ if said.contains(&format!("{error}This pod has more than one")) => "fail",
            // The list of pending pods, which ends the words of a drain that did not finish.
            _ if said.lines().any(|line| line == format!("pod/{name}")) => "wait",
            // kubectl stopped waiting for it.
            Some(left) if deleted(left) && !deleted(pod) => "evict",
            Some(_) => "skip",
        };
        verdicts.insert(name, verdict.to_owned());
    }
    let outcome = match (succeeded, refused) {
        (true, _) => "completes",
        (_, true) => "refused",
        _ if verdicts.values().any(|verdict| verdict == "fail") => "fails",
        _ => "waits",
    };
    (outcome.to_owned(), verdicts)
}

/// Which contenders go is not defined, but exactly as many must as their budget allows.
fn settle_contention(
    predicted: &mut Verdicts,
    real: &Verdicts,
    pods: &[&Value],
    after: &[Value],
    budgets: &[&Value],
) {
    for budget in budgets {
        let name = |pod: &Value| text(&pod["metadata"]["name"]);
        let contends = |pod: &&&Value| predicted.1.get(&name(pod)).is_some_and(|it| it == "contend");
        let group: Vec<&&Value> =
            pods.iter().filter(contends).filter(|pod| rows::covers(budget, pod)).collect();
        let stays = |pod: &Value| {
            after.iter().any(|it| {
                it["metadata"]["uid"] == pod["metadata"]["uid"]
                    && it["metadata"]["deletionTimestamp"].is_null()
            })
        };
        let went = group.iter().filter(|pod| !stays(pod)).count();
        if budget["status"]["disruptionsAllowed"] == went && went < group.len() {
            let seen = group.iter().filter_map(|pod| real.1.get_key_value(&name(pod)));
            let seen = seen.filter(|(_, verdict)| ["evict", "wait"].contains(&verdict.as_str()));
            predicted.1.extend(seen.map(|(name, verdict)| (name.clone(), verdict.clone())));
        }
    }
}

/// Runs one case. Gives the rows that it reached, or how the prediction differs.
async fn compare(stage: &Stage, out: &Path, case: Case) -> Result<Vec<&'static str>, String> {
    stage.set_up(&case).await;
    let kinds = "pods,poddisruptionbudgets,daemonsets,statefulsets,nodes,namespaces";
    let (_, saved) = stage.kubectl(&["get", kinds, "--namespace", &case.name, "--output=json"]).await;
    let file = out.join(format!("{}.json", case.name));
    std::fs::write(&file, &saved).unwrap();
    let worker = stage.worker();
    let args: Vec<&str> =
        [worker.as_str(), TIMEOUT].into_iter().chain(case.flags.iter().map(String::as_str)).collect();
    let mut preflight = tokio::process::Command::new(env!("CARGO_BIN_EXE_quorate"));
    let preflight = preflight
        .arg("preflight")
        .args(&args)
        .arg(&file)
        .arg(out.join(SYSTEM))
        .arg("-ojson")
        .output()
        .await
        .unwrap();
    let (succeeded, said) = stage.kubectl(&[&["drain"], args.as_slice()].concat()).await;
    let after = stage.pods(&case).await;
    stage.tear_down(&case).await;
    std::fs::write(file.with_extension("txt"), format!("{case:#?}\n{said}")).unwrap();

    let prediction: Value =
        serde_json::from_slice(&preflight.stdout).map_err(|_| format!("{preflight:?}"))?;
    let node = &prediction["nodes"][0];
    let rows = node["pods"].as_array().unwrap().iter().map(|row| (text(&row["name"]), text(&row["verdict"])));
    let mut predicted: Verdicts = (text(&node["outcome"]), rows.collect());

    let saved: Value = serde_json::from_str(&saved).unwrap();
    let of_kind =
        |kind: &'static str| saved["items"].as_array().unwrap().iter().filter(move |it| it["kind"] == kind);
    let unselected =
        |pod: &&Value| case.flags[0].ends_with("app!=w1") && pod["metadata"]["labels"]["app"] == "w1";
    let pods: Vec<&Value> = of_kind("Pod").filter(|pod| !unselected(pod)).collect();
    let budgets: Vec<&Value> = of_kind("PodDisruptionBudget").collect();
    let real = observed(&pods, &after, succeeded, &said);
    settle_contention(&mut predicted, &real, &pods, &after, &budgets);
    if predicted != real || preflight.status.success() != succeeded {
        return Err(format!("{}: predicted {predicted:?}, but kubectl {real:?}", file.display()));
    }

    let asked = |pod: &&&Value| {
        said.lines().any(|it| it == format!("evicting pod {}/{}", case.name, text(&pod["metadata"]["name"])))
    };
    let evictions = pods.iter().filter(asked).map(|pod| rows::eviction(&case, pod, &budgets));
    // In a refused drain, only the refusing pods show what the filters made of them.
    let shown = pods.iter().filter(|pod| real.1.contains_key(&text(&pod["metadata"]["name"])));
    Ok(shown.flat_map(|pod| rows::filters(&case, pod)).chain(evictions).collect())
}

/// Asserts that every case agrees, and counts how often each row was reached.
fn agree(seeds: Range<u64>) -> BTreeMap<&'static str, usize> {
    let lab = Lab::new();
    let run = lab.run("lab", &[&file("drain-lab.yaml"), "--operator", "etcd-statefulset", "--keep"]);
    let run = run.expect(0, "kept the cluster");
    let cluster = run.cluster();
    let loaded = output(
        "docker",
        &["exec", &format!("{cluster}-worker"), "ctr", "-n", "k8s.io", "images", "list", "-q"],
    );
    let idle = loaded.lines().find(|image| image.contains("/pause:")).unwrap().to_owned();
    let images = Images { idle, etcd: run.report().environment.images["store"].name.clone() };
    let kubeconfig =
        Kubeconfig::from_yaml(&output("kind", &["get", "kubeconfig", "--name", &cluster])).unwrap();

    let results: Vec<_> = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await.unwrap();
        config.proxy_url = None;
        let stage = Stage { client: config.try_into().unwrap(), cluster, images };
        let (_, daemons) =
            stage.kubectl(&["get", "daemonsets", "--namespace=kube-system", "--output=json"]).await;
        std::fs::write(run.out.join(SYSTEM), daemons).unwrap();
        let cases = futures::stream::iter(seeds).map(|seed| compare(&stage, &run.out, Case::new(seed)));
        cases.buffer_unordered(AT_ONCE).inspect(|result| println!("{result:?}")).collect().await
    });
    let differences: Vec<&String> = results.iter().filter_map(|result| result.as_ref().err()).collect();
    assert!(differences.is_empty(), "{} of {} differ: {differences:#?}", differences.len(), results.len());
    let mut reached = BTreeMap::new();
    results.into_iter().flatten().flatten().for_each(|row| *reached.entry(row).or_default() += 1);
    reached
}

#[test]
#[ignore = "in ci/groups"]
fn two_hundred_generated_drains_go_as_predicted_and_reach_every_row() {
    let reached = agree(0..200);
    println!("{reached:#?}");
    assert_eq!(rows::ALL.iter().filter(|row| !reached.contains_key(*row)).collect::<Vec<_>>(), [&""; 0]);
}
