//! Regular expressions for code, whose names and numbers are ASCII.

/// As `regex::regex!`, with `\w`, `\d`, `\s` and `\b` for ASCII only. The Unicode classes take ten times as long to
/// compile, which is most of what a short script costs. Unlike with `(?-u)`, `.` and `[^x]` still match any character.
macro_rules! regex {
    ($pattern:literal) => {{
        static COMPILED: std::sync::LazyLock<::regex::Regex> =
            std::sync::LazyLock::new(|| $crate::scan::ascii::compile($pattern));
        &*COMPILED
    }};
}
pub(crate) use regex;

/// The patterns are literals, so one that is wrong fails in the first test that reaches it.
pub(crate) fn compile(pattern: &str) -> ::regex::Regex {
    let mut narrowed = String::new();
    let mut rest = pattern;
    while let Some((before, after)) = rest.split_once('\\') {
        let (escaped, after) = after.split_at(after.ceil_char_boundary(1));
        narrowed += before;
        match escaped {
            "w" => narrowed += "[[:word:]]",
            "d" => narrowed += "[0-9]",
            "s" => narrowed += "[[:space:]]",
            "S" => narrowed += "[[:^space:]]",
            "b" => narrowed += r"(?-u:\b)",
            other => narrowed.extend(["\\", other]),
        }
        rest = after;
    }
    ::regex::Regex::new(&(narrowed + rest)).unwrap_or_else(|error| panic!("{error}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_classes_are_narrowed() {
        assert!(regex!(r"^[\w.-]+\s\S\\w\b$").is_match("a.b é\\w"));
        assert!(!regex!(r"\w").is_match("é"));
    }
}
