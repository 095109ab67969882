//! Carries out decisions. An action that stops half way is finished, or redone, by a later pass.

use std::fmt::Debug;

use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod, Service};
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use kube::{Api, Client, Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tracing::{error, info};

use crate::decide::{Action, Start, Step, labels_late};
use crate::etcd::Etcd;
use crate::observe::owned_by;
use crate::resources::{EtcdCluster, EtcdMember, MemberStatus, Phase, Storage, VOTER_LABEL};
use crate::view::{Member, View};
use crate::{Defect, Error, manifests, status};

/// A namespaced kind that can be read and written.
pub trait Kind:
    Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + Debug + DeserializeOwned
{
}
impl<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + Debug + DeserializeOwned> Kind
    for K
{
}

/// Acts on one cluster, for one pass.
pub struct Actor<'a> {
    /// The way to the API server.
    pub client: &'a Client,
    /// The cluster, as read at the start of the pass.
    pub cluster: &'a EtcdCluster,
    /// The view that the actions were decided on.
    pub view: &'a View,
}

impl Actor<'_> {
    /// Carries out one action.
    pub async fn act(&self, action: &Action) -> Result<(), Error> {
        match action {
            Action::Create => self.create().await,
            Action::Member(index, step) => {
                let member = self.view.members.get(*index).ok_or_else(|| self.lacks("has no such member"))?;
                info!(member = member.name, ?step);
                self.step(member, step).await
            }
            Action::RemoveStray(id) => {
                info!("removing etcd member {id:x}, which has no resource");
                self.etcd()?.remove(*id).await
            }
            Action::StartOver => {
                info!("deleting every member to start over");
                for member in &self.view.members {
                    self.discard(member).await?;
                }
                self.set_status(json!({"clusterId": null})).await
            }
        }
    }

    /// Merges fields into the status of this very cluster, and not of a successor with its name.
    pub async fn set_status(&self, status: impl Serialize) -> Result<(), Error> {
        let patch = Patch::Merge(json!({"metadata": {"uid": self.cluster.uid()}, "status": status}));
        self.api::<EtcdCluster>()
            .patch_status(&self.cluster.name_any(), &PatchParams::default(), &patch)
            .await?;
        Ok(())
    }

    async fn step(&self, member: &Member, step: &Step) -> Result<(), Error> {
        let lacks = |problem| Error::Unusable { name: member.name.clone(), problem };
        match step {
            Step::Prepare(phase) => self.prepare(member, *phase).await,
            Step::Add => {
                self.etcd()?.add_learner(member.peer_url().ok_or_else(|| lacks("has no address"))?).await?;
                // DEFECT: no later pass starts a member that has the mark.
                if self.view.defect == Defect::UnstartedMember {
                    self.record(member, json!({"starting": true})).await?;
                    let peers = self
                        .view
                        .members
                        .iter()
                        .filter_map(|it| Some(format!("{}={}", it.name, it.peer_url()?)));
                    let start = Start::Join(Vec::from_iter(peers).join(","));
                    self.ensure(member, &crate::pod::pod(self.cluster, member, &start, false)?).await?;
                    self.record(member, json!({"starting": false})).await?;
                }
                Ok(())
            }
            Step::Start(start) => {
                let pod = crate::pod::pod(self.cluster, member, start, self.view.votes(member))?;
                self.ensure(member, &pod).await?;
                // DEFECT: the work is done, so only the operator's own pod shows it.
                if self.view.defect == Defect::CrashOnRestart && *start == Start::Resume {
                    error!(member = member.name, "giving up after a restart");
                    std::process::exit(1);
                }
                Ok(())
            }
            Step::DeletePod => {
                let pod = member.pod.as_ref().ok_or_else(|| lacks("has no pod"))?;
                self.delete::<Pod>(&member.name, Some(&pod.uid)).await
            }
            Step::Record(phase) => self.record(member, json!({"phase": phase, "starting": false})).await,
            Step::Label(voter) => self.label(member, *voter).await.map(drop),
            Step::Promote { label_first } => {
                let seat = self.view.seat(member).ok_or_else(|| lacks("is not in etcd's list"))?;
                // Also a last look at the pod: the view may be seconds old, and a dead voter costs quorum.
                if !self.label(member, *label_first).await? {
                    return Err(lacks("is losing its pod"));
                }
                self.etcd()?.promote(seat.id).await?;
                self.label(member, !labels_late(self.view)).await?;
                self.record(member, json!({"phase": Phase::Voter})).await
            }
            Step::MoveLeader(to) => {
                Etcd(member.ip().ok_or_else(|| lacks("has no pod"))?).move_leader(*to).await
            }
            Step::Remove => {
                // Its pod stays Ready for some seconds, and must not count towards the budget meanwhile.
                self.label(member, false).await?;
                // DEFECT: the seat stays.
                if let Some(seat) = self.view.seat(member).filter(|_| self.view.defect != Defect::GhostMember)
                {
                    self.etcd()?.remove(seat.id).await?;
                }
                self.discard(member).await
            }
        }
    }

    async fn create(&self) -> Result<(), Error> {
        match self.api().create(&PostParams::default(), &manifests::client_service(self.cluster)?).await {
            Err(kube::Error::Api(status)) if status.is_already_exists() => {}
            created => drop(created?),
        }
        // The next pass counts it before it acts, so dying in between neither skips a name nor reuses one.
        let ordinal = status::of(self.cluster, self.view).next_ordinal;
        let member = manifests::member(self.cluster, ordinal);
        info!(member = member.name_any(), "creating");
        self.api().create(&PostParams::default(), &member).await?;
        Ok(())
    }

    async fn prepare(&self, member: &Member, phase: Phase) -> Result<(), Error> {
        let service = self.ensure(member, &manifests::service(self.cluster, member)?).await?;
        let address = service.spec.and_then(|spec| spec.cluster_ip?.parse().ok());
        if address.is_none() {
            return Err(Error::Unusable { name: member.name.clone(), problem: "has no cluster IP" });
        }
        if member.storage == Storage::Persistent {
            self.ensure(member, &manifests::claim(self.cluster, member)?).await?;
        }
        self.record(member, MemberStatus { replicas: 1, address, phase, starting: false }).await
    }

    async fn record(&self, member: &Member, status: impl Serialize) -> Result<(), Error> {
        let patch = Patch::Merge(json!({"status": status}));
        self.api::<EtcdMember>().patch_status(&member.name, &PatchParams::default(), &patch).await?;
        Ok(())
    }

    /// Sets or clears the voter label, and says whether the pod is there to stay.
    async fn label(&self, member: &Member, voter: bool) -> Result<bool, Error> {
        let Some(pod) = &member.pod else { return Ok(false) };
        let labels = json!({VOTER_LABEL: voter.then_some("true")});
        let patch = Patch::Merge(json!({"metadata": {"uid": pod.uid, "labels": labels}}));
        match self.api::<Pod>().patch(&member.name, &PatchParams::default(), &patch).await {
            Ok(pod) => Ok(pod.metadata.deletion_timestamp.is_none()),
            Err(kube::Error::Api(status)) if status.is_not_found() => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// Deletes a member and what it owns. The garbage collector takes up to 30 s to learn of a new kind, so
    /// it is only the fallback.
    async fn discard(&self, member: &Member) -> Result<(), Error> {
        self.delete::<EtcdMember>(&member.name, Some(&member.uid)).await?;
        self.delete::<Pod>(&member.name, None).await?;
        self.delete::<Service>(&member.name, None).await?;
        if member.storage == Storage::Persistent {
            self.delete::<PersistentVolumeClaim>(&member.name, None).await?;
        }
        Ok(())
    }

    /// Creates one of a member's objects, unless the member has it already.
    async fn ensure<K: Kind + Serialize>(&self, member: &Member, object: &K) -> Result<K, Error> {
        let api = self.api::<K>();
        let object = match api.create(&PostParams::default(), object).await {
            Err(kube::Error::Api(status)) if status.is_already_exists() => api.get(&member.name).await?,
            created => created?,
        };
        if !owned_by(&object, &member.uid) {
            let name = format!("{} {}", K::kind(&()), member.name);
            return Err(Error::Unusable { name, problem: "belongs to something else" });
        }
        Ok(object)
    }

    async fn delete<K: Kind>(&self, name: &str, uid: Option<&str>) -> Result<(), Error> {
        let only = Preconditions { uid: uid.map(str::to_owned), resource_version: None };
        match self.api::<K>().delete(name, &DeleteParams::background().preconditions(only)).await {
            Err(kube::Error::Api(status)) if status.is_not_found() => Ok(()),
            deleted => Ok(deleted.map(drop)?),
        }
    }

    /// The cluster's namespace.
    pub fn api<K: Kind>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.cluster.namespace().unwrap_or_default())
    }

    fn etcd(&self) -> Result<Etcd, Error> {
        self.view.roster.as_ref().map(|roster| Etcd(roster.source)).ok_or_else(|| self.lacks("has no quorum"))
    }

    fn lacks(&self, problem: &'static str) -> Error {
        Error::Unusable { name: self.cluster.name_any(), problem }
    }
}
