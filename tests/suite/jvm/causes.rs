//! The Java programs in tests/causes.

use super::rig::javac;
use crate::causes::check_cases;
use crate::compiled::build_cases;

#[test]
fn each_fault_is_named_and_each_repair_is_clean() {
    build_cases("App.java", |source, output| javac("jdk17", &[], &[source.to_owned()], output));
    check_cases("jvm", &[".tools/jdk17/bin"]);
}
