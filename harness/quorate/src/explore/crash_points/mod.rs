//! `explore --crash-points`: one scenario, run once for each of the operator's writes and watches.

mod finding;
mod points;
mod trial;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use quorate_evidence::{EndState, Header, Record};
use quorate_judge::{Summary, Verdict};
use quorate_plan::{Plan, Profile, Scenario};

pub(crate) use self::finding::Finding;
use self::points::{Survey, points};
use self::trial::Trial;
use super::{Error, FILE};
use crate::run::{self, Batch, Earlier, Extras, Options, Shard, Whole};

/// The folder of the undisturbed runs, within the output folder. No scenario can have this name.
const UNDISTURBED: &str = "_undisturbed";

pub(crate) struct Search<'a> {
    pub scenario: &'a Scenario,
    pub profile: &'a Profile,
    pub set: &'a [(String, String)],
    pub loses_answers: bool,
    /// No trial is begun after this long.
    pub time: Duration,
}

pub(crate) enum Outcome {
    /// The scenario does not pass by itself, as the reports in this folder say.
    Unsound(Summary, PathBuf),
    Explored(Summary, Vec<Finding>),
}

/// The folder whose runs have the seed that a search was started with.
pub(crate) fn first_runs(out: &Path) -> PathBuf {
    out.join(UNDISTURBED)
}

impl Search<'_> {
    /// The plan of the scenario by itself, unless it cannot have crash points.
    pub fn plan(&self) -> Result<Plan, Error> {
        let plan = Plan::new(self.scenario, self.profile, self.set, None).map_err(Box::new)?;
        let trial = Trial::at(self.scenario, points::Point::Stale("pods".to_owned()), Duration::from_secs(1));
        match self.plan_of(&trial.text(None), Path::new("the scenario with a crash point"))?.skipped() {
            Some(reason) => Err(Error::NoPoints(self.scenario.name.clone(), reason.to_owned())),
            None if self.scenario.end_state.is_some() => Err(Error::NoPoints(
                self.scenario.name.clone(),
                "it has an `end-state`, which the search makes itself".to_owned(),
            )),
            None => Ok(plan),
        }
    }

    fn plan_of(&self, text: &str, path: &Path) -> Result<Plan, Error> {
        Ok(Scenario::parse(text, path)
            .and_then(|it| Plan::new(&it, self.profile, self.set, None))
            .map_err(Box::new)?)
    }

    /// `plan` is what [`Self::plan`] has given.
    pub async fn run(&self, plan: Plan, options: &Options) -> Result<Outcome, Error> {
        let (until, out) = (Instant::now().checked_add(self.time), first_runs(&options.out));
        let extras = Extras { api_proxy: true, ..options.extras };
        let twice = Options {
            out,
            repeat: 2,
            shard: None,
            reads_objects: true,
            fail_fast: true,
            extras,
            ..options.clone()
        };
        if options.earlier == Earlier::MoveAside && run::holds_reports(&options.out) {
            // The passes of an earlier search must not show if this one ends before its trials.
            run::run_batch(&[], Batch::default(), options).await?;
        }
        let summary = run::run(&[plan], &twice).await?;
        let ([one, other], Verdict::Pass) = (&summary.runs[..], summary.verdict()) else {
            return Ok(Outcome::Unsound(summary, twice.out));
        };
        let [one, other] = [one, other].map(|run| Record::read(&twice.out.join(run.title())));
        let surveys = [Survey::of(&one?), Survey::of(&other?)];
        let expected = EndState::common_to(&surveys[0].objects, &surveys[1].objects);
        let open =
            String::from_iter(expected.nothing_else_but.iter().flatten().map(|it| format!("\n  {it}")));
        if !open.is_empty() {
            run::notice(options, &format!("these differ between the two runs, and are not compared:{open}"));
        }
        let (trials, others) = self.trials(&surveys, options)?;

        let texts: Vec<String> =
            trials.iter().map(|it| it.text(Some(&expected).filter(|it| !it.has.is_empty()))).collect();
        let plan = |(trial, text): (&Trial<'_>, &String)| {
            self.plan_of(text, &options.out.join(&trial.name).join(FILE))
        };
        let plans = trials.iter().zip(&texts).map(plan).collect::<Result<Vec<_>, _>>()?;
        let files = trials
            .iter()
            .zip(&texts)
            .map(|(trial, text)| (trial.name.as_str(), (FILE, text.as_str())))
            .collect();
        let options = &Options { extras, ..options.clone() };
        let batch = Batch { whole: options.shard.map(|shard| self.whole(shard, &others)), until, files };
        let summary = run::run_batch(&run::schedule(&plans, options), batch, options).await?;

        let mut findings = Vec::new();
        for (trial, run) in trials.iter().zip(&summary.runs) {
            findings.extend(finding::write(trial, run, &surveys[0], &options.out.join(run.title()))?);
        }
        Ok(Outcome::Explored(summary, findings))
    }

    /// Those of this shard, and those that it leaves to others.
    fn trials(
        &self,
        surveys: &[Survey; 2],
        options: &Options,
    ) -> Result<(Vec<Trial<'_>>, Vec<Trial<'_>>), Error> {
        let (points, by_chance) = points(surveys, self.loses_answers);
        if !points.iter().any(|it| matches!(it, points::Point::Crash(_))) {
            let why = "there is no write that the operator made in both runs of its steps";
            return Err(Error::NoPoints(self.scenario.name.clone(), why.to_owned()));
        }
        let patience = Duration::from_secs(60 * (surveys[0].time.max(surveys[1].time).as_secs() / 30 + 2));
        let mut trials: Vec<Trial<'_>> =
            points.into_iter().map(|it| Trial::at(self.scenario, it, patience)).collect();
        let mut notice = format!(
            "{} writes and {} watches make {} trials",
            surveys[0].writes.len(),
            surveys[0].watched.len(),
            trials.len()
        );
        if by_chance > 0 {
            notice += &format!(", without {by_chance} writes that only one run made");
        }
        let mut others = Vec::new();
        if let Some(Shard { index, of }) = options.shard {
            (trials, others) = trials.into_iter().partition(|trial| trial.shard(of) == index);
            trials.push(Trial::control(self.scenario, index));
            notice += &format!(". Shard {index} of {of} has these");
        }
        let list = String::from_iter(trials.iter().map(|it| format!("\n  {}: {}", it.name, it.about())));
        run::notice(options, &format!("{notice}:{list}"));
        Ok((trials, others))
    }

    /// The controls are all that every shard is sure to know of.
    fn whole(&self, Shard { index, of }: Shard, others: &[Trial<'_>]) -> Whole {
        let header = |trial: &Trial<'_>| Header::new(&trial.name, &self.profile.name, self.scenario.members);
        let runs = (1..=of.min(10_000)).map(|shard| header(&Trial::control(self.scenario, shard))).collect();
        Whole { format: 1, index, of, runs, passed_on: others.iter().map(header).collect() }
    }
}
