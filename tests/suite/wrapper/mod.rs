//! `lastgasp run` as an init and as a shipper.
