//! What takes a Docker engine or a kubeconfig, and outlives a scenario.

use quorate_plan::Plan;

use super::Options;
use crate::cluster::how_to_reach;
use crate::image::Announce;
use crate::provision::{Backend, Error, Images, NodeSpec, Nodes, Pool};
use crate::record::{Listener, Progress};

pub(super) struct Session {
    pub backend: Box<dyn Backend>,
    pub pool: Pool,
    pub images: Images,
}

impl Session {
    pub async fn open(options: &Options) -> Result<Self, Error> {
        let backend = options.backend();
        let home = backend.open(&options.agent).await?;
        let images = Images::new(home.reserve()?, options.agent.clone());
        Ok(Self { backend, images, pool: Pool::new(home, options.keep) })
    }

    pub async fn nodes(
        &mut self,
        plan: &Plan,
        options: &Options,
        announce: Announce<'_>,
    ) -> Result<Nodes, Error> {
        let spec = NodeSpec {
            kind_file: &plan.scenario.cluster,
            kubernetes: options.kubernetes.first().copied(),
            needs_dbus: options.extras(plan).dbus,
        };
        self.backend.nodes(&spec, &self.images.scratch, announce).await
    }

    pub async fn close(mut self, listener: &Listener) {
        let say = |text: String| listener(Progress::Notice(&crate::util::secrets::mask(&text)));
        let (cluster, scratch) = (self.pool.release().await, self.images.close().await);
        let errors = [cluster.err().map(|it| it.to_string()), scratch.err().map(|it| it.to_string())];
        for error in errors.into_iter().flatten() {
            say(format!("the clean-up failed, and `quorate clean` will finish it: {error}"));
        }
        self.pool.owed.iter().for_each(|error| say(error.to_string()));
        for (name, kubeconfig) in &self.pool.kept {
            say(format!("kept the cluster {name}: {}", how_to_reach(kubeconfig)));
            say("a later run that matches it will use it, and `quorate clean` removes it".to_owned());
        }
    }
}
