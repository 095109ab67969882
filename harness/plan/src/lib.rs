//! Scenarios and operator profiles, read and checked into a [`Plan`].
//!
//! A [`Scenario`] says what to do to a store, and a [`Profile`] how to get one from an operator.
//! [`Plan::new`] joins them and refuses all that can be refused without a cluster. Once the
//! namespace and images are known, [`Plan::render`] gives the [`RenderedProfile`] to install.
//!
//! ```
//! use quorate_plan::{Plan, Profile, select};
//!
//! let scenarios = select(&["smoke".to_owned()])?;
//! let set = [("tls".to_owned(), "true".to_owned())];
//! let plan = Plan::new(&scenarios[0], &Profile::find("etcd-statefulset")?, &set, None)?;
//! assert_eq!(plan.members, 3);
//! # Ok::<(), quorate_plan::Error>(())
//! ```

pub mod action;

mod catalog;
mod checks;
mod error;
mod files;
mod kind;
mod known;
mod label;
mod lacks;
mod objects;
mod plan;
mod profile;
mod resource;
mod scalars;
mod scenario;
mod secrecy;
mod store;
mod yaml;

pub use catalog::{builtin_profiles, builtin_scenarios, select, validate};
pub use error::Error;
pub use files::read_text;
pub use kind::KindFile;
pub use known::Known;
pub use label::Label;
pub use objects::{parse_objects, read_objects};
pub use plan::Plan;
pub use profile::{
    Ask, Condition, Connect, Content, ExpandMethod, Generated, Helm, ImageName, Install, Login, Members,
    NodesList, ObjectRef, Objects, Procedure, Profile, RenderedProfile, SecretKey, Source, Tls,
};
pub use scalars::{Span, quantity};
pub use scenario::{
    Action, NodeTarget, ProfileFeature, Reads, Role, Scenario, Settle, Settled, Step, Storage, Timings,
    Trigger, WritePattern, scenario_schema,
};
pub use secrecy::{is_secret_name, url_passwords};
pub use store::{StoreInfo, StoreKind, WorkloadKind};
