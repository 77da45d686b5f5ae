//! Who may see reports and post journals.

use std::net::{IpAddr, SocketAddr};

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use headers::authorization::Basic;
use headers::{Authorization, HeaderMapExt, Host, Origin};
use hyper::header::{AUTHORIZATION, ORIGIN, WWW_AUTHENTICATE};
use hyper::{HeaderMap, Method, StatusCode};
use subtle::ConstantTimeEq;

use super::{Refusal, Shared, journals, refusal};
use crate::delivery::Push;

pub(super) enum Access {
    Token(String),
    /// Programs on this machine, but not a web page that its browser shows.
    Local,
    Nobody,
}

/// Whether only this machine can reach `address`.
pub fn is_loopback(address: SocketAddr) -> bool {
    address.ip().to_canonical().is_loopback()
}

pub(super) async fn guard(State(state): Shared, request: Request, next: Next) -> Response {
    let page_path = refusal::page_path(&request);
    let response = match state.access.denial(&request) {
        None => next.run(request).await,
        Some(denial) => {
            if request.uri().path().starts_with(journals::PATH) {
                state.health.refuse("unauthorized");
            }
            journals::discard(request.into_body());
            denial
        }
    };
    match page_path {
        Some(path) => refusal::as_page(response, &path),
        None => response,
    }
}

impl Access {
    pub(super) fn new(address: SocketAddr) -> Self {
        Push::token().map_or(if is_loopback(address) { Self::Local } else { Self::Nobody }, Self::Token)
    }

    /// The answer to a request that is not allowed.
    fn denial(&self, request: &Request) -> Option<Response> {
        let forbidden = |why| Some(Refusal::new(StatusCode::FORBIDDEN, why).into_response());
        match self {
            Self::Token(token) if bears(request.headers(), token) => None,
            Self::Token(_) => {
                let denial =
                    Refusal::new(StatusCode::UNAUTHORIZED, "send LASTGASP_TOKEN as a Bearer token or a Basic password");
                Some(([(WWW_AUTHENTICATE, r#"Basic realm="lastgasp", charset="UTF-8""#)], denial).into_response())
            }
            Self::Nobody => {
                forbidden("this address is open to the network, so it serves this only if LASTGASP_TOKEN is set")
            }
            Self::Local => match request.headers().typed_get::<Host>().filter(names_this_machine) {
                // A page can point its own name at 127.0.0.1, and is then its own origin.
                None => forbidden("without LASTGASP_TOKEN the host must be localhost or a loopback address"),
                Some(host) if is_cross_site(request, &host) => forbidden("cross-site requests need LASTGASP_TOKEN"),
                Some(_) => None,
            },
        }
    }
}

fn bears(headers: &HeaderMap, token: &str) -> bool {
    let matches = |given: &[u8]| bool::from(given.ct_eq(token.as_bytes()));
    // The typed header takes only ASCII, and a token may be any text.
    let bearer = headers.get(AUTHORIZATION).and_then(|value| value.as_bytes().split_at_checked("Bearer ".len()));
    bearer.is_some_and(|(scheme, given)| scheme.eq_ignore_ascii_case(b"Bearer ") && matches(given.trim_ascii()))
        || headers
            .typed_get::<Authorization<Basic>>()
            .is_some_and(|basic| matches(basic.password().as_bytes()) | matches(basic.username().as_bytes()))
}

fn names_this_machine(host: &Host) -> bool {
    let name = host.hostname().trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
    name == "localhost"
        || name.ends_with(".localhost")
        || name.parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback())
}

fn is_cross_site(request: &Request, host: &Host) -> bool {
    let headers = request.headers();
    let says = |name: &str, value: &str| headers.get(name).is_some_and(|given| given == value);
    let same_origin =
        |origin: Origin| !origin.is_null() && origin.hostname() == host.hostname() && origin.port() == host.port();
    // A link in an alert or a dashboard must work: the page that holds it cannot read the answer.
    let follows_link = request.method() == Method::GET && says("sec-fetch-mode", "navigate");
    headers.contains_key(ORIGIN) && !headers.typed_get().is_some_and(same_origin)
        || (says("sec-fetch-site", "cross-site") || says("sec-fetch-site", "same-site")) && !follows_link
}
