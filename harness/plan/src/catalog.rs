//! Finding scenarios, profiles and kind files: built in, or on disk.

use std::collections::BTreeSet;
use std::path::Path;

use include_dir::{Dir, include_dir};
use quorate_evidence::input::has_extension;

use crate::yaml::{Document, Text, YamlPath};
use crate::{Error, KindFile, Known, Profile, Scenario, files};

static SUITES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/suites");
static KIND_CONFIGS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/kind-configs");

const YAML: [&str; 2] = ["yaml", "yml"];

/// What a document is meant to be. It goes by several keys, so that one slip does not change it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Scenario,
    Profile,
    /// A kind file or a Kubernetes object.
    Object,
}

impl Form {
    pub fn of(document: &Document) -> Self {
        let has = |keys: &[&str]| keys.iter().any(|key| document.root.get(key).is_some());
        if has(&["steps"]) {
            Self::Scenario
        } else if has(&["apiVersion", "kind"]) {
            Self::Object
        } else if has(&["resource", "install", "images"]) || document.root["store"].is_string() {
            Self::Profile
        } else {
            Self::Scenario
        }
    }

    fn is_known(document: &Document) -> bool {
        document.root.get("known").is_some() && document.root.get("steps").is_none()
    }

    /// Whether a folder of scenarios may hold it unread. A scenario with slips must be refused, not left out.
    fn is_surely_no_scenario(document: &Document) -> bool {
        let keys = || document.root.as_object().into_iter().flat_map(|entries| entries.keys());
        let is_like_steps = |key: &String| strsim::osa_distance(&key.to_lowercase(), "steps") <= 2;
        let marks = ["apiVersion", "kind", "resource", "install", "images", "known"];
        keys().any(|key| marks.contains(&key.as_str()))
            && !keys().any(|key| is_like_steps(key) && document.root[key].is_array())
    }

    /// Refuses a document of another form, of which every key would otherwise be called a slip.
    pub fn require(self, document: &Document) -> Result<(), Error> {
        let found = Self::of(document);
        if found != self {
            let cause = format!("this is {}, not {}", found.noun(), self.noun());
            return Err(document.explain(YamlPath::ROOT.error(cause)));
        }
        document.check_version()
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Scenario => "a scenario",
            Self::Profile => "a profile",
            Self::Object => "a kind file or Kubernetes object",
        }
    }
}

fn embedded(folder: &Dir<'_>, prefix: &str) -> Result<Vec<Document>, Error> {
    let mut documents = Vec::new();
    for file in folder.files().filter(|file| has_extension(file.path(), &YAML)) {
        let name = format!("{prefix}/{}", file.path().display());
        documents.extend(Text::new(name, &String::from_utf8_lossy(file.contents())).documents()?);
    }
    for folder in folder.dirs() {
        documents.extend(embedded(folder, prefix)?);
    }
    Ok(documents)
}

fn builtin(form: Form) -> Result<impl Iterator<Item = Document>, Error> {
    Ok(embedded(&SUITES, "suites")?.into_iter().filter(move |document| Form::of(document) == form))
}

/// The scenarios that ship with quorate, in order of name.
pub fn builtin_scenarios() -> Result<Vec<Scenario>, Error> {
    let all = builtin(Form::Scenario)?.map(|document| Scenario::new(document, None));
    let mut all = all.collect::<Result<Vec<_>, _>>()?;
    all.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(all)
}

/// The profiles that ship with quorate, in order of name.
pub fn builtin_profiles() -> Result<Vec<Profile>, Error> {
    let all = builtin(Form::Profile)?.map(|document| Profile::new(document, None));
    let mut all = all.collect::<Result<Vec<_>, _>>()?;
    all.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(all)
}

pub(crate) fn builtin_kind_files() -> Result<Vec<KindFile>, Error> {
    embedded(&KIND_CONFIGS, "kind-configs")?.iter().map(KindFile::new).collect()
}

/// The scenarios that `names` ask for, in that order and each once.
///
/// A name is tried as a built-in scenario, then as a suite of them, then as a file or folder.
pub fn select(names: &[String]) -> Result<Vec<Scenario>, Error> {
    let builtin = builtin_scenarios()?;
    let mut selected: Vec<Scenario> = Vec::new();
    for name in names {
        for scenario in resolve(name, &builtin)? {
            match selected.iter().find(|earlier| earlier.name == scenario.name) {
                None => selected.push(scenario),
                Some(earlier) => scenario.check_same_as(earlier)?,
            }
        }
    }
    if selected.is_empty() {
        return Err(Error::new("", "no scenario was selected").among("", &known_names(&builtin)));
    }
    Ok(selected)
}

fn resolve(name: &str, builtin: &[Scenario]) -> Result<Vec<Scenario>, Error> {
    let by_name = |scenario: &&Scenario| scenario.name == name;
    let by_suite = |scenario: &&Scenario| scenario.suites.iter().any(|suite| suite == name);
    let path = Path::new(name);
    if let Some(scenario) = builtin.iter().find(by_name) {
        Ok(vec![scenario.clone()])
    } else if builtin.iter().any(|scenario| by_suite(&scenario)) {
        Ok(builtin.iter().filter(by_suite).cloned().collect())
    } else if path.is_dir() {
        scenarios_below(path)
    } else if path.exists() {
        Ok(vec![Scenario::new(Text::read(path)?.document()?, Some(path))?])
    } else {
        let cause = format!("no scenario, suite, file or folder is called `{name}`");
        Err(Error::new("", cause).among(name, &known_names(builtin)))
    }
}

fn known_names(builtin: &[Scenario]) -> Vec<&String> {
    let names = builtin.iter().flat_map(|scenario| scenario.suites.iter().chain([&scenario.name]));
    names.collect::<BTreeSet<_>>().into_iter().collect()
}

fn scenarios_below(folder: &Path) -> Result<Vec<Scenario>, Error> {
    let mut scenarios = Vec::new();
    for path in files::walk(folder, &YAML)? {
        // Read as a manifest first: one that lies beside a profile may be large and hold Secrets.
        let documents = crate::objects::read_documents(&path)?;
        if !documents.iter().all(Form::is_surely_no_scenario) {
            scenarios.push(Scenario::new(Text::read(&path)?.document()?, Some(&path))?);
        }
    }
    if scenarios.is_empty() {
        return Err(Error::new(folder.display(), "the folder holds no scenario"));
    }
    Ok(scenarios)
}

/// Checks a scenario, profile or kind file, and says what it is, as in `scenario smoke`.
///
/// A profile is rendered with its defaults, and again with each boolean flipped, each choice taken
/// and each kind of storage, so that mistakes behind a `$when` are found too.
pub fn validate(path: &Path) -> Result<String, Error> {
    let document = Text::read(path)?.document()?;
    match Form::of(&document) {
        _ if Form::is_known(&document) => Known::read(path).map(|_| "list of known failures".to_owned()),
        Form::Object if document.root["kind"] == "Cluster" => {
            Ok(format!("kind file {}", KindFile::new(&document)?.name))
        }
        Form::Scenario | Form::Object => {
            Ok(format!("scenario {}", Scenario::new(document, Some(path))?.name))
        }
        Form::Profile => {
            let profile = Profile::new(document, Some(path))?;
            profile.try_variants()?;
            Ok(format!("profile {}", profile.name))
        }
    }
}
