//! Observers: tasks that write what they see to the record for as long as a run lasts.

mod api_proxy;
mod audit;
mod controller;
mod credentials;
mod disks;
mod exits;
mod inventory;
mod logs;
mod members;
mod objects;
mod pulse;
mod service;
mod timers;
mod writes;

pub use self::api_proxy::ApiProxy;
pub use self::audit::Audit;
pub use self::controller::watch_controller;
pub use self::credentials::watch_credentials;
pub use self::disks::measure_disks;
pub use self::inventory::Inventory;
pub use self::members::{MemberHandle, MemberRegistry, heartbeat, watch_members};
pub use self::objects::{watch_cluster, watch_resource};
pub use self::pulse::watch_pulse;
pub use self::service::watch_service;
pub use self::timers::watch_timers;
