//! Reads a Python command line.

/// These run an app that their arguments name. As in probe/_lastgasp/command.py.
const RUNNERS: [&str; 12] = [
    "uvicorn",
    "gunicorn",
    "hypercorn",
    "daphne",
    "granian",
    "waitress",
    "waitress-serve",
    "celery",
    "flask",
    "fastapi",
    "rq",
    "arq",
];

/// These run the command that follows them.
const WRAPPERS: [&str; 9] =
    ["opentelemetry-instrument", "ddtrace-run", "newrelic-admin", "uv", "poetry", "pipenv", "pdm", "hatch", "conda"];

/// The value of one of these can look like `module:attribute`.
const OTHER_OPTIONS: [&str; 7] = ["-c", "--config", "-b", "--bind", "-k", "--worker-class", "--loop"];

/// Whether a file name is that of an interpreter, such as `python3.12`.
pub(super) fn is_interpreter(name: &str) -> bool {
    name.strip_prefix("python").is_some_and(|version| version.chars().all(|letter| "0123456789.t".contains(letter)))
}

/// The interpreter's own options, up to the script.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Options<'a> {
    /// The letters of those that take no value.
    pub(super) flags: String,
    /// The script or module, and its arguments. Empty after `-c`.
    pub(super) program: Vec<&'a str>,
}

impl<'a> Options<'a> {
    pub(super) fn read(arguments: &[&'a str]) -> Self {
        let mut options = Self::default();
        let mut rest = arguments.iter().copied();
        while let Some(argument) = rest.next() {
            let Some(letters) = argument.strip_prefix('-') else {
                options.program = [argument].into_iter().chain(rest).collect();
                break;
            };
            if letters.starts_with('-') {
                continue;
            }
            let (flags, valued) = letters.split_at(letters.find(['c', 'm', 'W', 'X']).unwrap_or(letters.len()));
            options.flags += flags;
            let Some((option, attached)) = valued.split_at_checked(1) else { continue };
            let value = if attached.is_empty() { rest.next() } else { Some(attached) };
            if option == "m" {
                options.program = value.into_iter().chain(rest).collect();
                break;
            }
            if option == "c" {
                break;
            }
        }
        options
    }
}

/// The name of the service that a command starts: its ASGI, WSGI or Celery app, or else its script or module.
pub(super) fn service(words: &[&str]) -> Option<String> {
    let (first, arguments) = words.split_first()?;
    let name = stem(first);
    if is_interpreter(name) {
        let program = Options::read(arguments).program;
        return service(&program).or_else(|| Some(stem(program.first()?).to_owned()));
    }
    if WRAPPERS.contains(&name) {
        let is_command =
            |word: &&str| is_interpreter(stem(word)) || RUNNERS.contains(&stem(word)) || word.ends_with(".py");
        return service(&arguments[arguments.iter().position(is_command)?..]);
    }
    if RUNNERS.contains(&name) {
        return Some(app_module(arguments).unwrap_or(name).to_owned());
    }
    first.ends_with(".py").then(|| name.to_owned())
}

fn stem(path: &str) -> &str {
    let path = path.trim_end_matches("/__main__.py").trim_end_matches('/');
    path.rsplit('/').next().unwrap_or(path).trim_end_matches(".py")
}

/// The module in `orders.api:app`, or after Celery's `-A` or Flask's `--app`.
fn app_module<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let is_dotted_name = |text: &str| {
        text.starts_with(|letter: char| letter.is_alphabetic() || letter == '_')
            && text.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter))
    };
    let befores = [""].into_iter().chain(arguments.iter().copied());
    befores.zip(arguments).find_map(|(before, argument)| {
        let target = argument.trim_start_matches("--app=");
        let (module, attribute) = target.split_once(':').unwrap_or((target, ""));
        let module = if module.ends_with(".py") { stem(module) } else { module };
        let is_app = matches!(before, "-A" | "--app")
            || argument.starts_with("--app=")
            || is_dotted_name(attribute.split('(').next()?)
            || [".wsgi", ".asgi", ".py"].iter().any(|ending| argument.ends_with(ending));
        (is_app && is_dotted_name(module) && !OTHER_OPTIONS.contains(&before)).then_some(module)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_service_is_named_after_its_app_script_or_module() {
        for (command, name) in [
            ("python3 -u -X dev /srv/billing.py --port 80", Some("billing")),
            ("python3.12 -um billing.worker", Some("billing.worker")),
            ("python /srv/billing/__main__.py", Some("billing")),
            ("python /venv/bin/billing serve", Some("billing")),
            ("python -m uvicorn --port 80 shop.api:app", Some("shop.api")),
            ("python /venv/bin/gunicorn -b localhost:80 -c python:settings shop:create_app()", Some("shop")),
            ("gunicorn -c gunicorn.conf.py shop.wsgi", Some("shop.wsgi")),
            ("gunicorn -b unix:socket", Some("gunicorn")),
            ("python /venv/bin/celery -A mail worker -b redis://cache", Some("mail")),
            ("flask --app=shop run", Some("shop")),
            ("fastapi run src/shop.py", Some("shop")),
            ("python /venv/bin/opentelemetry-instrument --traces_exporter none uvicorn shop:app", Some("shop")),
            ("uv run --frozen billing.py", Some("billing")),
            ("python -c secret", None),
            ("python", None),
            ("redis-server a:b", None),
        ] {
            assert_eq!(service(&command.split(' ').collect::<Vec<_>>()).as_deref(), name, "{command}");
        }
    }

    #[test]
    fn flags_after_the_script_are_not_the_interpreters() {
        assert_eq!(Options::read(&["-uI", "-WE", "app.py", "-S"]).flags, "uI");
    }
}
