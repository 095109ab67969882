//! `quorate doctor`: what a machine needs before a run.

use std::time::Duration;

use super::{Exit, say};
use crate::image::{self, Kubernetes, Stock};
use crate::provision::{self, Host, check_agent, check_engine, check_kind};
use crate::util::engine::{self, Engine};
use crate::util::owned::Home;
use crate::util::tool::{self, Tool};

/// Says whether it is there, and if not, that in a word and what to do.
fn show(otherwise: &str, what: &str, found: Result<String, String>) -> bool {
    match &found {
        Ok(version) => say(format!("ok       {what}: {version}")),
        Err(cause) => say(format!("{otherwise:<8} {what}: {cause}")),
    }
    found.is_ok()
}

fn with(cause: &str, remedy: &str) -> String {
    format!("{cause}\n         {remedy}")
}

async fn version(program: &str, args: &[&str], remedy: &str) -> Result<String, String> {
    match Tool::new(program).args(args).within(Duration::from_secs(30)).run().await {
        Ok(text) => Ok(text.lines().next().unwrap_or_default().to_owned()),
        Err(tool::Error::Missing(_)) => Err(with("not on PATH", remedy)),
        Err(error) => Err(with(&error.to_string(), remedy)),
    }
}

pub async fn doctor(has_agent_image: bool) -> Exit {
    let remedy = "install it: https://docs.docker.com/engine/install/";
    let mut is_fit = show("missing", "docker", version("docker", &["--version"], remedy).await);
    let engine = Engine::ask().await;
    let found = match &engine {
        Ok(engine) => check_engine(engine).map(|()| engine.to_string()).map_err(|unfit| unfit.to_string()),
        Err(silent @ engine::Error::Silent(_)) => {
            Err(with(&silent.to_string(), "in a checkout, `ci/lab CMD` starts a private one"))
        }
        Err(error) => Err(error.to_string()),
    };
    let engine = engine.ok().filter(|_| found.is_ok());
    is_fit &= show("missing", "engine", found);
    let kind = check_kind().await.map_err(|error| match error {
        provision::Error::Tool(tool::Error::Missing(_)) => {
            with("not on PATH", "install 0.31: https://kind.sigs.k8s.io/docs/user/quick-start/")
        }
        other => other.to_string(),
    });
    is_fit &= show("missing", "kind", kind);
    if !has_agent_image {
        let remedy = "it comes with the C library; without it, pass --agent-image";
        is_fit &= match engine.as_ref().map(check_agent) {
            Some(Err(unfit)) => show("missing", "agent image", Err(unfit.to_string())),
            _ => show("missing", "ldd", version("ldd", &["--version"], remedy).await),
        };
    }

    let remedy = "profiles with a kustomize folder or a URL need it: https://kubernetes.io/docs/tasks/tools/";
    show("optional", "kubectl", version("kubectl", &["version", "--client"], remedy).await);
    let remedy = "profiles with a chart need it: https://helm.sh/docs/intro/install/";
    show("optional", "helm", version("helm", &["version", "--short"], remedy).await);
    if let Some(engine) = engine {
        if let Some(node_image) = images().await {
            is_fit &= host(&engine, &node_image).await;
        } else {
            let remedy = "run `quorate prepare`, and then this again";
            show("later", "host", Err(with("it is examined from inside the node image", remedy)));
            warn_of(Host::early_warnings(&engine));
        }
    }
    if is_fit { Exit::PASSED } else { Exit::NO_VERDICT }
}

/// Gives the node image, if the engine has it.
async fn images() -> Option<String> {
    let mut present = Vec::new();
    for (what, stock) in [("etcd image", Stock::Etcd), ("node image", Stock::Node(Kubernetes::default()))] {
        let found = image::cached_or_present(stock).await;
        let remedy = format!("a run or `quorate prepare` pulls {}, or builds a stand-in", stock.reference());
        show("later", what, found.clone().ok_or_else(|| with("not in the engine yet", &remedy)));
        present.push(found);
    }
    if present.contains(&None) {
        let builders =
            [("mmdebstrap", "apt-get install mmdebstrap"), ("micromamba", "https://mamba.readthedocs.io")];
        for (program, source) in builders {
            let remedy = format!("building an image that cannot be pulled needs it: {source}");
            show("optional", program, version(program, &["--version"], &remedy).await);
        }
    }
    present.pop().flatten()
}

/// Says whether a node can run there.
async fn host(engine: &Engine, node_image: &str) -> bool {
    let probe = async {
        let scratch = Home::of(engine)?.reserve()?;
        let host = Host::probe(node_image, &scratch).await;
        scratch.remove().await?;
        host
    };
    let host = match probe.await {
        Ok(host) => host,
        Err(error) => {
            return show("missing", "host", Err(with(&error.to_string(), "nodes are privileged containers")));
        }
    };
    let route = if host.is_remote { "through a tunnel" } else { "on loopback" };
    show("", "host", Ok(format!("its clusters are reached {route}")));
    let skipped = |why: &str| with(why, "scenarios with a `class` of quorate's will be skipped");
    show(
        "optional",
        "volumes",
        host.no_volumes.map(skipped).map_or(Ok("loop devices and XFS".to_owned()), Err),
    );
    warn_of(host.warnings);
    true
}

fn warn_of(limits: Vec<String>) {
    for warning in limits {
        show("low", "inotify", Err(warning));
    }
}
