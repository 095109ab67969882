//! What kubectl drain will do, decided without a cluster.
