//! The images of a session. Each is resolved once, so every scenario tests the same bytes.

use std::collections::BTreeMap;

use super::{Backend, Error};
use crate::image::{Agent, Image};
use crate::record::Recorder;
use crate::util::owned::{self, OwnedResources};

pub const AGENT: &str = "builtin:quorate";

pub const DISK_TOOLS: &str = "builtin:disks";

pub struct Images {
    pub scratch: OwnedResources,
    agent: Agent,
    by_source: BTreeMap<String, Image>,
}

impl Images {
    pub fn new(scratch: OwnedResources, agent: Agent) -> Self {
        Self { scratch, agent, by_source: BTreeMap::new() }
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
        let named = if source == AGENT { self.agent.clone() } else { Agent::Image(source.to_owned()) };
        let image = backend.image(&named, &self.scratch, &|text| recorder.stage(text)).await?;
        self.by_source.insert(source.to_owned(), image.clone());
        Ok(image)
    }

    pub async fn close(self) -> Result<(), owned::Error> {
        self.scratch.remove().await
    }
}
