//! The variables that name a service when no supervisor does. Every producer reads them alike.

use serde_json::Value;

type Variables = [(&'static str, &'static str)];

/// `launch` starts the producer with these variables, and gives its `launch` event.
#[track_caller]
pub fn assert_named_by_variables(launch: impl Fn(&Variables) -> Value) {
    let all = [
        ("LASTGASP_SERVICE", "ours"),
        ("LASTGASP_SERVICE_VERSION", "1"),
        ("OTEL_SERVICE_NAME", "otel"),
        ("DD_SERVICE", "dog"),
        ("DD_VERSION", "3"),
    ];
    for (emptied, expected) in [(0, ["ours", "1"]), (2, ["otel", "3"]), (3, ["dog", "3"])] {
        let mut variables = all;
        variables[..emptied].iter_mut().for_each(|(_, value)| *value = "");
        let launch = launch(&variables);
        assert_eq!([&launch["service"], &launch["version"]], expected, "{variables:?}");
    }
}
