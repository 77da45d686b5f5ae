//! A hub behind HTTPS, with a token.

use std::sync::Arc;

use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::scene::*;
use crate::support::{Hub, eventually};

const TOKEN: &str = "a-shared-secret";

/// Ends TLS in front of `hub` for as long as the runtime lives, with a certificate from the scene's `ca.pem`.
fn front(scene: &Scene, hub: &Hub) -> (Runtime, String) {
    for request in [
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        "-subj /CN=hub -keyout hub.key -out hub.pem -CA ca.pem -CAkey ca.key \
         -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1",
    ] {
        let arguments = format!("req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 {request}");
        let made = finished(scene.command("openssl").args(arguments.split(' ')));
        assert_eq!(made.status, 0, "{made:#?}");
    }
    let chain = vec![CertificateDer::from_pem_file(scene.path("hub.pem")).unwrap()];
    let key = PrivateKeyDer::from_pem_file(scene.path("hub.key")).unwrap();
    #[allow(deprecated, reason = "ring is the provider that the crate is built with")]
    let config = ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key).unwrap();
    let (acceptor, behind) = (TlsAcceptor::from(Arc::new(config)), hub.url.replace("http://", ""));

    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("https://{}", listener.local_addr().unwrap());
    runtime.spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (handshake, behind) = (acceptor.accept(client), behind.clone());
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut handshake.await?, &mut TcpStream::connect(behind).await?).await
            });
        }
    });
    (runtime, url)
}

#[test]
fn a_shutdown_is_counted_only_with_the_right_authority_and_token() {
    let (scene, hub) = (Scene::new(), Hub::start_with(|hub| hub.env("LASTGASP_TOKEN", TOKEN)));
    let (_front, url) = front(&scene, &hub);
    let stop = |service: &str, authority: &str, token: &str| {
        let mut run = scene.run(&format!("--push {url} --service {service}"), SERVICE);
        let mut run = ready(run.env("SSL_CERT_FILE", authority).env("LASTGASP_TOKEN", token));
        run.wait_for("hub https://");
        run.terminate().stderr
    };
    assert_says(&stop("distrustful", "/dev/null", TOKEN), "certificate");
    assert_says(&stop("stranger", "ca.pem", "a-wrong-secret"), "401");
    stop("welcome", "ca.pem", &format!("{TOKEN}\n"));
    let counted = |labels| hub.metric("lastgasp_shutdowns_total", labels);
    eventually("the shutdown", || (counted(&[r#"service_name="welcome""#]) == 1.0).then_some(()));
    assert_eq!(counted(&[]), 1.0);
}
