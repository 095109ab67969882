use std::collections::BTreeSet;
use std::path::Path;

use quorate_plan::{Profile, Role, Storage};
use rstest::rstest;

use super::blow::{Blow, Kind, Kind::*};
use super::schedule::{Round, Schedule};
use super::shrink::{Outcome, Standing, shrink, smaller};
use super::*;

fn ground(profile: &str, cluster: &str, members: u32) -> Ground {
    Ground::new(Profile::find(profile).unwrap(), Vec::new(), cluster.to_owned(), members).unwrap()
}

fn deal(ground: &Ground, seed: u64, count: usize) -> Vec<Schedule> {
    let mut dealer = ground.dealer(seed);
    (0..count).map(|_| dealer.deal(&ground.idle.0, &|it| ground.applies(it)).unwrap()).collect()
}

fn schedule(members: u32, storage: Storage, rounds: &[&[(Kind, Role)]]) -> Schedule {
    let round = |blows: &&[(Kind, Role)]| Round {
        blows: blows.iter().map(|&(kind, role)| Blow { kind, role }).collect(),
        hold: 3,
    };
    Schedule { workers: 5, members, storage, rounds: rounds.iter().map(round).collect() }
}

const L: Role = Role::Leader;

#[rstest]
#[case("specimen", "three-workers", 3)]
#[case("specimen", "five-workers", 3)]
#[case("specimen", "five-workers", 5)]
#[case("specimen", "three-workers", 1)]
#[case("typesense-statefulset", "three-workers", 3)]
fn whatever_is_dealt_or_shrunk_is_a_scenario_that_applies(
    #[case] profile: &str,
    #[case] cluster: &str,
    #[case] members: u32,
) {
    let ground = ground(profile, cluster, members);
    for dealt in deal(&ground, 1, 6) {
        for schedule in smaller(&dealt, 2).into_iter().chain([dealt]) {
            let text = ground.text(&schedule, "trial", "a: \"b\"");
            let plan =
                ground.plan(&text, Path::new("s.yaml")).unwrap_or_else(|error| panic!("{text}{error}"));
            assert_eq!(plan.skipped, None, "{text}");
            assert_eq!(plan.scenario.steps.len(), schedule.steps(ground.recovery()).len());
        }
    }
}

