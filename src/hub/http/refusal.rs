//! The answer to a request that cannot be served.

use axum::Json;
use axum::response::{IntoResponse, Response};
use hyper::StatusCode;
use serde::Serialize;

use crate::hub::store::Rejection;

#[derive(Serialize)]
pub(super) struct Refusal {
    #[serde(skip)]
    pub(super) status: StatusCode,
    pub(super) error: String,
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

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(self)).into_response()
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
