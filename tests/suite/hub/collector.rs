//! A backend that decodes OTLP with the official protobuf types, over HTTP and gRPC on one port.

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceResponse;
use opentelemetry_proto::tonic::collector::logs::v1::logs_service_server::{LogsService, LogsServiceServer};
use opentelemetry_proto::tonic::collector::metrics::v1::metrics_service_server::{
    MetricsService, MetricsServiceServer,
};
use opentelemetry_proto::tonic::collector::metrics::v1::{ExportMetricsServiceRequest, ExportMetricsServiceResponse};
use opentelemetry_proto::tonic::collector::trace::v1::trace_service_server::{TraceService, TraceServiceServer};
use opentelemetry_proto::tonic::collector::trace::v1::{
    ExportTracePartialSuccess, ExportTraceServiceRequest, ExportTraceServiceResponse,
};
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value};
use opentelemetry_proto::tonic::logs::v1::LogRecord;
use opentelemetry_proto::tonic::metrics::v1::Metric;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use serde_json::json;
use std::io::Read;
use std::time::{Duration, Instant};
use tokio::runtime::Runtime;
use tonic::{Code, Request, Response, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::support::eventually;

pub const PROTOCOLS: [&str; 2] = ["http/protobuf", "grpc"];

pub const PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mood {
    #[default]
    Accepts,
    Unavailable,
    Silent,
    RejectsOneSpan,
    /// With this HTTP status or gRPC code.
    Answers(u16, Code),
    /// Asks for a pause of [`PAUSE`] once, and then accepts.
    Throttles,
    /// Accepts one more request, and is then unavailable.
    Fading,
}

#[derive(Default)]
pub struct Seen {
    pub mood: Mood,
    pub requests: usize,
    pub times: Vec<Instant>,
    pub headers: HeaderMap,
    pub resource: Vec<KeyValue>,
    pub spans: Vec<Span>,
    pub metrics: Vec<Metric>,
    pub logs: Vec<LogRecord>,
    pub takes_only_traces: bool,
}

struct Refusal {
    status: u16,
    code: Code,
    pause: Option<Duration>,
}

#[derive(Clone, Default)]
struct Backend(Arc<Mutex<Seen>>);

pub struct Collector {
    url: String,
    backend: Backend,
    _runtime: Runtime,
}

impl Collector {
    pub fn start(mood: Mood) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let backend = Backend(Arc::new(Mutex::new(Seen { mood, ..Seen::default() })));
        let routes = axum::Router::new()
            .route("/v1/traces", axum::routing::post(over_http::<ExportTraceServiceRequest>))
            .route("/v1/metrics", axum::routing::post(over_http::<ExportMetricsServiceRequest>))
            .route("/v1/logs", axum::routing::post(over_http::<ExportLogsServiceRequest>))
            .route_service(
                "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
                MetricsServiceServer::new(backend.clone()),
            )
            .route_service(
                "/opentelemetry.proto.collector.logs.v1.LogsService/Export",
                LogsServiceServer::new(backend.clone()),
            )
            .fallback_service(
                TraceServiceServer::new(backend.clone()).accept_compressed(tonic::codec::CompressionEncoding::Gzip),
            )
            .with_state(backend.clone());
        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { url, backend, _runtime: runtime }
    }

    /// The variables that send traces here, and nothing else.
    pub fn variables(&self, protocol: &str) -> Vec<(&'static str, String)> {
        let off = ["OTEL_METRICS_EXPORTER", "OTEL_LOGS_EXPORTER"].map(|name| (name, "none".to_owned()));
        [self.for_every_signal(protocol), off].concat()
    }

    pub fn for_every_signal(&self, protocol: &str) -> [(&'static str, String); 2] {
        [("OTEL_EXPORTER_OTLP_ENDPOINT", self.url.clone()), ("OTEL_EXPORTER_OTLP_PROTOCOL", protocol.to_owned())]
    }

    pub fn seen(&self) -> std::sync::MutexGuard<'_, Seen> {
        self.backend.0.lock().unwrap()
    }

    #[track_caller]
    pub fn await_requests(&self, count: usize) {
        eventually("requests", || (self.seen().requests >= count).then_some(()));
    }

    /// The spans so far, once there are at least `count`.
    #[track_caller]
    pub fn await_spans(&self, count: usize) -> Vec<Span> {
        eventually("spans", || {
            Some(self.seen()).filter(|seen| seen.spans.len() >= count).map(|seen| seen.spans.clone())
        })
    }
}

