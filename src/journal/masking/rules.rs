//! Reads `rules.txt`, and applies its rules.

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

#[cfg(feature = "cli")]
use regex::Regex;
#[cfg(not(feature = "cli"))]
use regex_lite::Regex;

/// The kinds of text that the rules tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// An error or a note.
    Error,
    /// A request's method and path.
    Request,
    /// A job's name.
    Job,
    /// Any other name, which must stay usable as a label.
    Name,
    /// An identifier, which may look like a key.
    Id,
    /// The name of an environment variable.
    Variable,
    /// The name of a field that this release does not know.
    Field,
}

impl Kind {
    pub(super) fn named(name: &str) -> Self {
        match name {
            "error" => Self::Error,
            "request" => Self::Request,
            "job" => Self::Job,
            "name" => Self::Name,
            "id" => Self::Id,
            "variable" => Self::Variable,
            "field" => Self::Field,
            _ => panic!("{name} is no kind of text"),
        }
    }
}

#[derive(Default)]
struct MaskingRule {
    kind_names: &'static str,
    kinds: Vec<Kind>,
    needs: Vec<LowerCase>,
    find: Pattern,
    keep: Option<Pattern>,
    put: &'static str,
}

/// A text that a rule needs, or the lower-cased text that it is looked for in.
struct LowerCase {
    text: String,
    /// A bit for each ASCII character in it. That rules out most needs in a name without a search.
    characters: u128,
}

/// A pattern that is compiled when it is first used.
#[derive(Default)]
struct Pattern {
    source: String,
    compiled: OnceLock<Regex>,
}

static RULES: LazyLock<Vec<MaskingRule>> = LazyLock::new(|| parse(include_str!("rules.txt")));

/// The rules for a probe, one a line: `kinds`, `needs`, `find`, `keep` and `put`, separated by tabs.
pub fn rule_table() -> &'static str {
    static TABLE: LazyLock<String> = LazyLock::new(|| RULES.iter().map(MaskingRule::table_row).collect());
    &TABLE
}

/// Applies every rule for `kind`, in order.
pub(super) fn apply(kind: Kind, mut text: Cow<'_, str>) -> Cow<'_, str> {
    let mut lower_case = LowerCase::of(&text);
    for rule in RULES.iter().filter(|rule| rule.kinds.contains(&kind)) {
        if rule.may_match(&lower_case)
            && let Some(masked) = rule.apply(&text)
        {
            lower_case = LowerCase::of(&masked);
            text = masked.into();
        }
    }
    text
}

/// Whether a rule for `kind` finds anything in `text`.
pub(super) fn finds(kind: Kind, text: &str) -> bool {
    let lower_case = LowerCase::of(text);
    RULES
        .iter()
        .any(|rule| rule.kinds.contains(&kind) && rule.may_match(&lower_case) && rule.find.regex().is_match(text))
}

impl LowerCase {
    fn of(text: &str) -> Self {
        let text = text.to_ascii_lowercase();
        let characters = text.bytes().fold(0, |characters, byte| characters | 1 << (byte % 128));
        Self { text, characters }
    }

    fn contains(&self, need: &Self) -> bool {
        need.characters & !self.characters == 0 && self.text.contains(&need.text)
    }
}

impl MaskingRule {
    fn may_match(&self, lower_case: &LowerCase) -> bool {
        self.needs.is_empty() || self.needs.iter().any(|need| lower_case.contains(need))
    }

    /// None if the text stays as it is.
    fn apply(&self, text: &str) -> Option<String> {
        let find = self.find.regex();
        let mut masked = String::new();
        let mut copied = 0;
        // Groups are slow to get, and most matches are kept.
        for found in find.find_iter(text) {
            if self.keep.as_ref().is_some_and(|keep| keep.regex().is_match(found.as_str())) {
                continue;
            }
            let groups = find.captures_at(text, found.start())?;
            let group = |number| groups.get(number).map_or("", |group| group.as_str());
            masked.extend([&text[copied..found.start()], group(1), self.put, group(2)]);
            copied = found.end();
        }
        if copied == 0 {
            return None;
        }
        masked.push_str(&text[copied..]);
        (masked != text).then_some(masked)
    }

    fn table_row(&self) -> String {
        let keep = self.keep.as_ref().map_or("", |keep| &keep.source);
        let needs: Vec<_> = self.needs.iter().map(|need| need.text.as_str()).collect();
        [self.kind_names, &needs.join(" "), &self.find.source, keep, self.put].join("\t") + "\n"
    }
}

impl Pattern {
    fn new(source: String) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    fn regex(&self) -> &Regex {
        self.compiled.get_or_init(|| {
            let mut source = self.source.clone();
            // Only this engine takes these classes for Unicode's.
            if cfg!(feature = "cli") {
                for (class, ascii) in ASCII_CLASSES {
                    source = source.replace(class, ascii);
                }
            }
            Regex::new(&source).expect("a tested pattern")
        })
    }
}

const ASCII_CLASSES: [(&str, &str); 6] = [
    (r"\b", r"(?-u:\b)"),
    (r"\d", "[0-9]"),
    (r"\s", "[[:space:]]"),
    (r"\S", "[[:^space:]]"),
    (r"\w", "[[:word:]]"),
    (r"\W", "[[:^word:]]"),
];

fn parse(source: &'static str) -> Vec<MaskingRule> {
    let mut names: Vec<(&str, String)> = Vec::new();
    let mut rules: Vec<MaskingRule> = Vec::new();
    let mut lines = source.lines().filter(|line| !line.starts_with('#')).peekable();
    while let Some(line) = lines.next() {
        let Some((keyword, first_line)) = line.split_once(' ') else { continue };
        let mut value = first_line.to_owned();
        while let Some(more) = lines.next_if(|line| line.starts_with(' ')) {
            value.push_str(more.trim_start());
        }
        let value = expand(&value, &names);
        match (keyword, rules.last_mut()) {
            ("let", _) => {
                let name = first_line.split(' ').next().unwrap_or_default();
                names.push((name, value[name.len() + 1..].to_owned()));
            }
            ("rule", _) => {
                let kinds = first_line.split(' ').map(Kind::named).collect();
                rules.push(MaskingRule { kind_names: first_line, kinds, put: super::MASK, ..MaskingRule::default() });
            }
            ("needs", Some(rule)) => rule.needs = value.split(' ').map(LowerCase::of).collect(),
            ("find", Some(rule)) => rule.find = Pattern::new(value),
            ("keep", Some(rule)) => rule.keep = Some(Pattern::new(value)),
            ("put", Some(rule)) => rule.put = first_line.trim_matches('"'),
            _ => panic!("rules.txt cannot have this line: {line}"),
        }
    }
    rules
}

/// Replaces each `<NAME>` by what it stands for.
fn expand(text: &str, names: &[(&str, String)]) -> String {
    let mut parts = text.split('<');
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('>').unwrap_or_default();
        match names.iter().find(|(known, _)| *known == name) {
            Some((_, value)) => expanded.extend([value, rest]),
            None => expanded.extend(["<", part]),
        }
    }
    expanded
}
