//! The `install` section: what to apply, in order, to get a running operator.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Objects;
use super::condition::{self, Condition};
use super::render::Paths;
use crate::scalars::{Name, Span, Words};
use crate::yaml::{ParseError, Text, YamlPath};
use crate::{Error, objects};

const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// One step of an installation. It does not depend on the scenario.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Install {
    /// A DNS label, unique in the profile.
    pub name: String,
    /// The namespace to create, and to put objects in that name none.
    pub namespace: String,
    /// What to apply.
    pub source: Source,
    /// For an image repository in the objects, the reference to run instead. Empty for Helm.
    pub replace_images: BTreeMap<String, String>,
    /// How long the step may take to become ready.
    pub timeout: Duration,
    /// What to wait for beyond workloads and definitions. Each names its object.
    pub wait_for: Vec<Condition>,
}

/// Where an installation step's objects come from.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Source {
    /// Objects from the profile, or from a local manifest.
    Objects(Objects),
    /// A manifest to fetch over HTTPS.
    Url(String),
    /// A kustomization: an absolute folder, or a URL.
    Kustomize(String),
    /// A Helm chart.
    Helm(Helm),
}

/// A Helm release.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Helm {
    /// An absolute path, a URL, or a name in `repo`.
    pub chart: String,
    /// The release's name.
    pub release: String,
    /// The repository's URL, if `chart` is a name.
    pub repo: Option<String>,
    /// The chart's version; never set for a local chart.
    pub version: Option<String>,
    /// A mapping, perhaps empty.
    pub values: Value,
    /// For the path of a value, such as `global.license`, the command that prints it once the cluster exists.
    pub value_commands: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
