//! Faults from public reports, and their repairs.

use super::service::VENV;
use crate::causes::check_cases;

#[test]
fn each_reported_fault_is_named_and_its_repair_is_clean() {
    check_cases("py", &[VENV]);
}
