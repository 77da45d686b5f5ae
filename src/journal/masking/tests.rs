use super::*;

/// Each text of the shared vectors, with its kind and what it must become.
pub(super) fn vectors() -> Vec<(Kind, String, String)> {
    let source = include_str!("../../../tests/masking/vectors.txt");
    let mut vectors: Vec<(Kind, String, String)> = Vec::new();
    let mut kind = Kind::Error;
    for line in source.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let text = line.replace('⏎', "\n").replace('␍', "\r").replace('¦', "");
        if let Some(masked) = text.strip_prefix("=> ") {
            vectors.last_mut().unwrap().2 = masked.to_owned();
        } else if text.starts_with('[') && !text.contains(' ') {
            kind = Kind::named(text.trim_matches(['[', ']']));
        } else {
            vectors.push((kind, text.clone(), text));
        }
    }
    vectors
}

fn masked_line(line: &str) -> String {
    let masked = mask_line(line.as_bytes());
    assert!(matches!(mask_line(&masked), Cow::Borrowed(_)), "masking twice changed {line}");
    String::from_utf8(masked.into_owned()).unwrap()
}

#[test]
fn every_vector_becomes_what_it_must_and_then_stays() {
    for (kind, text, masked) in vectors() {
        assert_eq!(mask_as(kind, &text), masked);
        assert_eq!(mask_as(kind, &masked), masked);
    }
}

#[test]
fn random_keys_are_masked_with_nothing_to_name_them() {
    let mut random = fastrand::Rng::with_seed(5);
    let base62 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    for alphabet in [&base62[..16], &base62[..36], base62, &format!("{base62}+/"), &format!("{base62}-_")] {
        for (length, most_missed) in [(20, 30), (32, 2)] {
            let mut key = || {
                (0..length)
                    .map(|_| random.choice(alphabet.as_bytes()).map(|&byte| byte as char).unwrap())
                    .collect::<String>()
            };
            let missed = (0..1000).filter(|_| !mask(&format!("refused {}", key())).contains(MASK)).count();
            assert!(missed <= most_missed, "{missed} of 1000 with {length} of {alphabet}");
        }
    }
}

#[test]
fn a_long_error_keeps_both_ends_and_no_half_of_a_secret() {
    let traceback = format!("Traceback:{}\nValueError: pool is closed", "\n  File \"é.py\", line 1".repeat(900));
    let masked = mask(&traceback);
    assert!(masked.starts_with("Traceback:") && masked.ends_with("ValueError: pool is closed"), "{masked}");
    assert!(masked.chars().count() <= MAX_KEPT_CHARS);
    for filler in (480..520).chain(2020..2050) {
        let text = format!("{0} redis://:open-sesame-open-sesame@db {0}{0}", "7".repeat(filler));
        assert!(!mask(&text).contains("open"), "{filler}");
    }
}

#[test]
fn no_rule_matches_a_name_that_is_taken_for_plain() {
    let mut random = fastrand::Rng::with_seed(3);
    let parts = ["sk-", "ey", "J", "--", "pw", "key", "GET", ":", ".", "-", "_", "a", "Z", "9", "xq", "token"];
    for _ in 0..5000 {
        let text: String = (0..random.usize(1..9)).map(|_| random.choice(parts).unwrap()).collect();
        for kind in [Kind::Name, Kind::Id] {
            assert!(!is_too_plain_to_match(kind, &text) || rules::apply(kind, text.as_str().into()) == text, "{text}");
        }
    }
}

#[test]
fn a_line_with_nothing_to_mask_keeps_its_bytes() {
    let id = "9f86d081884c7d659a2feaa0c55ad015";
    for line in [
        format!(r#"{{"t": 1.50, "id":"{id}", "instance":"web-{id}", "version":"{id}", "event":"launch"}}"#),
        format!(r#"{{"t":1,"event":"trace","trace_id":"{id}","span_id":"00f067aa0ba902b7"}}"#),
        format!(r#"{{"t":1,"event":"end","id":"{id}","component":"caf\u00e9","error":"token expired"}}"#),
    ] {
        assert!(matches!(mask_line(line.as_bytes()), Cow::Borrowed(_)), "{line}");
    }
}

#[test]
fn each_field_is_masked_as_what_it_holds() {
    for (line, masked) in [
        (r#"{"name":"GET /orders/7?a","event":"work"}"#, r#"{"name":"GET /orders/***","event":"work"}"#),
        (r#"{"event":"work","name":"mail 7 to a@b.io"}"#, r#"{"event":"work","name":"mail 7 to ***"}"#),
        (r#"{"event":"end","note":"pw=\"a b\"\n"}"#, r#"{"event":"end","note":"pw=***\n"}"#),
        (r#"{"threads":[{"name":"a\u0040b.io","count":2}]}"#, r#"{"threads":[{"name":"***","count":2}]}"#),
        (r#"{"new":["a@b.io",{"at":"x.js:1"},"pw: x"]}"#, r#"{"new":["***",{"at":"x.js:1"},"pw: ***"]}"#),
        (r#"{"env":{"id":"x","n":[-1.5]},"up":1}"#, r#"{"env":{"id":"***","n":["***"]},"up":1}"#),
        (r#"{"apiKey":"x","argv":["x"],"size":"x"}"#, r#"{"apiKey":"***","argv":["***"],"size":"x"}"#),
        (r#"{"error":"torn a@b.io"#, r#"{"error":"torn ***""#),
    ] {
        assert_eq!(masked_line(line), masked);
    }
    assert!(!masked_line(r#"{"sent":{"ann@example.com":1}}"#).contains("ann"));
}

#[test]
fn components_that_differ_only_in_what_is_masked_stay_apart() {
    let line = |user| masked_line(&format!(r#"{{"event":"start","component":"inbox {user}@example.com"}}"#));
    assert!(line("ann").contains("inbox *** #"));
    assert_eq!(line("ann"), line("ann"));
    assert_ne!(line("ann"), line("bob"));
}
