//! The versions of Kubernetes, and kind's node image of each.

use std::fmt;
use std::str::FromStr;

/// The tag and digest of the image for each minor version, from the oldest that quorate supports.
const PINNED: [(u32, &str); 7] = [
    (29, "v1.29.14@sha256:8703bd94ee24e51b778d5556ae310c6c0fa67d761fae6379c8e0bb480e6fea29"),
    (30, "v1.30.13@sha256:397209b3d947d154f6641f2d0ce8d473732bd91c87d9575ade99049aa33cd648"),
    (31, "v1.31.14@sha256:6f86cf509dbb42767b6e79debc3f2c32e4ee01386f0489b3b2be24b0a55aac2b"),
    (32, "v1.32.11@sha256:5fc52d52a7b9574015299724bd68f183702956aa4a2116ae75a63cb574b35af8"),
    (33, "v1.33.7@sha256:d26ef333bdb2cbe9862a0f7c3803ecc7b4303d8cea8e814b481b09949d353040"),
    (34, "v1.34.3@sha256:08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48"),
    (35, "v1.35.0@sha256:452d707d4862f52530247495d180205e029056831160e22870e37e3f6c1ac31f"),
];

/// A version of Kubernetes, parsed from text such as `1.31` or `v1.31.4`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kubernetes {
    minor: u32,
    patch: Option<u32>,
}

impl Default for Kubernetes {
    fn default() -> Self {
        Self { minor: 34, patch: None }
    }
}

impl Kubernetes {
    fn pinned(self) -> Option<&'static str> {
        let is_meant = |(minor, tag): &(u32, &str)| {
            *minor == self.minor && (self.patch.is_none() || tag.starts_with(&format!("v{self}@")))
        };
        PINNED.into_iter().find(is_meant).map(|(_, tag)| tag)
    }

    pub(super) fn node_image(self) -> String {
        self.pinned().map_or_else(|| format!("kindest/node:v{self}"), |tag| format!("kindest/node:{tag}"))
    }
}

impl FromStr for Kubernetes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.strip_prefix('v').unwrap_or(text).split('.').map(|part| part.parse().ok());
        let version = match numbers.collect::<Option<Vec<u32>>>().as_deref() {
            Some(&[1, minor]) => Self { minor, patch: None },
            Some(&[1, minor, patch]) => Self { minor, patch: Some(patch) },
            _ => return Err("expected a version such as 1.31 or 1.31.4".to_owned()),
        };
        let [(oldest, _), ..] = PINNED;
        if version.minor < oldest {
            Err(format!("quorate supports Kubernetes 1.{oldest} and later"))
        } else if version.patch.is_none() && version.pinned().is_none() {
            Err(format!("quorate pins no image of {version}: give the whole version, such as {version}.0"))
        } else {
            Ok(version)
        }
    }
}

impl fmt::Display for Kubernetes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)?;
        self.patch.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("1.31", "kindest/node:v1.31.14@sha256:")]
    #[case("v1.31.14", "kindest/node:v1.31.14@sha256:")]
    #[case("1.30", "kindest/node:v1.30.13@sha256:")]
    #[case("1.31.1", "kindest/node:v1.31.1 ")]
    #[case("1.37.0", "kindest/node:v1.37.0 ")]
    #[case("1.37", "quorate pins no image of 1.37")]
    #[case("1.3", "quorate supports Kubernetes 1.29")]
    #[case("1.28.9", "quorate supports Kubernetes 1.29")]
    #[case("latest", "expected a version")]
    #[case("1.31.", "expected a version")]
    #[case("", "expected a version")]
    fn a_version_names_an_image_or_is_refused(#[case] text: &str, #[case] start: &str) {
        let said = text.parse().map_or_else(|cause| cause, Kubernetes::node_image) + " ";
        assert!(said.starts_with(start), "{said}");
    }
}