#[test]
fn a_seed_gives_the_same_schedules_and_soon_every_fault() {
    let ground = ground("specimen", "five-workers", 3);
    let dealt = deal(&ground, 7, 20);
    assert_eq!(dealt[..2], deal(&ground, 7, 2));
    assert_ne!(dealt[..2], deal(&ground, 8, 2));
    let missing: Vec<&Kind> = ground
        .deck
        .iter()
        .filter(|kind| !dealt.iter().flat_map(Schedule::kinds).any(|it| it == **kind))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn a_profile_is_spared_what_it_does_not_promise_and_what_is_excluded() {
    let mut ground = ground("etcd-statefulset", "three-workers", 3);
    ground.exclude("drain");
    let names: BTreeSet<&str> =
        deal(&ground, 3, 8).iter().flat_map(Schedule::kinds).map(Kind::name).collect();
    assert!(names.contains("pod-kill") && names.contains("node-stop"), "{names:?}");
    for fault in ["data-wipe", "node-replace", "scale", "operator-kill", "drain"] {
        assert!(!names.contains(fault), "{fault}");
    }
}

#[rstest]
#[case::minority(5, Storage::Memory, &[(Kill, L), (Stall, L)], Some("repair"))]
#[case::too_many(3, Storage::Persistent, &[(Kill, L), (Stall, L)], None)]
#[case::all_with_their_disks(3, Storage::Persistent, &[(Kill, Role::All)], Some(""))]
#[case::all_in_memory(3, Storage::Memory, &[(Kill, Role::All)], None)]
#[case::a_wipe_without_a_quorum(3, Storage::Persistent, &[(Wipe, L), (Cut, Role::Majority)], None)]
#[case::guarded(3, Storage::Persistent, &[(Drain, L), (Drain, L)], Some("budget"))]
#[case::no_budget_guards_against_a_kill(3, Storage::Persistent, &[(Drain, L), (Kill, L)], None)]
#[case::the_budget_cannot_know(5, Storage::Persistent, &[(Stall, L), (Drain, L)], None)]
#[case::a_lone_member(3, Storage::Persistent, &[(Scale(1), L), (Drain, L)], None)]
#[case::cut_off_from_nobody(1, Storage::Persistent, &[(Cut, Role::Majority)], None)]
#[case::a_rollout_that_ignores_a_loss(5, Storage::Persistent, &[(Stall, L), (KubeletRollout, L)], None)]
#[case::the_leader_may_be_on_the_hung_node(5, Storage::Persistent, &[(Freeze, Role::Last), (Kill, L)], None)]
#[case::a_follower_is_not(5, Storage::Persistent, &[(Freeze, L), (Kill, Role::Follower)], Some(""))]
#[case::no_node_left(5, Storage::Memory, &[(LoseNode, L)], None)]
#[case::a_node_left(3, Storage::Memory, &[(LoseNode, L)], Some("repair"))]
fn a_round_is_fair_only_under_the_promises_that_it_names(
    #[case] members: u32,
    #[case] storage: Storage,
    #[case] blows: &[(Kind, Role)],
    #[case] needs: Option<&str>,
) {
    let schedule = schedule(members, storage, &[blows]);
    assert_eq!(schedule.is_fair().then(|| schedule.needs().join(" ")).as_deref(), needs);
}

#[rstest]
#[case::growth(Scale(5))]
#[case::a_repair(Wipe)]
#[case::a_loss_that_an_operator_may_repair(PowerCut)]
fn a_quota_is_filled_only_once_no_member_can_join(#[case] kind: Kind) {
    let (fill, other): (&[_], &[_]) = (&[(FillQuota, Role::All)], &[(kind, L)]);
    assert!(schedule(3, Storage::Persistent, &[other, fill]).is_fair());
    assert!(!schedule(3, Storage::Persistent, &[fill, other]).is_fair());
}

#[rstest]
#[case(Kill, L, None)]
#[case(CutInbound, Role::Follower, Some("hold: 8s"))]
#[case(Cut, Role::Majority, Some("hold: 11s"))]
fn the_next_round_waits_out_what_health_does_not_show(
    #[case] kind: Kind,
    #[case] role: Role,
    #[case] rest: Option<&str>,
) {
    let steps =
        schedule(3, Storage::Persistent, &[&[(kind, role)], &[(Kill, L)]]).steps(Duration::from_secs(9));
    let after_health = steps.iter().skip_while(|(_, step)| !step.contains("healthy")).nth(1).unwrap();
    assert_eq!((after_health.0 == 0).then_some(after_health.1.as_str()), rest);
}

/// Shrinks against a rule in place of a cluster, and gives the kinds that are left and the number of trials.
async fn shrunk(
    fails: impl Fn(&[Kind]) -> bool,
    suspect: usize,
    time: usize,
) -> (Vec<Kind>, Standing, usize) {
    let rounds: [&[(Kind, Role)]; 4] = [
        &[(Wipe, L)],
        &[(Cut, L), (KillOperator, L)],
        &[(Kill, L), (KillOperator, L), (Drain, L)],
        &[(Stall, L)],
    ];
    let mut trials = 0;
    let (least, standing) =
        shrink(schedule(3, Storage::Persistent, &rounds), suspect, async |it: &Schedule| {
            assert!(it.is_fair());
            trials += 1;
            match fails(&it.kinds().collect::<Vec<_>>()) {
                _ if trials > time => Outcome::Stopped,
                true => Outcome::Failed(it.rounds.len().saturating_sub(1)),
                false => Outcome::Other,
            }
        })
        .await;
    (least.kinds().collect(), standing, trials)
}

#[tokio::test]
async fn a_failure_within_one_round_takes_few_trials() {
    let (kinds, standing, trials) = shrunk(|it| it.contains(&Kill), 2, 99).await;
    assert_eq!((kinds, standing), (vec![Kill], Standing::Least));
    assert!(trials <= 5, "{trials}");
}

#[tokio::test]
async fn a_cause_in_an_earlier_round_is_kept() {
    let (kinds, standing, _) = shrunk(|it| it.contains(&Wipe) && it.contains(&Drain), 2, 99).await;
    assert_eq!((kinds, standing), (vec![Wipe, Drain], Standing::Least));
}

#[tokio::test]
async fn a_failure_that_needs_no_fault_blames_none() {
    assert_eq!(shrunk(|_| true, 3, 99).await.0, []);
}

#[tokio::test]
async fn what_never_fails_again_or_runs_out_of_time_is_not_called_least() {
    let (kinds, standing, trials) = shrunk(|_| false, 2, 99).await;
    assert_eq!((kinds.len(), standing, trials), (7, Standing::Unconfirmed, 2));
    let (kinds, standing, _) = shrunk(|it| it.contains(&Kill), 2, 1).await;
    assert_eq!((kinds, standing), (vec![Kill, KillOperator, Drain], Standing::Unfinished));
}

#[tokio::test]
async fn a_rerun_without_a_verdict_does_not_say_that_the_failure_went_away() {
    let once = schedule(3, Storage::Persistent, &[&[(Kill, L)]]);
    assert_eq!(shrink(once, 0, async |_: &Schedule| Outcome::Open).await.1, Standing::Unfinished);
}
