use std::collections::BTreeSet;
use std::path::Path;

use quorate_plan::{Profile, Role, Storage};
use rstest::rstest;

use super::fault::PlannedFault;
use super::schedule::{Round, Schedule};
use super::shrink::{Outcome, ShrinkStatus, shrink, smaller};
use super::*;

fn space(profile: &str, cluster: &str, members: u32) -> SearchSpace {
    SearchSpace::new(Profile::find(profile).unwrap(), Vec::new(), cluster.to_owned(), members).unwrap()
}

fn generate(space: &SearchSpace, seed: u64, count: usize) -> Vec<Schedule> {
    let mut generator = space.generator(seed);
    (0..count).map(|_| generator.generate(&space.idle.0, &|it| space.applies(it)).unwrap()).collect()
}

fn fault(kind: Kind, role: Role) -> PlannedFault {
    let text = kind.replace("ROLE", &serde_json::json!(role).to_string());
    let role = (!kind.starts_with("scale") && ![KILL_OPERATOR, API_OUTAGE].contains(&kind)).then_some(role);
    PlannedFault::new(0, role, quorate_evidence::input::parse_yaml(&text).unwrap().remove(0)).unwrap()
}

/// The kinds in a schedule whose faults all take the leader.
fn kinds(schedule: &Schedule) -> Vec<Kind> {
    let all = [KILL, STALL, CUT, WIPE, DRAIN, KILL_OPERATOR];
    schedule.faults().map(|it| all.into_iter().find(|kind| fault(kind, L) == *it).unwrap()).collect()
}

fn schedule(members: u32, storage: Storage, rounds: &[&[(Kind, Role)]]) -> Schedule {
    let round = |faults: &&[(Kind, Role)]| Round {
        faults: faults.iter().map(|&(kind, role)| fault(kind, role)).collect(),
        hold: 3,
    };
    Schedule { workers: 5, members, storage, rounds: rounds.iter().map(round).collect() }
}

/// A step, with `ROLE` for its members.
type Kind = &'static str;

const KILL: Kind = "pod-kill: {member: ROLE}";
const STALL: Kind = "member-stall: {member: ROLE}";
const CUT: Kind = "partition: {member: ROLE}";
const CUT_INBOUND: Kind = "partition: {member: ROLE, direction: inbound}";
const WIPE: Kind = "data-wipe: {member: ROLE}";
const DRAIN: Kind = "drain: {node: {hosting: ROLE}}";
const KUBELET_ROLLOUT: Kind = "kubelet-rollout: {batch: 1%, gate: true}";
const FREEZE: Kind = "kubelet-hang: {node: {hosting: ROLE}}";
const LOSE_NODE: Kind = "node-stop: {node: {hosting: ROLE}, mode: for-good}";
const POWER_CUT: Kind = "node-stop: {node: {hosting: ROLE}}";
const FILL_QUOTA: Kind = "fill: {space: quota}";
const KILL_OPERATOR: Kind = "operator-kill: {}";
const API_OUTAGE: Kind = "api-outage: {}";
const L: Role = Role::Leader;

#[rstest]
#[case("specimen", "three-workers", 3)]
#[case("specimen", "five-workers", 3)]
#[case("specimen", "five-workers", 5)]
#[case("specimen", "three-workers", 1)]
#[case("typesense-statefulset", "three-workers", 3)]
fn whatever_is_generated_or_shrunk_is_a_scenario_that_applies(
    #[case] profile: &str,
    #[case] cluster: &str,
    #[case] members: u32,
) {
    let space = space(profile, cluster, members);
    for generated in generate(&space, 1, 6) {
        for schedule in smaller(&generated, 2).into_iter().chain([generated]) {
            let text = space.text(&schedule, "trial", "a: \"b\"");
            let plan = space.plan(&text, Path::new("s.yaml")).unwrap_or_else(|error| panic!("{text}{error}"));
            assert_eq!(plan.skipped(), None, "{text}");
            assert_eq!(plan.scenario.steps.len(), schedule.steps(space.recovery()).len());
        }
    }
}

