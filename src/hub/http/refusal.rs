//! The answer to a request that cannot be served.

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use hyper::Method;
use hyper::StatusCode;
use hyper::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use serde::Serialize;

use crate::hub::pages;
use crate::hub::store::Rejection;

#[derive(Clone, Serialize)]
pub(super) struct Refusal {
    #[serde(skip)]
    status: StatusCode,
    error: String,
    /// How much of the journal is stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    length: Option<usize>,
}

impl Refusal {
    pub(super) fn new(status: StatusCode, error: impl ToString) -> Self {
        Self { status, error: error.to_string(), length: None }
    }

    pub(super) fn not_found(error: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, error)
    }

    pub(super) fn busy() -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "the hub is busy; try again")
    }
}

/// The path of a request whose refusal a person would read. Programs get JSON.
pub(super) fn page_path(request: &Request) -> Option<String> {
    let path = request.uri().path();
    let accepts_html = || request.headers().get(ACCEPT).is_some_and(|kinds| kinds.as_bytes().starts_with(b"text/html"));
    (request.method() == Method::GET && (!path.starts_with("/v1/") || accepts_html())).then(|| path.to_owned())
}

/// Makes a page of `response` if it is a refusal.
pub(super) fn as_page(mut response: Response, path: &str) -> Response {
    if let Some(Refusal { status, error, .. }) = response.extensions_mut().remove() {
        *response.body_mut() = pages::refusal(path, status.canonical_reason().unwrap_or_default(), &error).into();
        response.headers_mut().remove(CONTENT_LENGTH);
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(super::pages::HTML));
    }
    response
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Extension(self.clone()), Json(self)).into_response()
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}"))
    }
}

impl From<Rejection> for Refusal {
    fn from(rejection: Rejection) -> Self {
        match rejection {
            Rejection::Gap { length } | Rejection::Differs { length } => {
                Self { length: Some(length), ..Self::new(StatusCode::CONFLICT, rejection) }
            }
            Rejection::TooLarge => Self::new(StatusCode::PAYLOAD_TOO_LARGE, rejection),
            Rejection::TooManyServices => Self::new(StatusCode::UNPROCESSABLE_ENTITY, rejection),
            Rejection::Failed(_) => Self::new(StatusCode::SERVICE_UNAVAILABLE, rejection),
        }
    }
}
