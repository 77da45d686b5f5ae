//! How we connect to a hub, a collector or the app.

use std::time::Duration;

use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;

/// Shared between a name's addresses, so that a dead one leaves time for the next.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

/// Opens HTTP and HTTPS connections.
#[cfg(feature = "tls")]
pub type Connector = hyper_rustls::HttpsConnector<HttpConnector>;

/// Opens HTTP connections.
#[cfg(not(feature = "tls"))]
pub type Connector = HttpConnector;

/// Whoever asked for our readiness has given up by then.
const READINESS_TIMEOUT: Duration = Duration::from_secs(2);

/// It does not quote the text, which may hold credentials.
#[derive(Debug, thiserror::Error)]
#[error("a URL must look like http://host:port/path")]
pub struct BadUrl;

/// The app gave no answer in time, or a status that says no.
#[derive(Debug)]
pub struct NotReady;

/// Reads an HTTP or HTTPS URL.
pub fn parse_url(text: &str) -> Result<hyper::Uri, BadUrl> {
    let url = text.trim().parse::<hyper::Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
    url.ok_or(BadUrl)
}

/// Whether an answer from a readiness URL means "ready". Kubernetes takes any status from 200 to 399.
pub fn says_ready(status: hyper::StatusCode) -> bool {
    status.is_success() || status.is_redirection()
}

/// Asks `url` whether the app is ready.
pub async fn readiness(connector: Connector, url: hyper::Uri) -> Result<(), NotReady> {
    // A connection that we kept open would hold up the app's drain.
    let client = Client::builder(TokioExecutor::new()).pool_max_idle_per_host(0).build::<_, String>(connector);
    match tokio::time::timeout(READINESS_TIMEOUT, client.get(url)).await {
        Ok(Ok(answer)) if says_ready(answer.status()) => Ok(()),
        _ => Err(NotReady),
    }
}

fn tcp() -> HttpConnector {
    let mut tcp = HttpConnector::new();
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    tcp.enforce_http(cfg!(not(feature = "tls")));
    tcp
}

/// A connector for `url`.
#[cfg(not(feature = "tls"))]
pub fn connector(_url: &hyper::Uri) -> Connector {
    tcp()
}

/// A connector for `url` that speaks HTTP/1.
#[cfg(feature = "tls")]
pub fn connector(url: &hyper::Uri) -> Connector {
    tls_connector(url, Vec::new(), Vec::new())
}

/// A connector for `url` that offers the ALPN `protocols`. It trusts the public authorities, the system's (or those
/// in `SSL_CERT_FILE`) and the `private` ones.
#[cfg(feature = "tls")]
pub fn tls_connector(
    url: &hyper::Uri,
    private: Vec<rustls::pki_types::CertificateDer<'static>>,
    protocols: Vec<Vec<u8>>,
) -> Connector {
    let mut roots = rustls::RootCertStore::empty();
    // Reading the system's takes milliseconds and a megabyte, which plain HTTP need not pay.
    if url.scheme_str() == Some("https") {
        roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs.into_iter().chain(private));
    }
    // Named here, because an app may link a second provider or install none.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds and needs no CMake")]
    let provider = rustls::crypto::ring::default_provider();
    let mut config = rustls::ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth();
    config.alpn_protocols = protocols;
    (tcp(), config).into()
}