impl Backend {
    async fn take<R: Export>(&self, headers: HeaderMap, request: R) -> Result<ExportTraceServiceResponse, Refusal> {
        let mood = {
            let mut seen = self.0.lock().unwrap();
            seen.requests += 1;
            seen.headers = headers;
            seen.times.push(Instant::now());
            if seen.takes_only_traces && !R::IS_TRACES {
                return Err(Refusal { status: 404, code: Code::Unimplemented, pause: None });
            }
            let mood = seen.mood;
            seen.mood = match mood {
                Mood::Fading => Mood::Unavailable,
                Mood::Throttles => Mood::Accepts,
                lasting => lasting,
            };
            mood
        };
        let partial_success = match mood {
            Mood::Unavailable => return Err(Refusal { status: 503, code: Code::Unavailable, pause: None }),
            Mood::Answers(status, code) => return Err(Refusal { status, code, pause: None }),
            Mood::Throttles => return Err(Refusal { status: 429, code: Code::ResourceExhausted, pause: Some(PAUSE) }),
            Mood::Silent => std::future::pending().await,
            Mood::RejectsOneSpan => ExportTracePartialSuccess { rejected_spans: 1, error_message: "too old".into() },
            // With no span rejected, the message is only advice.
            _ => ExportTracePartialSuccess { rejected_spans: 0, error_message: "upgrade".into() },
        };
        request.keep(&mut self.0.lock().unwrap());
        Ok(ExportTraceServiceResponse { partial_success: Some(partial_success) })
    }
}

trait Export: Message + Default + serde::de::DeserializeOwned {
    const IS_TRACES: bool = false;

    fn keep(self, seen: &mut Seen);
}

impl Export for ExportTraceServiceRequest {
    const IS_TRACES: bool = true;

    fn keep(self, seen: &mut Seen) {
        for spans in self.resource_spans {
            seen.resource = spans.resource.unwrap().attributes;
            seen.spans.extend(spans.scope_spans.into_iter().flat_map(|scope| scope.spans));
        }
    }
}

impl Export for ExportMetricsServiceRequest {
    fn keep(self, seen: &mut Seen) {
        let scopes = self.resource_metrics.into_iter().flat_map(|metrics| metrics.scope_metrics);
        seen.metrics.extend(scopes.flat_map(|scope| scope.metrics));
    }
}

impl Export for ExportLogsServiceRequest {
    fn keep(self, seen: &mut Seen) {
        let scopes = self.resource_logs.into_iter().flat_map(|logs| logs.scope_logs);
        seen.logs.extend(scopes.flat_map(|scope| scope.log_records));
    }
}

async fn over_http<R: Export>(
    State(backend): State<Backend>,
    headers: HeaderMap,
    mut body: Bytes,
) -> Result<Vec<u8>, Refusal> {
    if headers.get("content-encoding").is_some_and(|encoding| encoding == "gzip") {
        let mut plain = Vec::new();
        flate2::read::GzDecoder::new(&body[..]).read_to_end(&mut plain).unwrap();
        body = plain.into();
    }
    let is_json = headers["content-type"] == "application/json";
    // Prometheus and the OpenTelemetry Collector refuse a null.
    assert!(!is_json || !String::from_utf8_lossy(&body).contains(":null"));
    let request: R = if is_json { serde_json::from_slice(&body).unwrap() } else { Message::decode(body).unwrap() };
    let response = backend.take(headers, request).await?;
    Ok(match response.partial_success.as_ref().filter(|_| is_json) {
        // The standard's JSON has 64-bit numbers as text.
        Some(ExportTracePartialSuccess { rejected_spans, error_message }) => {
            let partial = json!({"rejectedSpans": rejected_spans.to_string(), "errorMessage": error_message});
            json!({ "partialSuccess": partial }).to_string().into()
        }
        None => response.encode_to_vec(),
    })
}

#[tonic::async_trait]
impl TraceService for Backend {
    async fn export(
        &self,
        request: Request<ExportTraceServiceRequest>,
    ) -> Result<Response<ExportTraceServiceResponse>, Status> {
        let (metadata, _, request) = request.into_parts();
        self.take(metadata.into_headers(), request).await.map(Response::new).map_err(Status::from)
    }
}

#[tonic::async_trait]
impl MetricsService for Backend {
    async fn export(
        &self,
        request: Request<ExportMetricsServiceRequest>,
    ) -> Result<Response<ExportMetricsServiceResponse>, Status> {
        self.take(HeaderMap::new(), request.into_inner()).await?;
        Ok(Response::new(ExportMetricsServiceResponse::default()))
    }
}

#[tonic::async_trait]
impl LogsService for Backend {
    async fn export(
        &self,
        request: Request<ExportLogsServiceRequest>,
    ) -> Result<Response<ExportLogsServiceResponse>, Status> {
        self.take(HeaderMap::new(), request.into_inner()).await?;
        Ok(Response::new(ExportLogsServiceResponse::default()))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> axum::response::Response {
        let pause = self.pause.map(|pause| [("retry-after", pause.as_secs().to_string())]);
        (StatusCode::from_u16(self.status).unwrap(), pause, ()).into_response()
    }
}

impl From<Refusal> for Status {
    fn from(Refusal { code, pause, .. }: Refusal) -> Self {
        let details = pause.map_or_else(ErrorDetails::new, |pause| ErrorDetails::with_retry_info(Some(pause)));
        Self::with_error_details(code, "", details)
    }
}

/// The attribute `key`, if it is text.
pub fn text<'a>(attributes: &'a [KeyValue], key: &str) -> Option<&'a str> {
    match attributes.iter().find(|attribute| attribute.key == key)?.value.as_ref()?.value.as_ref()? {
        any_value::Value::StringValue(text) => Some(text),
        _ => None,
    }
}
