//! A saved cluster is as good as a new one, and is never trusted once it is stale or damaged.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::effects::faults;
use crate::lab::{Lab, Run, file, inventory};

pub const REVIVED: &str = "from its saved state";

fn idle(lab: &Lab, name: &str) -> Run {
    lab.run(name, &[&file("idle.yaml"), "--operator", "etcd-statefulset"]).expect(0, "1 passed")
}

fn saved(lab: &Lab) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(lab.dir.path()).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.parent().unwrap().ends_with("saved")).collect()
}

#[test]
fn a_second_run_starts_from_a_saved_cluster_whose_keys_are_private_and_which_clean_removes() {
    let (lab, before) = (Lab::new(), inventory());
    let first = idle(&lab, "first");
    assert!(!first.said.contains(REVIVED) && inventory() == before);
    let [folder] = &saved(&lab)[..] else { panic!("{:?}", saved(&lab)) };
    for path in [folder.parent().unwrap(), &folder.join(format!("{}-control-plane", first.cluster()))] {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }

    // With another operator, since none is saved.
    let second = lab.run("second", &[&file("idle.yaml")]).expect(0, REVIVED);
    assert!(second.cluster() == first.cluster() && !second.said.contains("anew"));
    assert!(
        lab.clean().contains("removed the saved state") && saved(&lab).is_empty() && inventory() == before
    );
}

#[test]
#[ignore = "in ci/groups"]
fn a_stale_or_damaged_one_is_rebuilt() {
    let lab = Lab::new();
    let name = idle(&lab, "first").cluster();
    let (index, archive) = (saved(&lab)[0].join("saved.json"), saved(&lab)[0].join(format!("{name}-worker")));
    fs::write(&archive, &fs::read(&archive).unwrap()[..512]).unwrap();
    assert!(idle(&lab, "damaged").said.contains("-worker is damaged"));

    // A whole archive from which no kubelet starts shows only once the nodes are up.
    let edit = |change: &dyn Fn(&mut serde_json::Value)| {
        let mut content = serde_json::from_slice(&fs::read(&index).unwrap()).unwrap();
        change(&mut content);
        fs::write(&index, content.to_string()).unwrap();
    };
    fs::copy(&archive, saved(&lab)[0].join(format!("{name}-control-plane"))).unwrap();
    edit(&|it| {
        it["archives"][format!("{name}-control-plane")] = it["archives"][format!("{name}-worker")].clone()
    });
    assert!(idle(&lab, "useless").said.contains("building it anew"));

    edit(&|it| {
        it["made"]["secs_since_epoch"] = (it["made"]["secs_since_epoch"].as_u64().unwrap() - 86_400).into()
    });
    let stale = idle(&lab, "stale");
    assert!(
        !stale.said.contains(REVIVED) && saved(&lab).len() == 1 && saved(&lab)[0].ends_with(stale.cluster())
    );
}

#[test]
#[ignore = "in ci/groups"]
fn nodes_of_a_saved_cluster_can_be_stopped_and_replaced_on_other_addresses() {
    let lab = Lab::new();
    lab.run("first", &["expand-fixed"]).expect(0, "1 passed");
    // It takes the range of addresses that the first cluster had.
    crate::lab::output("docker", &["network", "create", "in-the-way"]);
    let run = lab.run("second", &[&file("every-fault-2.yaml"), "--from", "defect=rebasing-budget"]);
    crate::lab::output("docker", &["network", "rm", "in-the-way"]);
    let run = run.expect(0, REVIVED);
    assert!(!run.said.contains("anew"));
    let record = run.record();
    faults(&record).iter().for_each(|held| held.assert_took_hold(&record));
}
