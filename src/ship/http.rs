//! How we connect to a hub, a collector or the app.

use std::time::Duration;

use hyper_util::client::legacy::connect::HttpConnector;

/// Shared between a name's addresses, so that a dead one leaves time for the next.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

/// Opens HTTP and HTTPS connections.
#[cfg(feature = "tls")]
pub type Connector = hyper_rustls::HttpsConnector<HttpConnector>;

/// Opens HTTP connections.
#[cfg(not(feature = "tls"))]
pub type Connector = HttpConnector;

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

/// A connector for `url` that speaks HTTP/1 and trusts the [usual authorities](tls_config).
#[cfg(feature = "tls")]
pub fn connector(url: &hyper::Uri) -> Connector {
    (tcp(), tls_config(url, Vec::new())).into()
}

/// Trusts the public authorities, the system's (or those in `SSL_CERT_FILE`) and `private` ones.
#[cfg(feature = "tls")]
pub fn tls_config(url: &hyper::Uri, private: Vec<rustls::pki_types::CertificateDer<'static>>) -> rustls::ClientConfig {
    let mut roots = rustls::RootCertStore::empty();
    // Reading the system's takes milliseconds and a megabyte, which plain HTTP need not pay.
    if url.scheme_str() == Some("https") {
        roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs.into_iter().chain(private));
    }
    // Named here, because an app may link a second provider or install none.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds and needs no CMake")]
    let provider = rustls::crypto::ring::default_provider();
    rustls::ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth()
}
