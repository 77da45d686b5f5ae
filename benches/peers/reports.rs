//! Reports and traces of 10,000 steps beside those of 1,000. Linear growth gives a ratio of 10 at most.

use std::path::Path;
use std::sync::mpsc;

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;

use crate::load::{full_journal, journal};
use crate::support::{Hub, LASTGASP, command};
use crate::table::{median, millis, peak_mebibytes, row, side_by_side};

const SIZES: [usize; 2] = [10_000, 1000];
const ROUNDS: usize = 15;

/// Takes turns between the sizes. `measure` gives milliseconds and mebibytes.
fn compare(what: &str, mut measure: impl FnMut(usize) -> (f64, f64)) {
    let samples: Vec<_> = (0..ROUNDS).map(|_| SIZES.map(&mut measure)).collect();
    let medians = |pick: fn((f64, f64)) -> f64| {
        [0, 1].map(|size| median(samples.iter().map(|sample| pick(sample[size])).collect())).into()
    };
    row(&format!("{what}, 10,000 steps: time"), medians(|(time, _)| time), "ms", "1,000 steps", Some(10.0));
    row(&format!("{what}, 10,000 steps: peak memory"), medians(|(_, memory)| memory), "MiB", "1,000 steps", Some(10.0));
}

pub fn formats() {
    let directory = tempfile::tempdir().unwrap();
    let path = |steps: usize| directory.path().join(format!("{steps}.jsonl"));
    SIZES.iter().for_each(|&steps| std::fs::write(path(steps), journal("api", steps)).unwrap());
    for format in ["text", "json", "html"] {
        compare(&format!("`report --format {format}`"), |steps| report(format, &path(steps)));
    }
}

pub fn errors() {
    let [failed, sound] = [true, false].map(|has_errors| crate::support::file_of(full_journal(has_errors)));
    let times = side_by_side(ROUNDS, || report("json", failed.path()).0, || report("json", sound.path()).0);
    row("`report` of an 8 MiB journal of errors", times, "ms", "as large, with none", Some(2.0));
}

fn report(format: &str, journal: &Path) -> (f64, f64) {
    // A child of this large process would inherit its peak; GNU time is small.
    let mut timed = command("time");
    timed.args(["-q", "-f", "%M", LASTGASP, "report", "--format", format]).arg(journal);
    let mut kibibytes = Vec::new();
    let took = millis(|| kibibytes = timed.output().unwrap().stderr);
    (took, String::from_utf8(kibibytes).unwrap().trim().parse::<f64>().unwrap() / 1024.0)
}

pub fn traces() {
    let (runtime, (count, counted)) = (tokio::runtime::Runtime::new().unwrap(), mpsc::channel());
    let collect = move |body: bytes::Bytes| async move {
        let request = ExportTraceServiceRequest::decode(body).unwrap();
        count.send(request.resource_spans[0].scope_spans.iter().map(|scope| scope.spans.len()).sum::<usize>()).unwrap();
    };
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, axum::Router::new().fallback(collect)).into_future());
    compare("Trace export", |steps| {
        let (hub, journal) =
            (Hub::start_with(|hub| hub.env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", &endpoint)), journal("api", steps));
        let took = millis(|| {
            hub.post("one", journal);
            let mut spans = 0;
            while spans <= steps {
                spans += counted.recv().unwrap();
            }
        });
        (took, peak_mebibytes(hub.process.pid()))
    });
}
