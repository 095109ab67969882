//! One release of an operator.

use std::collections::BTreeMap;

use quorate_plan::{ImageName, RenderedProfile};

use super::{Error, running_images, verify_image};
use crate::cluster::Cluster;
use crate::image::Image;

/// A profile with one set of values, and the images that they name.
pub struct Release {
    pub profile: RenderedProfile,
    /// By role.
    pub images: BTreeMap<String, Image>,
}

impl Release {
    pub fn store_image(&self) -> Option<String> {
        self.images.get("store").map(Image::reference)
    }

    pub fn image_names(&self) -> BTreeMap<String, ImageName> {
        self.images.iter().map(|(role, image)| (role.clone(), image.name.clone())).collect()
    }

    /// Fails unless the operator runs from this release's image.
    pub async fn verify_operator(&self, cluster: &Cluster) -> Result<(), Error> {
        let Some(asked) = self.images.get("operator").filter(|_| cluster.is_own()) else { return Ok(()) };
        let running = running_images(&cluster.client, &cluster.facts.operator_namespaces, "").await?;
        verify_image("operator", asked, &running, |_| false)
    }
}
