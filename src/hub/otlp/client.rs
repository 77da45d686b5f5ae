//! Sends one OTLP request, and reads the answer as the protocol's specification says.

use std::error::Error;
use std::io::Write;
use std::time::Duration;

use bytes::Bytes;
use flate2::write::GzEncoder;
use http_body_util::{BodyExt, Full, Limited};
use hyper::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderValue, RETRY_AFTER, USER_AGENT};
use hyper::http::uri::PathAndQuery;
use hyper::{Request, StatusCode};
use hyper_util::client::legacy::Client as HttpClient;
use hyper_util::rt::TokioExecutor;
// The responses for metrics and logs have the same fields.
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceResponse as Response;
use prost::Message;
use serde::Serialize;
use serde_json::Value;
use tonic::codec::CompressionEncoding;
use tonic::metadata::MetadataMap;
use tonic::transport::Channel;
use tonic::{Code, Extensions, Status};
use tonic_types::StatusExt;

use super::settings::{Backend, Protocol};
use crate::delivery::{Connector, root_cause, tls_connector};
use crate::hub::store::Signal;
use crate::journal::mask;

const MAX_ANSWER_BYTES: usize = 64 << 10;

/// Why a backend does not have all that was sent.
#[derive(Debug)]
pub(super) enum Failure {
    /// It does not take this signal at all.
    Unsupported(String),
    /// It will never take some or all of it.
    Rejected(String),
    /// It may take it later, and may have said when.
    Unavailable { why: String, retry_after: Option<Duration> },
}

impl Failure {
    fn unavailable(why: &str) -> Self {
        Self::Unavailable { why: mask(why), retry_after: None }
    }

    fn broken(error: &(dyn Error + 'static)) -> Self {
        Self::unavailable(&root_cause(error))
    }
}

/// The store failed.
impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::unavailable(&format!("{error:#}"))
    }
}

/// It does not retry: the store's queue does that, and outlives the process.
pub(super) struct Client {
    backend: Backend,
    /// Made at the first request, because reading the trusted authorities takes time and memory.
    transport: Option<Transport>,
}

#[derive(Clone)]
enum Transport {
    Http(Box<HttpClient<Connector, Full<Bytes>>>),
    Grpc(Channel),
}

impl Client {
    pub(super) fn new(backend: Backend) -> Self {
        Self { backend, transport: None }
    }

    pub(super) async fn send(&mut self, request: impl Message + Serialize + 'static) -> Result<(), Failure> {
        let transport = self.transport.get_or_insert_with(|| connect(&self.backend)).clone();
        let answer = async {
            match transport {
                Transport::Http(client) => self.over_http(&client, request).await,
                Transport::Grpc(channel) => self.over_grpc(channel, request).await,
            }
        };
        let answer = tokio::time::timeout(self.backend.timeout, answer).await;
        answer.unwrap_or_else(|_| {
            self.transport = None;
            Err(Failure::unavailable("no answer"))
        })
    }

    async fn over_http(
        &self,
        client: &HttpClient<Connector, Full<Bytes>>,
        message: impl Message + Serialize,
    ) -> Result<(), Failure> {
        let Backend { url, protocol, headers, gzip, .. } = &self.backend;
        let (kind, mut body) = match protocol {
            Protocol::Json => ("application/json", to_json(&message)),
            _ => ("application/x-protobuf", message.encode_to_vec()),
        };
        let mut request = Request::post(url).header(CONTENT_TYPE, kind);
        if *gzip {
            let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
            body = encoder.write_all(&body).and_then(|()| encoder.finish()).expect("memory takes every write");
            request = request.header(CONTENT_ENCODING, "gzip");
        }
        let request = request.header(USER_AGENT, concat!("lastgasp/", env!("CARGO_PKG_VERSION")));
        let mut request = request.body(Full::from(body)).map_err(|error| Failure::broken(&error))?;
        request.headers_mut().extend(headers.clone());
        let (head, body) = client.request(request).await.map_err(|error| Failure::broken(&error))?.into_parts();
        // The status has decided. A body that cannot be read only says no more.
        let body = Limited::new(body, MAX_ANSWER_BYTES).collect().await.map(|body| body.to_bytes()).unwrap_or_default();
        match head.status {
            StatusCode::TOO_MANY_REQUESTS
            | StatusCode::BAD_GATEWAY
            | StatusCode::SERVICE_UNAVAILABLE
            | StatusCode::GATEWAY_TIMEOUT => {
                let retry_after = head.headers.get(RETRY_AFTER).and_then(retry_after);
                Err(Failure::Unavailable { why: format!("status {}", head.status), retry_after })
            }
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED | StatusCode::NOT_IMPLEMENTED => {
                Err(Failure::Unsupported(format!("status {}", head.status)))
            }
            status if !status.is_success() => {
                Err(Failure::Rejected(refusal(status, head.headers.get(CONTENT_TYPE), &body)))
            }
            _ if *protocol == Protocol::Json => read_json(&serde_json::from_slice(&body).unwrap_or_default()),
            _ => read(Response::decode(body).unwrap_or_default()),
        }
    }

