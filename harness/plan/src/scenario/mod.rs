//! Scenarios: what is done to a store, whichever operator runs it.

mod choice;
mod fit;
mod format;
mod lower;
mod step;
mod target;
mod write;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use quorate_evidence::EndState;
use schemars::JsonSchema;
use serde::Deserialize;

pub use choice::{NodeTarget, Role, Settled};
pub use format::scenario_schema;
pub use step::{Action, Settle, Step, Trigger};
pub use write::WritePattern;

use self::lower::Lowering;
pub(crate) use self::target::Target;
pub(crate) use self::write::require_plural;
use crate::action::{Need, Space};
use crate::catalog::{self, Form};
use crate::checks::Checks;
use crate::scalars::{Span, quantity};
use crate::yaml::{Document, Parsed, Text, YamlPath};
use crate::{Error, KindFile};

pub(crate) const DEFAULT_MEMBERS: u32 = 3;
pub(crate) const DEFAULT_VOLUME: u64 = 1 << 30;
pub(crate) const MAX_MEMBERS: u32 = 9;

/// A checked scenario.
#[derive(Debug, Clone)]
pub struct Scenario {
    /// A DNS label, and so safe as a folder's name.
    pub name: String,
    /// What happens, in a sentence or two.
    pub about: String,
    /// The suites that it belongs to.
    pub suites: Vec<String>,
    /// Its own tags, its suites, and the names of its faults.
    pub tags: BTreeSet<String>,
    /// What it cannot run without, by its `needs`, its storage and its faults.
    pub needs: Vec<Need>,
    /// Its file as the user named it, or `None` if it is built in.
    pub path: Option<PathBuf>,
    /// The cluster to run on.
    pub cluster: KindFile,
    /// How fast that cluster gives a node up.
    pub timings: Timings,
    /// The store's size. A user's own resource overrides it: see [`Plan::members`](crate::Plan::members).
    pub members: u32,
    /// Where members keep their data.
    pub storage: Storage,
    /// The storage class of their volumes, or `None` for the cluster's default.
    pub class: Option<String>,
    /// The size of each of those volumes, in bytes.
    pub volume: u64,
    /// The store's own limit on its data, in bytes, if it is not the store's default.
    pub quota: Option<u64>,
    /// The bytes to write before the first step.
    pub preload: u64,
    /// How the contended keys are read.
    pub reads: Reads,
    /// The limit on all the steps together.
    pub deadline: Duration,
    /// What to do, in order.
    pub steps: Vec<Step>,
    /// How the objects in the store's namespace must end.
    pub end_state: Option<EndState>,
    pub(crate) checks: Checks,
    targets: Vec<Target>,
    pub(crate) document: Document,
}

/// Where members keep their data.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Storage {
    /// On a volume that outlives the pod.
    #[default]
    Persistent,
    /// In memory, lost with the pod.
    Memory,
}

/// How fast Kubernetes gives up a silent node, and evicts its pods.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Timings {
    /// As Kubernetes comes: about six minutes.
    #[default]
    Stock,
    /// About 25 seconds.
    Short,
}

/// How the contended keys are read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reads {
    /// With consensus, as the store's clients do by default.
    #[default]
    Consensus,
    /// From each member's own copy, which may be stale.
    Local,
}

/// Something that a profile can do or promises, and a scenario may need.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ProfileFeature {
    /// Members can keep their data on volumes.
    Persistent,
    /// Members can keep their data in memory.
    Memory,
    /// A disruption budget guards the voters.
    Budget,
    /// Voluntary disruption takes one voter at a time.
    OneAtATime,
    /// A member that has lost its data is replaced.
    Repair,
    /// A lost quorum is recovered, if need be by removing or restarting members that still run.
    Recovery,
    /// There is no disruption budget, on purpose.
    BudgetFree,
    /// It spreads the members so that the loss of one zone leaves a majority.
    ZoneSpread,
    /// The store follows a change of its declared size, up or down.
    Scale,
    /// The store follows a larger declared size.
    ScaleUp,
    /// The store stops at a size of zero, and comes back with its data.
    ScaleToZero,
}

impl From<Storage> for ProfileFeature {
    fn from(storage: Storage) -> Self {
        match storage {
            Storage::Persistent => Self::Persistent,
            Storage::Memory => Self::Memory,
        }
    }
}

impl Scenario {
    /// Checks the text of a file that is, or is to be, at `path`.
    pub fn parse(text: &str, path: &Path) -> Result<Self, Error> {
        Self::new(Text::new(path.display(), text).document()?, Some(path))
    }

