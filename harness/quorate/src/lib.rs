//! A conformance harness for Kubernetes operators of quorum stores.