    async fn over_grpc(&self, channel: Channel, message: impl Message + 'static) -> Result<(), Failure> {
        let mut client = tonic::client::Grpc::new(channel);
        if self.backend.gzip {
            client = client.send_compressed(CompressionEncoding::Gzip).accept_compressed(CompressionEncoding::Gzip);
        }
        let method = PathAndQuery::from_static(match self.backend.signal {
            Signal::Traces => "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
            Signal::Metrics => "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
            Signal::Logs => "/opentelemetry.proto.collector.logs.v1.LogsService/Export",
        });
        let metadata = MetadataMap::from_headers(self.backend.headers.clone());
        let request = tonic::Request::from_parts(metadata, Extensions::new(), message);
        client.ready().await.map_err(|error| Failure::broken(&error))?;
        let response = client.unary(request, method, tonic_prost::ProstCodec::default()).await;
        read(response.map_err(|status| read_status(&status))?.into_inner())
    }
}

fn connect(Backend { url, protocol, authorities, .. }: &Backend) -> Transport {
    if *protocol == Protocol::Grpc {
        let connector = tls_connector(url, authorities.clone(), vec![b"h2".to_vec()]);
        return Transport::Grpc(Channel::builder(url.clone()).connect_with_connector_lazy(connector));
    }
    let connector = tls_connector(url, authorities.clone(), Vec::new());
    Transport::Http(Box::new(HttpClient::builder(TokioExecutor::new()).build(connector)))
}

/// The crate writes `null` for a field that is not set, and Prometheus and the OpenTelemetry Collector refuse that.
fn to_json(message: &impl Serialize) -> Vec<u8> {
    fn remove_nulls(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(remove_nulls),
            Value::Object(fields) => {
                fields.retain(|_, field| !field.is_null());
                fields.values_mut().for_each(remove_nulls);
            }
            _ => {}
        }
    }
    let mut json = serde_json::to_value(message).expect("OTLP has string keys");
    remove_nulls(&mut json);
    json.to_string().into()
}

/// The status, with the first line of the backend's reason. Prometheus gives that as plain text.
fn refusal(status: StatusCode, kind: Option<&HeaderValue>, body: &[u8]) -> String {
    let reason = match kind.and_then(|kind| kind.to_str().ok()?.split(';').next()) {
        Some("text/plain") => String::from_utf8_lossy(body).into_owned(),
        Some("application/x-protobuf") => tonic_types::Status::decode(body).unwrap_or_default().message,
        Some("application/json") => {
            let answer: Value = serde_json::from_slice(body).unwrap_or_default();
            answer["message"].as_str().unwrap_or_default().to_owned()
        }
        _ => String::new(),
    };
    match reason.lines().next() {
        Some(line) => format!("status {status}: {}", mask(line)),
        None => format!("status {status}"),
    }
}

fn retry_after(header: &HeaderValue) -> Option<Duration> {
    let text = header.to_str().ok()?.trim();
    let until = |date: std::time::SystemTime| date.duration_since(std::time::SystemTime::now()).ok();
    text.parse().ok().map(Duration::from_secs).or_else(|| until(httpdate::parse_http_date(text).ok()?))
}

fn read_status(status: &Status) -> Failure {
    // Only a status that did not come from the backend has a source.
    if let Some(error) = status.source() {
        return Failure::broken(error);
    }
    let why = mask(format!("status {:?}: {}", status.code(), status.message()).trim_end_matches(": "));
    let retry = status.get_details_retry_info();
    let is_passing = match status.code() {
        Code::Cancelled | Code::DeadlineExceeded | Code::Aborted | Code::OutOfRange => true,
        Code::Unavailable | Code::DataLoss => true,
        Code::ResourceExhausted => retry.is_some(),
        Code::Unimplemented => return Failure::Unsupported(why),
        _ => false,
    };
    if !is_passing {
        return Failure::Rejected(why);
    }
    Failure::Unavailable { why, retry_after: retry.and_then(|retry| retry.retry_delay) }
}

fn read(response: Response) -> Result<(), Failure> {
    let partial = response.partial_success.unwrap_or_default();
    rejection(partial.rejected_spans, &partial.error_message)
}

/// The count's name differs by signal, and it may be a number or text.
fn read_json(response: &Value) -> Result<(), Failure> {
    let partial = &response["partialSuccess"];
    let count = |name| partial[name].as_i64().or_else(|| partial[name].as_str()?.parse().ok());
    let rejected = ["rejectedSpans", "rejectedDataPoints", "rejectedLogRecords"].into_iter().find_map(count);
    rejection(rejected.unwrap_or(0), partial["errorMessage"].as_str().unwrap_or_default())
}

/// With nothing rejected, the message is only advice.
fn rejection(count: i64, message: &str) -> Result<(), Failure> {
    if count == 0 { Ok(()) } else { Err(Failure::Rejected(mask(&format!("{count} of its items: {message}")))) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_gives_the_backend_s_reason_without_its_secrets() {
        let said = |kind, body: &[u8]| refusal(StatusCode::BAD_REQUEST, Some(&HeaderValue::from_static(kind)), body);
        let status = tonic_types::Status { message: "too old".to_owned(), ..Default::default() };
        assert_eq!(said("application/x-protobuf", &status.encode_to_vec()), "status 400 Bad Request: too old");
        assert_eq!(said("application/json", br#"{"message":"too old"}"#), "status 400 Bad Request: too old");
        assert_eq!(said("text/plain; charset=utf-8", b"bad token=x1\nmore"), "status 400 Bad Request: bad token=***");
        assert_eq!(said("text/html", b"<html>"), "status 400 Bad Request");
    }
}
