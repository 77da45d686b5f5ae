//! A runner's task fails or panics, and so begins the shutdown.

use super::prelude::*;
use crate::journal::Cause;

pub(super) const RULE: Rule = Rule { code: "task-failed", severity: Severity::Error, basis: Basis::Seen, find };

struct FailedTask<'t>(&'t Cause);

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let Some(cause) = &timeline.begin.cause else { return Vec::new() };
    let sighting = Sighting::of(FailedTask(cause));
    vec![Sighting { component: cause.component.as_deref().map(clip), ..sighting }]
}

impl Fault for FailedTask<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let Self(cause) = self;
        let what = match &cause.component {
            Some(component) => format!("The task {}", clip(component)),
            None if timeline.begin.startup => "Start-up".to_owned(),
            None => "The service".to_owned(),
        };
        format!("{what} failed, which began the shutdown: {}.{}", quoted(&cause.error), raised_at(&cause.stack))
    }

    fn stack(&self, _: &Timeline) -> Vec<Frame> {
        self.0.stack.clone()
    }

    fn advice(&self) -> Advice {
        if self.0.component.is_some() { Advice::MendTask } else { Advice::MendFailure }
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    #[test]
    fn the_failure_explains_the_status() {
        let begin = r#"0 begin "cause":{"component":"shipper","error":"no such table"}"#;
        let found = findings(&[begin, r#"1 exit "code":1"#]);
        assert_eq!(found.len(), 1);
        assert_eq!(found[0].message, "The task shipper failed, which began the shutdown: no such table.");
    }

    #[test]
    fn the_tasks_own_step_is_no_second_fault_but_another_step_is() {
        let found = findings(&[
            r#"0 begin "cause":{"component":"shipper","error":"no such table"}"#,
            r#"0 start "component":"shipper""#,
            r#"0 end "component":"shipper","outcome":"error","error":"no such table""#,
            r#"0 start "component":"pool""#,
            r#"0 end "component":"pool","outcome":"error","error":"gone""#,
            r#"0 exit "code":1"#,
        ]);
        let components: Vec<_> = found.iter().map(|finding| finding.component.as_deref()).collect();
        assert_eq!(components, [Some("shipper"), Some("pool")]);
    }
}
