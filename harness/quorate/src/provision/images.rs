//! The images of a session. Each is resolved once, so every scenario tests the same bytes.

use std::collections::BTreeMap;

use super::{Backend, Error};
use crate::image::{self, Agent, Announce, Image, Stock};
use crate::record::Recorder;
use crate::util::owned::{self, OwnedResources};

pub const AGENT: &str = "builtin:quorate";

pub const DISK_TOOLS: &str = "builtin:disks";

pub struct Images {
    pub scratch: OwnedResources,
    pub(super) agent: Agent,
    node: Option<quorate_evidence::Image>,
    by_source: BTreeMap<String, Image>,
}

impl Images {
    pub fn new(scratch: OwnedResources, agent: Agent) -> Self {
        Self { scratch, agent, node: None, by_source: BTreeMap::new() }
    }

    pub async fn node(
        &mut self,
        given: Option<&str>,
        announce: Announce<'_>,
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
        backend: &dyn Backend,
        recorder: &Recorder,
    ) -> Result<Image, Error> {
        if let Some(known) = self.by_source.get(source) {
            return Ok(known.clone());
        }
        let image = backend.image(source, self, &|text| recorder.stage(text)).await?;
        self.by_source.insert(source.to_owned(), image.clone());
        Ok(image)
    }

    pub async fn close(self) -> Result<(), owned::Error> {
        self.scratch.remove().await
    }
}
