//! A small etcd operator with switchable defects, to calibrate quorate's checks.
