//! The backends that the standard `OTEL_*` variables describe.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use hyper::header::{HeaderName, HeaderValue};
use hyper::{HeaderMap, Uri};
use percent_encoding::percent_decode_str;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::delivery::parse_url;
use crate::hub::store::Signal;

/// The standard's defaults.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_INTERVAL: Duration = Duration::from_secs(60);

/// The standard's names for exporters that we do not have. Whoever asks for one alone wants no OTLP.
const OTHER_EXPORTERS: [&str; 7] = ["none", "console", "logging", "zipkin", "jaeger", "prometheus", "otlp/stdout"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Protocol {
    Protobuf,
    Json,
    Grpc,
}

/// Where one signal goes, and how.
#[derive(Clone, Debug)]
pub(super) struct Backend {
    pub(super) signal: Signal,
    pub(super) url: Uri,
    pub(super) protocol: Protocol,
    pub(super) headers: HeaderMap,
    pub(super) timeout: Duration,
    pub(super) gzip: bool,
    pub(super) authorities: Vec<CertificateDer<'static>>,
}

/// Reads variables as the standard says: an empty one is unset, a name has no case, and a bad value is a warning.
#[derive(Default)]
pub(super) struct Variables {
    pub(super) warnings: BTreeSet<String>,
}

struct Variable {
    name: String,
    value: String,
}

impl Variables {
    /// None when no endpoint is set, or the signal is switched off.
    pub(super) fn backend(&mut self, signal: Signal) -> Result<Option<Backend>> {
        let setting = |name: &str| {
            let own = variable(&format!("OTEL_EXPORTER_OTLP_{}_{name}", signal.name().to_uppercase()));
            own.or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
        };
        let Some(endpoint) = setting("ENDPOINT") else { return Ok(None) };
        if self.is_true(variable("OTEL_SDK_DISABLED")) || !self.wants_otlp(signal) {
            return Ok(None);
        }
        let protocols =
            [("http/protobuf", Protocol::Protobuf), ("http/json", Protocol::Json), ("grpc", Protocol::Grpc)];
        let protocol = self.choice(setting("PROTOCOL"), &protocols);
        let mut url = endpoint.value;
        if protocol == Protocol::Grpc && !url.contains("://") {
            url.insert_str(0, if self.is_true(setting("INSECURE")) { "http://" } else { "https://" });
        } else if protocol != Protocol::Grpc && endpoint.name == "OTEL_EXPORTER_OTLP_ENDPOINT" {
            let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
            url = format!("{}/v1/{}{query}", base.trim_end_matches('/'), signal.name());
        }
        let url = parse_url(&url).map_err(|error| anyhow!("{}: {error}", endpoint.name))?;
        let authorities = match setting("CERTIFICATE").map(authorities).transpose() {
            Ok(authorities) => authorities.unwrap_or_default(),
            Err(error) => {
                self.warnings.insert(format!("nothing is exported with {error:#}"));
                return Ok(None);
            }
        };
        Ok(Some(Backend {
            signal,
            url,
            protocol,
            headers: setting("HEADERS").map(|headers| self.headers(&headers)).unwrap_or_default(),
            timeout: self.millis(setting("TIMEOUT")).unwrap_or(DEFAULT_TIMEOUT),
            gzip: self.choice(setting("COMPRESSION"), &[("none", false), ("gzip", true)]),
            authorities,
        }))
    }

    fn wants_otlp(&mut self, signal: Signal) -> bool {
        let Some(exporters) = variable(&format!("OTEL_{}_EXPORTER", signal.name().to_uppercase())) else { return true };
        let value = exporters.value.to_lowercase();
        let mut names = value.split(',').map(str::trim);
        if names.clone().any(|name| name == "otlp") {
            return true;
        }
        let is_known = names.any(|name| OTHER_EXPORTERS.contains(&name));
        if !is_known {
            self.ignore(&exporters, "otlp or none");
        }
        !is_known
    }

    pub(super) fn wants_deltas(&mut self) -> bool {
        let preference = variable("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE");
        self.choice(preference, &[("cumulative", false), ("delta", true), ("lowmemory", true)])
    }

    pub(super) fn export_interval(&mut self) -> Duration {
        self.millis(variable("OTEL_METRIC_EXPORT_INTERVAL")).unwrap_or(DEFAULT_INTERVAL)
    }

    /// The first of `choices` is the default.
    fn choice<T: Copy>(&mut self, variable: Option<Variable>, choices: &[(&str, T)]) -> T {
        let Some(variable) = variable else { return choices[0].1 };
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&variable.value));
        if chosen.is_none() {
            self.ignore(&variable, &choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" or "));
        }
        chosen.unwrap_or(&choices[0]).1
    }

    fn is_true(&mut self, variable: Option<Variable>) -> bool {
        self.choice(variable, &[("false", false), ("true", true)])
    }

    /// 0 means no limit.
    fn millis(&mut self, variable: Option<Variable>) -> Option<Duration> {
        let variable = variable?;
        let millis = variable.value.parse().inspect_err(|_| self.ignore(&variable, "a number of milliseconds")).ok()?;
        Some(if millis == 0 { Duration::MAX } else { Duration::from_millis(millis) })
    }

    fn headers(&mut self, variable: &Variable) -> HeaderMap {
        let header = |(name, value): (String, String)| {
            let mut value = HeaderValue::try_from(value).ok()?;
            value.set_sensitive(true);
            Some((HeaderName::try_from(name).ok()?, value))
        };
        self.pairs(variable, header).into_iter().collect()
    }

    /// `OTEL_RESOURCE_ATTRIBUTES`.
    pub(super) fn resource_attributes(&mut self) -> Vec<(String, String)> {
        variable("OTEL_RESOURCE_ATTRIBUTES").map(|variable| self.pairs(&variable, Some)).unwrap_or_default()
    }

    fn pairs<T>(&mut self, variable: &Variable, convert: impl Fn((String, String)) -> Option<T>) -> Vec<T> {
        let decode = |text: &str| percent_decode_str(text.trim()).decode_utf8_lossy().into_owned();
        let mut pairs = Vec::new();
        for text in variable.value.split(',').filter(|text| !text.trim().is_empty()) {
            match text.split_once('=').and_then(|(key, value)| convert((decode(key), decode(value)))) {
                Some(pair) => pairs.push(pair),
                None => _ = self.warnings.insert(format!("an entry of {} is ignored: write key=value", variable.name)),
            }
        }
        pairs
    }

    /// The value is not quoted, since it may be a secret in the wrong place.
    fn ignore(&mut self, variable: &Variable, expected: &str) {
        self.warnings.insert(format!("{} is ignored: it must be {expected}", variable.name));
    }
}

fn authorities(Variable { name, value }: Variable) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(value).and_then(Iterator::collect).context(name)
}

fn variable(name: &str) -> Option<Variable> {
    let value = std::env::var(name).ok()?.trim().to_owned();
    (!value.is_empty()).then(|| Variable { name: name.to_owned(), value })
}
