//! What an error of etcd's says about the operation that met it.

use std::error::Error as _;

use quorate_evidence::Outcome;

use crate::store::Failure;
use crate::store::transport::Unreachable;

/// Errors that etcd gives before it proposes a write, or instead of applying it.
///
/// "database space exceeded" is not one: the write that first crosses the quota is applied, then reported so.
const NOT_APPLIED: [&str; 4] = [
    "etcdserver: too many requests",
    "etcdserver: request is too large",
    "etcdserver: rpc not supported for learner",
    "raft proposal dropped",
];

/// As above, and they also mean that the connection's login is void.
pub(super) const NOT_LOGGED_IN: [&str; 4] = [
    "etcdserver: user name is empty",
    "etcdserver: invalid auth token",
    "etcdserver: permission denied",
    "etcdserver: revision of auth store is old",
];

pub(super) fn root_cause(error: &dyn std::error::Error) -> String {
    std::iter::successors(error.source(), |&cause| cause.source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}

pub(super) fn describe(error: &etcd_client::Error) -> String {
    match error {
        etcd_client::Error::GRpcStatus(status) => {
            status.source().map_or_else(|| status.message().to_owned(), root_cause)
        }
        other => other.to_string(),
    }
}

pub(super) fn classify(error: &etcd_client::Error) -> Failure {
    let cause = describe(error);
    let never_sent = match error {
        etcd_client::Error::GRpcStatus(status) => {
            std::iter::successors(status.source(), |&cause| cause.source())
                .any(|cause| cause.is::<Unreachable>())
        }
        _ => false,
    };
    let refused = never_sent || NOT_APPLIED.iter().chain(&NOT_LOGGED_IN).any(|text| cause == *text);
    Failure { outcome: if refused { Outcome::Refused } else { Outcome::Unknown }, cause }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use tonic::Status;

    use super::*;

    #[rstest]
    #[case(Status::unavailable("etcdserver: request timed out"), Outcome::Unknown)]
    #[case(
        Status::unavailable("etcdserver: request timed out, possibly due to previous leader failure"),
        Outcome::Unknown
    )]
    #[case(Status::unavailable("etcdserver: leader changed"), Outcome::Unknown)]
    #[case(Status::unknown("etcdserver: server stopped"), Outcome::Unknown)]
    #[case(Status::unavailable("cannot connect: said the server"), Outcome::Unknown)]
    #[case(Status::resource_exhausted("etcdserver: mvcc: database space exceeded"), Outcome::Unknown)]
    #[case(Status::resource_exhausted("etcdserver: too many requests"), Outcome::Refused)]
    #[case(Status::unauthenticated("etcdserver: invalid auth token"), Outcome::Refused)]
    fn only_errors_known_to_precede_the_commit_are_refusals(
        #[case] status: Status,
        #[case] outcome: Outcome,
    ) {
        assert_eq!(classify(&status.into()).outcome, outcome);
    }
}
