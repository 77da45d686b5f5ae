//! The Node probe and `check`, on real programs.