struct Section {
    #[serde(default)]
    install: Vec<WrittenStep>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct WrittenStep {
    name: Name,
    namespace: Option<Name>,
    objects: Option<Vec<Value>>,
    manifest: Option<Words>,
    kustomize: Option<Words>,
    helm: Option<WrittenHelm>,
    #[serde(default)]
    replace_images: BTreeMap<String, Words>,
    #[serde(default)]
    wait: Wait,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct WrittenHelm {
    chart: Words,
    release: Option<Name>,
    #[serde(default)]
    repo: String,
    #[serde(default)]
    version: String,
    #[serde(default)]
    values: BTreeMap<String, Value>,
    #[serde(default)]
    value_commands: BTreeMap<String, Vec<Words>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Wait {
    timeout: Option<Span>,
    #[serde(default, rename = "for")]
    conditions: Vec<condition::Written>,
}

pub(super) fn read(paths: &Paths<'_>) -> Result<Vec<Install>, Error> {
    let document = &paths.rendered.document;
    let mut steps: Vec<Install> = Vec::new();
    for (index, mut step) in document.decode::<Section>()?.install.into_iter().enumerate() {
        let at = YamlPath::ROOT.key("install").item(index);
        if steps.iter().any(|earlier| earlier.name == step.name.0) {
            let cause = format!("an earlier step is also called `{}`", step.name.0);
            return Err(document.explain(at.key("name").error(cause)));
        }
        let source = source(&mut step, &at, paths)?;
        let wait_for = condition::read(step.wait.conditions, &at.key("wait").key("for"), true);
        steps.push(Install {
            name: step.name.0,
            namespace: step.namespace.map_or_else(|| "default".to_owned(), |name| name.0),
            source,
            replace_images: step.replace_images.into_iter().map(|(from, to)| (from, to.0)).collect(),
            timeout: Span::or_seconds(step.wait.timeout, 180),
            wait_for: wait_for.map_err(|error| document.explain(error))?,
        });
    }
    Ok(steps)
}

fn source(step: &mut WrittenStep, at: &YamlPath, paths: &Paths<'_>) -> Result<Source, Error> {
    let explain = |error: ParseError| paths.rendered.document.explain(error);
    match (step.objects.take(), &step.manifest, &step.kustomize, step.helm.take()) {
        (Some(objects), None, None, None) => {
            objects::check_all(&objects, &at.key("objects")).map_err(explain)?;
            Ok(Source::Objects(objects.into()))
        }
        (None, Some(Words(text)), None, None) => manifest(text, &at.key("manifest"), paths),
        (None, None, Some(Words(text)), None) => kustomize(text, &at.key("kustomize"), paths),
        (None, None, None, Some(_)) if !step.replace_images.is_empty() => Err(explain(
            at.key("replace-images")
                .error("`replace-images` is not for Helm")
                .help("set images in its `values`"),
        )),
        (None, None, None, Some(written)) => helm(written, &step.name, &at.key("helm"), paths),
        _ => Err(explain(
            at.error("a step needs exactly one of `objects`, `manifest`, `kustomize` and `helm`"),
        )),
    }
}

/// It must start with a letter, since it becomes an argument of another program.
fn is_url(text: &str) -> bool {
    text.contains("://") && text.starts_with(|c: char| c.is_ascii_alphabetic())
}

fn manifest(text: &str, at: &YamlPath, paths: &Paths<'_>) -> Result<Source, Error> {
    let explain = |error: ParseError| paths.rendered.document.explain(error);
    if text.starts_with("https://") {
        return Ok(Source::Url(text.to_owned()));
    } else if is_url(text) {
        return Err(explain(at.error("a manifest's URL must start with https://")));
    }
    let path = paths.existing(text, at).map_err(explain)?;
    if KUSTOMIZATIONS.iter().any(|name| path.join(name).exists()) {
        return Err(explain(at.error("the folder is a kustomization").on_key().suggest("kustomize")));
    }
    let objects = paths.manifests().read(&path)?;
    if objects.is_empty() {
        return Err(explain(at.error(format!("{} holds no objects", path.display()))));
    }
    Ok(Source::Objects(objects))
}

fn kustomize(text: &str, at: &YamlPath, paths: &Paths<'_>) -> Result<Source, Error> {
    if is_url(text) || text.starts_with("git@") || text.starts_with("github.com/") {
        return Ok(Source::Kustomize(text.to_owned()));
    }
    let path = paths.existing(text, at).map_err(|error| paths.rendered.document.explain(error))?;
    check_folder(&path, &KUSTOMIZATIONS, at, paths)?;
    Ok(Source::Kustomize(path.display().to_string()))
}

fn helm(written: WrittenHelm, step: &Name, at: &YamlPath, paths: &Paths<'_>) -> Result<Source, Error> {
    let mut value_commands = BTreeMap::new();
    for (key, words) in written.value_commands {
        let command = command(words, &at.key("value-commands").key(&key), paths);
        value_commands.insert(key, command.map_err(|error| paths.rendered.document.explain(error))?);
    }
    let (mut chart, at) = (written.chart.0, at.key("chart"));
    let [mut repo, mut version] =
        [written.repo, written.version].map(|text| Some(text).filter(|t| !t.is_empty()));
    let is_name = chart.starts_with(|c: char| c.is_ascii_alphanumeric()) && !chart.contains('/');
    // One `--set` turns a published chart into a local one, so what no longer applies is dropped.
    if is_url(&chart) {
        repo = None;
    } else if repo.is_none() || !is_name || chart.ends_with(".tgz") {
        let help = "a chart is a path, a URL, or a name with `repo` beside it";
        let path =
            paths.existing(&chart, &at).map_err(|error| paths.rendered.document.explain(error.help(help)))?;
        if !(path.is_file() && chart.ends_with(".tgz")) {
            check_folder(&path, &["Chart.yaml"], &at, paths)?;
        }
        (chart, repo, version) = (path.display().to_string(), None, None);
    }
    let release = written.release.unwrap_or_else(|| step.clone()).0;
    let values = Map::from_iter(written.values).into();
    Ok(Source::Helm(Helm { chart, release, repo, version, values, value_commands }))
}

/// A program with a slash in it is a path, and any other is looked for on `PATH`.
fn command(words: Vec<Words>, at: &YamlPath, paths: &Paths<'_>) -> Result<Vec<String>, ParseError> {
    let mut words: Vec<String> = words.into_iter().map(|word| word.0).collect();
    let program = words.first_mut().ok_or_else(|| at.error("a command needs a program"))?;
    if program.contains('/') {
        *program = paths.existing(program, &at.item(0))?.display().to_string();
    }
    Ok(words)
}

/// Checks that `folder` has a file with one of `names`, and that it parses.
fn check_folder(folder: &Path, names: &[&str], at: &YamlPath, paths: &Paths<'_>) -> Result<(), Error> {
    let Some(file) = names.iter().map(|name| folder.join(name)).find(|file| file.is_file()) else {
        let cause = format!("{} is not a folder with a {}", folder.display(), names.join(" or "));
        return Err(paths.rendered.document.explain(at.error(cause)));
    };
    Text::confidential(file.display(), &crate::read_text(&file)?).document().map(drop)
}
