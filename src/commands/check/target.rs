//! A request that the user has asked for.

use std::str::FromStr;

use anyhow::Context;
use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE, HOST, HeaderName, HeaderValue};
use hyper::{Method, Request, Uri};

use crate::delivery::parse_url;
use crate::journal::masking::mask_request;

/// One `--request`, `--load` or `--ready`.
#[derive(Clone, Debug)]
pub(super) struct Target {
    method: Method,
    pub url: Uri,
    body: Bytes,
}

/// One `--header`.
#[derive(Clone, Debug)]
pub(super) struct Header(HeaderName, HeaderValue);

impl FromStr for Header {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (name, value) = text.split_once(':').context("a header reads 'Name: value'")?;
        Ok(Self(name.trim().parse()?, value.trim().parse()?))
    }
}

impl FromStr for Target {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (first, rest) = first_word(text);
        if rest.is_empty() {
            return Ok(Self::get(parse_url(first)?));
        }
        let method = first.to_ascii_uppercase().parse().ok().context("expected 'METHOD URL [BODY or @FILE]'")?;
        let (url, body) = first_word(rest);
        let body = match body.strip_prefix('@').map(str::trim_end) {
            Some(path) => std::fs::read(path).map_err(|error| anyhow::anyhow!("cannot read {path}: {error}"))?,
            None => body.into(),
        };
        Ok(Self { method, url: parse_url(url)?, body: body.into() })
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

impl Target {
    pub fn get(url: Uri) -> Self {
        Self { method: Method::GET, url, body: Bytes::new() }
    }

    /// The method and the plain words of the path.
    pub fn name(&self) -> String {
        mask_request(&format!("{} {}", self.method, self.url.path()))
    }

    pub fn port(&self) -> u16 {
        self.url.port_u16().unwrap_or(if self.url.scheme_str() == Some("https") { 443 } else { 80 })
    }

    /// The request to send. `headers` take the place of those that we would add.
    pub fn request(&self, headers: &[Header]) -> Request<Full<Bytes>> {
        let mut request = Request::new(Full::new(self.body.clone()));
        *request.method_mut() = self.method.clone();
        *request.uri_mut() = self.url.path_and_query().cloned().map(Uri::from).unwrap_or_default();
        let all = request.headers_mut();
        all.extend(headers.iter().map(|Header(name, value)| (name.clone(), value.clone())));
        if let Ok(host) = format!("{}:{}", self.url.host().unwrap_or_default(), self.port()).parse() {
            all.entry(HOST).or_insert(host);
        }
        if !self.body.is_empty() {
            let is_json = serde_json::from_slice::<serde::de::IgnoredAny>(&self.body).is_ok();
            let kind = if is_json { "application/json" } else { "application/x-www-form-urlencoded" };
            all.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(kind));
        } else if !self.method.is_safe() {
            all.entry(CONTENT_LENGTH).or_insert(0.into());
        }
        request
    }
}
