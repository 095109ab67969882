//! All that a run is made of, which is known before there is a cluster.

use std::collections::BTreeMap;

use quorate_evidence::Environment;
use quorate_plan::Plan;

use super::scenario::Error;
use super::{Options, Session};
use crate::image::{Announce, Image};
use crate::install::Release;
use crate::provision::{AGENT, DISK_TOOLS, Nodes};
use crate::util::{digest, random_token, secrets};

pub(super) struct Inputs {
    pub namespace: String,
    /// The release that is installed at the start.
    pub first: Release,
    /// The release that an upgrade leads to.
    pub next: Option<Release>,
    pub agent: Image,
    pub disk_tools: Option<Image>,
    /// Those of both releases, by role.
    pub images: BTreeMap<String, Image>,
    pub nodes: Nodes,
    /// The content of each step that installs the first release, where it can be told.
    pub contents: Vec<Option<String>>,
    pub environment: Environment,
}

impl Inputs {
    pub async fn gather(
        plan: &Plan,
        options: &Options,
        session: &Session,
        announce: Announce<'_>,
    ) -> Result<Self, Error> {
        let namespace = format!("quorate-{:.6}", random_token());
        let agent = session.image(AGENT, announce).await?;
        let disk_tools = match options.extras(plan).volume_driver {
            true => Some(session.image(DISK_TOOLS, announce).await?),
            false => None,
        };
        let tested = release(plan, &namespace, session, announce).await?;
        let (first, next) = match plan.earlier() {
            Some(earlier) => (release(earlier, &namespace, session, announce).await?, Some(tested)),
            None => (tested, None),
        };
        let images = of_both(&first, next.as_ref())?;
        let nodes = session.nodes(plan, options, first.images.get("store"), announce).await?;
        let installs = session.backend.owns_clusters();
        let steps = [&first].into_iter().chain(&next).filter(|_| installs).flat_map(|it| &it.profile.install);
        let mut contents = Vec::new();
        for step in steps.collect::<Vec<_>>() {
            contents.push(session.fingerprint(step).await?);
        }

        let mut environment = Environment::default();
        environment.namespace.clone_from(&namespace);
        let roles = images.iter().map(|(role, image)| (role.as_str(), image)).chain([("agent", &agent)]);
        let recorded =
            |image: &Image| quorate_evidence::Image { name: image.reference(), id: image.id.clone() };
        let roles = roles.filter(|(role, _)| installs || *role != "operator");
        environment.images = roles.map(|(role, image)| (role.to_owned(), recorded(image))).collect();
        for (number, image) in (1..).zip(&nodes.images) {
            if number == 1 || *image != nodes.images[0] {
                let role = if number == 1 { "node".to_owned() } else { format!("node-{number}") };
                environment.images.insert(role, image.clone());
            }
        }
        let rendered = (&first.profile, next.as_ref().map(|it| &it.profile));
        let text = format!("{} {rendered:?} {contents:?}", plan.definition()).replace(&namespace, "");
        // Without the secrets, or a weak password could be guessed from the digest.
        let files = format!("{:.16}", digest(secrets::without(text, &plan.secret_values)));
        environment.files = contents.iter().all(Option::is_some).then_some(files);
        contents.truncate(first.profile.install.len());
        Ok(Self { namespace, first, next, agent, disk_tools, images, nodes, contents, environment })
    }
}

async fn release(
    plan: &Plan,
    namespace: &str,
    session: &Session,
    announce: Announce<'_>,
) -> Result<Release, Error> {
    let mut images = BTreeMap::new();
    for (role, source) in &plan.images {
        images.insert(role.clone(), session.image(source, announce).await?);
    }
    let names = images.iter().map(|(role, image)| (role.clone(), image.name.clone())).collect();
    Ok(Release { profile: plan.render(namespace, &names).map_err(Box::new)?, images })
}

fn of_both(first: &Release, next: Option<&Release>) -> Result<BTreeMap<String, Image>, Error> {
    let mut images = next.unwrap_or(first).images.clone();
    for (role, earlier) in &first.images {
        match images.get(role) {
            Some(later) if later.id == earlier.id && later.name == earlier.name => {}
            Some(later) if later.name == earlier.name => return Err(Error::SameName(later.reference())),
            _ => drop(images.insert(format!("earlier-{role}"), earlier.clone())),
        }
    }
    Ok(images)
}
