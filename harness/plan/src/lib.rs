//! Scenarios and operator profiles, read and checked into a [`Plan`].
//!
//! A [`Scenario`] says what to do to a store, and a [`Profile`] how to get one from an operator.
//! [`Plan::new`] joins them and refuses all that can be refused without a cluster. Once the
//! namespace and images are known, [`Plan::render`] gives the [`Subject`] to install.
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

mod catalog;
mod checks;
mod error;
mod files;
mod kind;
mod known;
mod objects;
mod plan;
mod profile;
mod resource;
mod scalars;
mod scenario;
mod secrecy;
mod yaml;

pub use catalog::{builtin_profiles, builtin_scenarios, select, validate};
pub use error::Error;
pub use files::read_text;
pub use kind::KindFile;
pub use known::Known;
pub use objects::{parse_objects, read_objects};
pub use plan::Plan;
pub use profile::{
    Condition, Connect, Content, Generated, Helm, ImageName, Install, Login, Members, NodesList, ObjectRef,
    Profile, Route, SecretKey, Source, StoreKind, Subject, Tls,
};
pub use scalars::quantity;
pub use scenario::{
    Action, Apply, Cut, Direction, Drain, Expand, Fill, Hang, KubeletHang, KubeletRollout, Mode, NodeReplace,
    NodeStop, NodeTarget, Partition, Patch, Reads, Role, Run, Scale, Scenario, Settle, Settled, Space, Step,
    Stop, Storage, Strike, Timings, Trait, Trigger, Wipe, scenario_schema,
};
pub use secrecy::{is_secret_name, url_passwords};
