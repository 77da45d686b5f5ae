//! Responses.

use std::convert::Infallible;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Body;
use hyper::header::{ALLOW, CONTENT_TYPE, HeaderName, HeaderValue, X_CONTENT_TYPE_OPTIONS};
use hyper::{Response, StatusCode};
use serde_json::json;

pub(super) type Reply = Response<UnsyncBoxBody<Bytes, Infallible>>;

pub(super) const JSON: &str = "application/json";

pub(super) fn of(
    status: StatusCode,
    kind: &'static str,
    body: impl Body<Data = Bytes, Error = Infallible> + Send + 'static,
) -> Reply {
    let mut reply = Response::new(body.boxed_unsync());
    *reply.status_mut() = status;
    with_header(with_header(reply, CONTENT_TYPE, kind), X_CONTENT_TYPE_OPTIONS, "nosniff")
}

pub(super) fn with_header(mut reply: Reply, name: HeaderName, value: &'static str) -> Reply {
    reply.headers_mut().insert(name, HeaderValue::from_static(value));
    reply
}

pub(super) fn text(status: StatusCode, line: &str) -> Reply {
    of(status, "text/plain; charset=utf-8", Full::from(format!("{line}\n")))
}

pub(super) fn json(status: StatusCode, value: &serde_json::Value) -> Reply {
    of(status, JSON, Full::from(format!("{value}\n")))
}

pub(super) fn error(status: StatusCode, message: &str) -> Reply {
    json(status, &json!({ "error": message }))
}

pub(super) fn busy() -> Reply {
    error(StatusCode::SERVICE_UNAVAILABLE, "the hub is busy; try again")
}

pub(super) fn wrong_method(allowed: &'static str) -> Reply {
    with_header(error(StatusCode::METHOD_NOT_ALLOWED, &format!("use {allowed}")), ALLOW, allowed)
}
