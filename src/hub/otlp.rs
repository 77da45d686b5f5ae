//! The trace backend that the standard `OTEL_*` variables describe.

use std::time::Duration;

use bytes::Bytes;
use hyper::{Request, Response, Uri};
use opentelemetry_http::hyper::HyperClient;
use opentelemetry_http::{HttpClient, HttpError};
use opentelemetry_otlp::{Protocol, RetryPolicy, SpanExporter, WithExportConfig, WithHttpConfig, WithTonicConfig};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::delivery::{Connector, parse_url, root_cause, tls_connector};

/// The standard's default.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// Where traces go.
#[derive(Clone, Debug)]
pub struct Otlp {
    endpoint: Uri,
    grpc: bool,
}

impl Otlp {
    /// None when no endpoint is set, or traces are switched off.
    pub fn from_environment() -> Result<Option<Self>, String> {
        let disabled = variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"))
            || variable("OTEL_TRACES_EXPORTER")
                .is_some_and(|names| !names.split(',').any(|name| name.trim() == "otlp"));
        let Some(endpoint) = setting("ENDPOINT").filter(|_| !disabled) else { return Ok(None) };
        let grpc = match setting("PROTOCOL").as_deref() {
            Some("grpc") => true,
            None | Some("http/protobuf" | "http/json") => false,
            Some(_) => return Err("OTEL_EXPORTER_OTLP_PROTOCOL must be grpc, http/protobuf or http/json".to_owned()),
        };
        let insecure = setting("INSECURE").is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let scheme = if !grpc || endpoint.contains("://") {
            ""
        } else if insecure {
            "http://"
        } else {
            "https://"
        };
        let endpoint = parse_url(&format!("{scheme}{endpoint}"))
            .map_err(|error| format!("OTEL_EXPORTER_OTLP_ENDPOINT: {error}"))?;
        Ok(Some(Self { endpoint, grpc }))
    }

    /// An exporter that does not retry: the store's queue does that, and outlives the process. Needs a runtime.
    pub(super) fn exporter(&self) -> Result<SpanExporter, String> {
        let timeout =
            setting("TIMEOUT").and_then(|millis| millis.parse().ok()).map_or(DEFAULT_TIMEOUT, Duration::from_millis);
        // The exporter itself reads neither the certificate nor a timeout for a client that it is given.
        let authorities =
            setting("CERTIFICATE").map(|path| CertificateDer::pem_file_iter(path)?.collect::<Result<Vec<_>, _>>());
        let authorities =
            authorities.transpose().map_err(|error| format!("OTEL_EXPORTER_OTLP_CERTIFICATE: {error}"))?;
        let protocols = if self.grpc { vec![b"h2".to_vec()] } else { Vec::new() };
        let connector = tls_connector(&self.endpoint, authorities.unwrap_or_default(), protocols);
        let built = if self.grpc {
            let channel = tonic::transport::Channel::builder(self.endpoint.clone())
                .timeout(timeout)
                .connect_with_connector_lazy(connector);
            SpanExporter::builder()
                .with_tonic()
                .with_channel(channel)
                .with_retry_policy(RetryPolicy::disabled())
                .build()
        } else {
            let client = Client(HyperClient::new(connector, timeout, None));
            let json = setting("PROTOCOL").is_some_and(|protocol| protocol == "http/json");
            let builder = SpanExporter::builder().with_http().with_protocol(if json {
                Protocol::HttpJson
            } else {
                Protocol::HttpBinary
            });
            builder.with_http_client(client).with_retry_policy(RetryPolicy::disabled()).build()
        };
        built.map_err(|error| error.to_string())
    }
}

/// Puts what the exporter would lose into a form that it logs.
#[derive(Debug)]
struct Client(HyperClient<Connector>);

#[tonic::async_trait]
impl HttpClient for Client {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let response = self.0.send_bytes(request).await.map_err(|error| root_cause(&*error))?;
        Ok(response.map(|body| with_count_as_number(&body).unwrap_or(body)))
    }
}

/// OTLP's JSON writes the count of rejected spans as text, and the exporter reads only a number.
fn with_count_as_number(body: &[u8]) -> Option<Bytes> {
    let mut answer: serde_json::Value = serde_json::from_slice(body).ok()?;
    let count = answer.pointer_mut("/partialSuccess/rejectedSpans")?;
    *count = count.as_str()?.parse::<i64>().ok()?.into();
    Some(answer.to_string().into())
}

/// `OTEL_EXPORTER_OTLP_TRACES_<name>`, or else `OTEL_EXPORTER_OTLP_<name>`.
fn setting(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}")).or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
