//! The store, on a clock that the tests set.
