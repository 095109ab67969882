//! The images of a session. Each is resolved once, so every scenario tests the same bytes.

use std::collections::BTreeMap;

use super::{Agent, Options};
use crate::image::{self, Error, Image, Stock};
use crate::lease::{self, Lease};
use crate::recorder::Recorder;

pub(super) const AGENT: &str = "builtin:quorate";

pub(super) const DISK_TOOLS: &str = "builtin:disks";

pub(super) struct Images {
    pub scratch: Lease,
    node: Option<quorate_evidence::Image>,
    by_source: BTreeMap<String, Image>,
}

impl Images {
    pub fn new(scratch: Lease) -> Self {
        Self { scratch, node: None, by_source: BTreeMap::new() }
    }

    pub async fn node(
        &mut self,
        given: Option<&str>,
        announce: &(dyn Fn(String) + Sync),
    ) -> Result<quorate_evidence::Image, Error> {
        if let Some(known) = &self.node {
            return Ok(known.clone());
        }
        let name = match given {
            Some(name) => image::fetch(name).await.map(|()| name.to_owned())?,
            None => image::provide(Stock::Node, &self.scratch, announce).await?,
        };
        let id = image::inspect(&name, "{{.Id}}").await?;
        Ok(self.node.insert(quorate_evidence::Image { name, id }).clone())
    }

    pub async fn get(
        &mut self,
        source: &str,
        options: &Options,
        recorder: &Recorder,
    ) -> Result<Image, Error> {
        let agent = &options.agent;
        if let Some(known) = self.by_source.get(source) {
            return Ok(known.clone());
        }
        let announce = |text: String| recorder.stage(text);
        let image = match (source, agent) {
            (AGENT, Agent::Image(source)) if options.context.is_some() => Image::by_name(source)?,
            _ if options.context.is_some() => Image::by_name(source)?,
            (AGENT, Agent::Executable(path)) => Image::of_executable(path, &self.scratch).await?,
            (AGENT, Agent::Image(source)) => Image::of_source(source, &self.scratch, &announce).await?,
            _ => Image::of_source(source, &self.scratch, &announce).await?,
        };
        self.by_source.insert(source.to_owned(), image.clone());
        Ok(image)
    }

    pub async fn close(self) -> Result<(), lease::Error> {
        self.scratch.remove().await
    }
}