    pub(crate) fn new(document: Document, path: Option<&Path>) -> Result<Self, Error> {
        Form::Scenario.require(&document)?;
        let file: format::Scenario = document.decode()?;
        let members = file.store.members.unwrap_or(DEFAULT_MEMBERS);
        if !(1..=MAX_MEMBERS).contains(&members) {
            let cause = format!("a store has 1 to {MAX_MEMBERS} members, not {members}");
            return Err(document.explain(YamlPath::ROOT.key("store").key("members").error(cause)));
        }
        let deadline = Span::or_seconds(file.deadline, 900);
        let (steps, Lowering { targets, kinds, needs, .. }) =
            lower::lower(file.steps, deadline).map_err(|error| document.explain(error))?;
        let storage = file.store.storage.unwrap_or_default();
        let tags = file.tags.iter().chain(&file.suites).map(|it| it.0.as_str()).chain(kinds);
        let scenario = Self {
            name: file.name.0,
            about: file.about.trim().to_owned(),
            tags: tags.map(str::to_owned).collect(),
            suites: file.suites.into_iter().map(|suite| suite.0).collect(),
            needs: file
                .needs
                .into_iter()
                .chain([storage.into()])
                .chain(Target::scalings(&targets, members))
                .map(Need::Feature)
                .chain(needs)
                .collect(),
            path: path.map(Path::to_owned),
            cluster: find_cluster(file.cluster.as_deref().unwrap_or("three-workers"), &document, path)?,
            timings: file.timings,
            members,
            storage,
            class: file.store.class.map(|name| name.0),
            volume: file.store.volume.map_or(DEFAULT_VOLUME, |size| size.0),
            quota: file.store.quota.map(|size| size.0),
            preload: file.store.preload.map_or(0, |size| size.0),
            reads: file.store.reads.unwrap_or_default(),
            deadline,
            steps,
            end_state: file
                .end_state
                .map(format::EndState::read)
                .transpose()
                .map_err(|error| document.explain(error))?,
            checks: file.checks.validated().map_err(|error| document.explain(error))?,
            targets,
            document,
        };
        scenario.check_size(members)?;
        Ok(scenario)
    }

    /// Refuses a size that does not fit the cluster, or lacks a member that a step aims at.
    pub(crate) fn check_size(&self, members: u32) -> Result<(), Error> {
        let KindFile { name, workers, .. } = &self.cluster;
        if members > *workers {
            let written = self.document.root["store"].get("members").is_some() && members == self.members;
            let root = YamlPath::ROOT;
            let at = if written { root.key("store").key("members") } else { root.key("cluster") };
            let mut error = at
                .error(format!("{members} members need a worker each, but `{name}` has {workers}"))
                .help("set `cluster:` to a kind file with more workers");
            let fitting = catalog::builtin_kind_files()?.into_iter().filter(|file| file.workers >= members);
            if let Some(smallest) = fitting.min_by_key(|file| file.workers) {
                error = error.suggest(format!("cluster: {}", smallest.name));
            }
            return Err(self.document.explain(error));
        }
        Target::check_all(&self.targets, members, &self.cluster)
            .and_then(|()| self.check_room())
            .map_err(|error| self.document.explain(error))
    }

    /// The content of its file, without the comments.
    pub fn content(&self) -> &serde_json::Value {
        &self.document.root
    }

    pub(crate) fn scalings(&self, members: u32) -> Vec<ProfileFeature> {
        Target::scalings(&self.targets, members)
    }

    /// The largest size that a step scales to, or 0 if none does.
    pub fn largest_scaling(&self) -> u32 {
        let sizes = self.targets.iter().map(|it| if let Target::Size(_, size, _) = it { *size } else { 0 });
        sizes.max().unwrap_or(0)
    }

    /// Refuses the steps that the store's volumes or quota cannot take.
    fn check_room(&self) -> Parsed<()> {
        let mut size = self.volume;
        for target in &self.targets {
            match target {
                Target::Growth(at, _) | Target::Space(at, Space::Disk)
                    if self.class.is_none() || self.storage == Storage::Memory =>
                {
                    let error =
                        at.error("this needs persistent volumes of a class that has limits and can grow");
                    return Err(error.help("add `class: quorate-online` to `store`"));
                }
                Target::Growth(at, to) if *to <= size => {
                    let error = at.key("size").error(format!("the volumes have {} already", quantity(size)));
                    return Err(error.help("ask for more, or add `refused: true`"));
                }
                Target::Growth(_, to) => size = *to,
                Target::Space(at, Space::Quota) if self.quota.is_none() => {
                    return Err(at.error("this needs a small quota").help("add `quota: 8Mi` to `store`"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Results are filed by name, so two scenarios may share one only if they are the same.
    pub(crate) fn check_same_as(&self, other: &Self) -> Result<(), Error> {
        if self.document.root == other.document.root && self.cluster.config == other.cluster.config {
            return Ok(());
        }
        let owner = if other.path.is_some() { &other.document.text.name } else { "quorate itself" };
        let cause = format!("a different scenario, from {owner}, is also called `{}`", self.name);
        Err(self.document.explain(YamlPath::ROOT.key("name").error(cause).help("rename one of them")))
    }
}

fn find_cluster(name: &str, scenario: &Document, path: Option<&Path>) -> Result<KindFile, Error> {
    let builtin = catalog::builtin_kind_files()?;
    if let Some(found) = builtin.iter().find(|file| file.name == name) {
        return Ok(found.clone());
    }
    let beside = path.and_then(Path::parent).map(|folder| folder.join(name));
    if let Some(file) = beside.filter(|file| file.is_file()) {
        let found = KindFile::new(&Text::read(&file)?.document()?)?;
        return Ok(KindFile { path: Some(file), ..found });
    }
    let names: Vec<_> = builtin.iter().map(|file| &file.name).collect();
    let cause =
        format!("`{name}` is neither a built-in cluster nor a file, starting from the scenario's folder");
    Err(scenario.explain(YamlPath::ROOT.key("cluster").error(cause).among(name, &names)))
}
