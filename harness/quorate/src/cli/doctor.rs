//! `quorate doctor` and `quorate prepare`: what a machine needs before a run.

use std::time::Duration;

use super::console::warn;
use super::signals::catch_signals;
use super::{Exit, problem, say};
use crate::image::{self, Stock};
use crate::run::Interrupt;
use crate::util::owned::Home;
use crate::util::tool::Tool;

/// kind's oldest release that can run the pinned node image.
const OLDEST_KIND: u32 = 27;

fn show(otherwise: &str, what: &str, found: Result<String, String>, remedy: &str) {
    match found {
        Ok(version) => say(format!("ok       {what}: {version}")),
        Err(cause) => say(format!("{otherwise:<8} {what}: {cause}\n         {remedy}")),
    }
}

async fn version(program: &str, args: &[&str]) -> Result<String, String> {
    match Tool::new(program).args(args).within(Duration::from_secs(30)).run().await {
        Ok(text) => Ok(text.lines().next().unwrap_or_default().to_owned()),
        Err(crate::util::tool::Error::Missing(_)) => Err("not on PATH".to_owned()),
        Err(error) => Err(error.to_string()),
    }
}

pub async fn doctor() -> Exit {
    let mut is_complete = true;
    let mut need = |what: &str, found: Result<String, String>, remedy: &str| {
        is_complete &= found.is_ok();
        show("missing", what, found, remedy);
    };
    let remedy = "install it: https://docs.docker.com/engine/install/";
    need("docker", version("docker", &["--version"]).await, remedy);
    let format = "{{with .ServerVersion}}{{.}}, cgroup v{{$.CgroupVersion}}{{end}}";
    let engine = version("docker", &["info", "--format", format]).await;
    let engine =
        engine.and_then(|text| if text.is_empty() { Err("none answers".to_owned()) } else { Ok(text) });
    let has_engine = engine.is_ok();
    let remedy = "start Docker and let this user use it, or run `ci/lab CMD` in a checkout, which starts a private one";
    need("engine", engine, remedy);
    let kind = version("kind", &["version"]).await.and_then(recent_kind);
    need("kind", kind, "install 0.31: https://kind.sigs.k8s.io/docs/user/quick-start/");
    let remedy = "it comes with the C library; without it, pass --agent-image";
    need("ldd", version("ldd", &["--version"]).await, remedy);

    let remedy = "profiles with a kustomize folder or a URL need it: https://kubernetes.io/docs/tasks/tools/";
    show("optional", "kubectl", version("kubectl", &["version", "--client"]).await, remedy);
    let remedy = "profiles with a chart need it: https://helm.sh/docs/intro/install/";
    show("optional", "helm", version("helm", &["version", "--short"]).await, remedy);
    for (setting, least) in [("max_user_instances", 512), ("max_user_watches", 100_000)] {
        let limit = std::fs::read_to_string(format!("/proc/sys/fs/inotify/{setting}"))
            .ok()
            .and_then(|text| text.trim().parse::<u64>().ok());
        if let Some(limit) = limit.filter(|limit| *limit < least) {
            let remedy = format!("nodes may fail to join: sudo sysctl fs.inotify.{setting}={least}");
            show("low", "inotify", Err(format!("{setting} is {limit}")), &remedy);
        }
    }
    let remedy = "scenarios with a `class` of quorate's need them: sudo modprobe loop";
    show("optional", "loop devices", kernel_has("loop", "/proc/devices"), remedy);
    let remedy = "scenarios with a `class` of quorate's need it: sudo modprobe xfs";
    show("optional", "XFS", kernel_has("xfs", "/proc/filesystems"), remedy);
    if has_engine {
        images().await;
    }
    if is_complete { Exit::PASSED } else { Exit::NO_VERDICT }
}

/// Whether this machine's kernel lists a driver, or has it as a module that it loads on first use.
fn kernel_has(driver: &str, list: &str) -> Result<String, String> {
    let read = |path: &str| std::fs::read_to_string(path).unwrap_or_default();
    let modules = read(&format!("/lib/modules/{}/modules.dep", read("/proc/sys/kernel/osrelease").trim()));
    if read(list).split_whitespace().any(|word| word == driver) {
        Ok("in the kernel".to_owned())
    } else if modules.contains(&format!("/{driver}.ko")) {
        Ok("a module of the kernel".to_owned())
    } else {
        Err("not in this machine's kernel".to_owned())
    }
}

fn recent_kind(version: String) -> Result<String, String> {
    let minor = version.split_once(" v0.").and_then(|(_, rest)| rest.split('.').next()?.parse::<u32>().ok());
    if minor.is_some_and(|minor| minor < OLDEST_KIND) {
        Err(format!("{version} is older than 0.{OLDEST_KIND}"))
    } else {
        Ok(version)
    }
}

async fn images() {
    let mut all_present = true;
    for (what, stock) in [("node image", Stock::Node), ("etcd image", Stock::Etcd)] {
        let found = image::cached_or_present(stock).await.ok_or_else(|| "not in the engine yet".to_owned());
        all_present &= found.is_ok();
        let remedy = format!("a run or `quorate prepare` pulls {}, or builds a stand-in", stock.reference());
        show("later", what, found, &remedy);
    }
    if !all_present {
        let builders =
            [("mmdebstrap", "apt-get install mmdebstrap"), ("micromamba", "https://mamba.readthedocs.io")];
        for (program, source) in builders {
            let remedy = format!("building an image that cannot be pulled needs it: {source}");
            show("optional", program, version(program, &["--version"]).await, &remedy);
        }
    }
}

pub async fn prepare() -> miette::Result<Exit> {
    let interrupt = Interrupt::default();
    catch_signals(&interrupt)?;
    let scratch = Home::of_engine().await.and_then(|home| home.reserve()).map_err(problem)?;
    let provide = async {
        for stock in [Stock::Node, Stock::Etcd] {
            // On standard error, which `ci/lab CMD` does not mix into the output of CMD.
            image::provide(stock, &scratch, &warn).await?;
        }
        image::provide_disk_tools(&scratch, &warn).await?;
        Ok::<_, image::Error>(Exit::PASSED)
    };
    let result = tokio::select! {
        provided = provide => provided.map_err(problem),
        () = interrupt.raised() => Ok(super::signals::exit(&interrupt.cause().unwrap_or_default())),
    };
    scratch.remove().await.map_err(problem)?;
    result
}
