//! Assertions on a JSON report.

use serde_json::Value;

use super::codes;

pub struct Verdict {
    pub report: Value,
    /// What a failed assertion prints after the report.
    pub context: String,
}

impl Verdict {
    pub fn of(report: Value) -> Self {
        Self { report, context: String::new() }
    }

    /// The codes in the report's order, each once.
    pub fn codes(&self) -> Vec<&str> {
        let mut codes = codes(&self.report);
        codes.dedup();
        codes
    }

    #[track_caller]
    pub fn finds(&self, expected: &[&str]) -> &Self {
        assert_eq!(self.codes(), expected, "{self}");
        // The Python probe says this when it has failed.
        assert!(!self.report["not_observed"].to_string().contains("part of the shutdown"), "{self}");
        self
    }

    #[track_caller]
    pub fn is_clean(&self) -> &Self {
        assert_eq!(self.report["outcome"], "clean", "{self}");
        self.finds(&[])
    }

    /// Clean, and not for lack of a request in flight.
    #[track_caller]
    pub fn drained_cleanly(&self) -> &Self {
        assert!(!self.report["not_exercised"].to_string().contains("requests"), "{self}");
        self.is_clean()
    }

    /// Each text stands in some field of a finding.
    #[track_caller]
    pub fn mentions(&self, texts: &[&str]) -> &Self {
        let findings = self.report["findings"].to_string();
        for text in texts {
            assert!(findings.contains(text), "no finding mentions {text:?} in {self}");
        }
        self
    }

    /// Each text stands in a finding's message.
    #[track_caller]
    pub fn names(&self, texts: &[&str]) -> &Self {
        let findings = self.report["findings"].as_array().unwrap();
        for text in texts {
            let is_named = findings.iter().any(|finding| finding["message"].as_str().unwrap().contains(text));
            assert!(is_named, "no finding names {text:?} in {self}");
        }
        self
    }

    /// The steps hold these components in this order. A busy machine may stretch another statement into a step.
    #[track_caller]
    pub fn timed(&self, components: &[&str]) -> &Self {
        let mut steps = self.report["steps"].as_array().unwrap().iter();
        for component in components {
            assert!(steps.any(|step| step["component"] == *component), "{component} was not timed in {self}");
        }
        self
    }

    /// Each step as `component` or `component.hook`.
    pub fn steps(&self) -> Vec<String> {
        let label = |step: &Value| {
            [&step["component"], &step["hook"]].iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join(".")
        };
        self.report["steps"].as_array().unwrap().iter().map(label).collect()
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:#}\n{}", self.report, self.context)
    }
}
