//! What takes a Docker engine or a kubeconfig, and outlives a scenario.

use super::images::Images;
use super::{Listener, Options, Progress};
use crate::cluster::{Pool, how_to_reach};
use crate::lease::Home;

pub(super) struct Session {
    pub pool: Pool,
    pub images: Images,
}

impl Session {
    pub async fn open(options: &Options) -> Result<Self, crate::lease::Error> {
        let home = if options.context.is_some() { Home::of_contexts()? } else { Home::of_engine().await? };
        Ok(Self { images: Images::new(home.lease()?), pool: Pool::new(home, options.keep) })
    }

    pub async fn close(mut self, listener: &Listener) {
        let say = |text: String| listener(Progress::Notice(&crate::secrets::mask(&text)));
        let (cluster, scratch) = (self.pool.release().await, self.images.close().await);
        for error in [cluster.err().map(|it| it.to_string()), scratch.err().map(|it| it.to_string())]
            .into_iter()
            .flatten()
        {
            say(format!("the clean-up failed, and `quorate clean` will finish it: {error}"));
        }
        self.pool.owed.iter().for_each(|error| say(error.to_string()));
        for (name, kubeconfig) in &self.pool.kept {
            say(format!("kept the cluster {name}: {}", how_to_reach(kubeconfig)));
            say("a later run that matches it will use it, and `quorate clean` removes it".to_owned());
        }
    }
}