#[test]
fn a_seed_gives_the_same_schedules_and_soon_every_fault() {
    let space = space("specimen", "five-workers", 3);
    let generated = generate(&space, 7, 20);
    assert_eq!(generated[..2], generate(&space, 7, 2));
    assert_ne!(generated[..2], generate(&space, 8, 2));
    let forms: BTreeSet<usize> = generated.iter().flat_map(Schedule::faults).map(|it| it.form).collect();
    let missing: Vec<_> =
        space.candidates.iter().map(|it| &it[0]).filter(|it| !forms.contains(&it.form)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn a_profile_is_spared_what_it_does_not_promise_and_what_is_excluded() {
    let mut space = space("etcd-statefulset", "three-workers", 3);
    space.exclude("drain");
    let names: BTreeSet<&str> =
        generate(&space, 3, 8).iter().flat_map(Schedule::faults).map(|it| it.spec.key()).collect();
    assert!(names.contains("pod-kill") && names.contains("node-stop"), "{names:?}");
    for fault in ["data-wipe", "node-replace", "scale", "operator-kill", "drain"] {
        assert!(!names.contains(fault), "{fault}");
    }
}

#[rstest]
#[case::minority(5, Storage::Memory, &[(KILL, L), (STALL, L)], Some("repair"))]
#[case::too_many(3, Storage::Persistent, &[(KILL, L), (STALL, L)], None)]
#[case::all_with_their_disks(3, Storage::Persistent, &[(KILL, Role::All)], Some(""))]
#[case::all_in_memory(3, Storage::Memory, &[(KILL, Role::All)], None)]
#[case::a_wipe_without_a_quorum(3, Storage::Persistent, &[(WIPE, L), (CUT, Role::Majority)], None)]
#[case::guarded(3, Storage::Persistent, &[(DRAIN, L), (DRAIN, L)], Some("budget"))]
#[case::no_budget_guards_against_a_kill(3, Storage::Persistent, &[(DRAIN, L), (KILL, L)], None)]
#[case::the_budget_cannot_know(5, Storage::Persistent, &[(STALL, L), (DRAIN, L)], None)]
#[case::a_lone_member(3, Storage::Persistent, &[("scale: {members: 1}", L), (DRAIN, L)], None)]
#[case::cut_off_from_nobody(1, Storage::Persistent, &[(CUT, Role::Majority)], None)]
#[case::a_rollout_that_ignores_a_loss(5, Storage::Persistent, &[(STALL, L), (KUBELET_ROLLOUT, L)], None)]
#[case::the_leader_may_be_on_the_hung_node(5, Storage::Persistent, &[(FREEZE, Role::Last), (KILL, L)], None)]
#[case::a_follower_is_not(5, Storage::Persistent, &[(FREEZE, L), (KILL, Role::Follower)], Some(""))]
#[case::a_kill_needs_no_control_plane(3, Storage::Persistent, &[(API_OUTAGE, L), (KILL, L)], Some(""))]
#[case::a_drain_does(3, Storage::Persistent, &[(API_OUTAGE, L), (DRAIN, L)], None)]
#[case::no_node_left(5, Storage::Memory, &[(LOSE_NODE, L)], None)]
#[case::a_node_left(3, Storage::Memory, &[(LOSE_NODE, L)], Some("repair"))]
fn a_round_is_fair_only_under_the_promises_that_it_names(
    #[case] members: u32,
    #[case] storage: Storage,
    #[case] faults: &[(Kind, Role)],
    #[case] needs: Option<&str>,
) {
    let schedule = schedule(members, storage, &[faults]);
    assert_eq!(schedule.is_fair().then(|| schedule.needs().join(" ")).as_deref(), needs);
}

#[rstest]
#[case::growth("scale: {members: 5}")]
#[case::a_repair(WIPE)]
#[case::a_loss_that_an_operator_may_repair(POWER_CUT)]
fn a_quota_is_filled_only_once_no_member_can_join(#[case] kind: Kind) {
    let (fill, other): (&[_], &[_]) = (&[(FILL_QUOTA, Role::All)], &[(kind, L)]);
    assert!(schedule(3, Storage::Persistent, &[other, fill]).is_fair());
    assert!(!schedule(3, Storage::Persistent, &[fill, other]).is_fair());
}

#[rstest]
#[case(KILL, L, None)]
#[case(CUT_INBOUND, Role::Follower, Some("hold: 8s"))]
#[case(CUT, Role::Majority, Some("hold: 11s"))]
fn the_next_round_waits_out_what_health_does_not_show(
    #[case] kind: Kind,
    #[case] role: Role,
    #[case] rest: Option<&str>,
) {
    let steps =
        schedule(3, Storage::Persistent, &[&[(kind, role)], &[(KILL, L)]]).steps(Duration::from_secs(9));
    let after_health = steps.iter().skip_while(|(_, step)| step["settle"][0] != "healthy").nth(1).unwrap();
    assert_eq!((after_health.0 == 0).then(|| flow::line(&after_health.1)).as_deref(), rest);
}

/// Shrinks against a rule in place of a cluster, and gives the kinds that are left and the number of trials.
async fn shrunk(
    fails: impl Fn(&[Kind]) -> bool,
    suspect: usize,
    time: usize,
) -> (Vec<Kind>, ShrinkStatus, usize) {
    let rounds: [&[(Kind, Role)]; 4] = [
        &[(WIPE, L)],
        &[(CUT, L), (KILL_OPERATOR, L)],
        &[(KILL, L), (KILL_OPERATOR, L), (DRAIN, L)],
        &[(STALL, L)],
    ];
    let mut trials = 0;
    let (least, status) =
        shrink(schedule(3, Storage::Persistent, &rounds), suspect, async |it: &Schedule| {
            assert!(it.is_fair());
            trials += 1;
            match fails(&kinds(it)) {
                _ if trials > time => Outcome::Stopped,
                true => Outcome::Failed(it.rounds.len().saturating_sub(1)),
                false => Outcome::Other,
            }
        })
        .await;
    (kinds(&least), status, trials)
}

#[tokio::test]
async fn a_failure_within_one_round_takes_few_trials() {
    let (kinds, status, trials) = shrunk(|it| it.contains(&KILL), 2, 99).await;
    assert_eq!((kinds, status), (vec![KILL], ShrinkStatus::Least));
    assert!(trials <= 5, "{trials}");
}

#[tokio::test]
async fn a_cause_in_an_earlier_round_is_kept() {
    let (kinds, status, _) = shrunk(|it| it.contains(&WIPE) && it.contains(&DRAIN), 2, 99).await;
    assert_eq!((kinds, status), (vec![WIPE, DRAIN], ShrinkStatus::Least));
}

#[tokio::test]
async fn a_failure_that_needs_no_fault_blames_none() {
    assert_eq!(shrunk(|_| true, 3, 99).await.0, [""; 0]);
}

#[tokio::test]
async fn what_never_fails_again_or_runs_out_of_time_is_not_called_least() {
    let (kinds, status, trials) = shrunk(|_| false, 2, 99).await;
    assert_eq!((kinds.len(), status, trials), (7, ShrinkStatus::Unconfirmed, 2));
    let (kinds, status, _) = shrunk(|it| it.contains(&KILL), 2, 1).await;
    assert_eq!((kinds, status), (vec![KILL, KILL_OPERATOR, DRAIN], ShrinkStatus::Unfinished));
}

#[tokio::test]
async fn a_rerun_without_a_verdict_does_not_say_that_the_failure_went_away() {
    let once = schedule(3, Storage::Persistent, &[&[(KILL, L)]]);
    assert_eq!(shrink(once, 0, async |_: &Schedule| Outcome::Open).await.1, ShrinkStatus::Unfinished);
}

#[rstest]
fn text_stays_text_in_a_schedules_file(
    #[values("", "no", "010", "1e3", "null", "-", "%", "a: b", "#x", "a\nb")] text: &str,
) {
    let value = serde_json::json!({"about": text});
    assert_eq!(quorate_evidence::input::parse_yaml(&flow::line(&value)).unwrap(), [value]);
}
