//! Sends journals to a hub over HTTP.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use hyper::{Request, StatusCode, Uri};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;

use super::http::BadUrl;
use super::{Connector, Part, SendError, Sink, connector, parse_url};

/// Holds the secret that a hub and its senders share.
pub const TOKEN_VARIABLE: &str = "LASTGASP_TOKEN";

/// Enough for a full journal on a slow link.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// Shorter than the hub's, so that it is never the hub that closes a connection as we use it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(5);

const MAX_ANSWER_BYTES: usize = 64 << 10;

/// A hub's address and token.
#[derive(Clone, Debug)]
pub struct Push {
    url: Uri,
    authorization: Option<HeaderValue>,
    client: Arc<OnceLock<Client<Connector, Full<Bytes>>>>,
}

/// What is wrong with a hub's URL or token. It quotes neither.
#[derive(Debug, thiserror::Error)]
pub enum BadPush {
    #[error(transparent)]
    Url(#[from] BadUrl),
    #[error("the hub's URL takes no credentials or query; set {TOKEN_VARIABLE}")]
    Credentials,
    #[error("an https hub needs lastgasp's `tls` feature")]
    NoTls,
    #[error("{TOKEN_VARIABLE} holds a control character")]
    Token,
}

impl Push {
    /// The hub at `url`, with the token from `LASTGASP_TOKEN`.
    pub fn new(url: &str) -> Result<Self, BadPush> {
        let url = parse_url(url)?;
        if url.query().is_some() || url.authority().is_some_and(|authority| authority.as_str().contains('@')) {
            return Err(BadPush::Credentials);
        }
        if url.scheme_str() == Some("https") && cfg!(not(feature = "tls")) {
            return Err(BadPush::NoTls);
        }
        let header =
            Self::token().map(|token| HeaderValue::from_bytes(format!("Bearer {token}").as_bytes())).transpose();
        let mut authorization = header.map_err(|_| BadPush::Token)?;
        authorization.iter_mut().for_each(|header| header.set_sensitive(true));
        Ok(Self { url, authorization, client: Arc::default() })
    }

    /// The token in the environment, without the line feed that a secret's file often ends in.
    pub fn token() -> Option<String> {
        Some(std::env::var_os(TOKEN_VARIABLE)?.to_string_lossy().trim().to_owned()).filter(|token| !token.is_empty())
    }

    /// The hub's URL, without a trailing slash.
    pub fn url(&self) -> String {
        self.url.to_string().trim_end_matches('/').to_owned()
    }

    /// Says that journal `id` will fall silent because we are leaving, and not because its writer has died.
    pub async fn leave(&self, id: &str) {
        let _ = self.post(&format!("{id}?leaving=true"), Bytes::new()).await;
    }

    async fn post(&self, target: &str, bytes: Bytes) -> Result<(StatusCode, Bytes), Box<dyn Error + Send + Sync>> {
        let mut request = Request::post(format!("{}/v1/journals/{target}", self.url()))
            .header(CONTENT_TYPE, "application/x-ndjson")
            .body(Full::new(bytes))?;
        request.headers_mut().extend(self.authorization.clone().map(|value| (AUTHORIZATION, value)));
        let client = self.client.get_or_init(|| {
            Client::builder(TokioExecutor::new()).pool_idle_timeout(IDLE_TIMEOUT).build(connector(&self.url))
        });
        let (head, body) = client.request(request).await?.into_parts();
        Ok((head.status, Limited::new(body, MAX_ANSWER_BYTES).collect().await?.to_bytes()))
    }
}

impl Sink for Push {
    async fn send(&self, part: Part<'_>) -> Result<(), SendError> {
        let Part { id, offset, bytes, replace } = part;
        let target = format!("{id}?offset={offset}{}", if replace { "&replace=true" } else { "" });
        let answer = tokio::time::timeout(REQUEST_TIMEOUT, self.post(&target, bytes)).await;
        let answer = answer.map_err(|_| SendError::Failed("no answer".to_owned()))?;
        let (status, body) = answer.map_err(|error| SendError::Failed(root_cause(&*error)))?;
        if status.is_success() {
            return Ok(());
        }
        let body: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        let reason = body["error"].as_str().map_or_else(|| status.to_string(), |error| format!("{status}: {error}"));
        Err(match status {
            StatusCode::CONFLICT if body["length"].as_u64().is_some_and(|length| length < offset as u64) => {
                SendError::Gap
            }
            StatusCode::CONFLICT => SendError::Differs,
            StatusCode::PAYLOAD_TOO_LARGE | StatusCode::UNPROCESSABLE_ENTITY => SendError::Refused(reason),
            _ => SendError::Failed(reason),
        })
    }
}

/// The innermost error, which is the one that names the cause.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
