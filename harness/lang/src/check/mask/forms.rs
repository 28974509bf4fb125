//! The spellings of a secret that unescaping a text does not undo.

use base64::prelude::{BASE64_STANDARD, Engine as _};

/// A derived form that is shorter would turn up in text that has nothing to do with the secret.
const MIN_DERIVED_BYTES: usize = 4;

/// The forms of the secret, and of each of its lines that has at least `min_chars` characters.
pub(super) fn of(secret: &str, min_chars: usize) -> Vec<String> {
    let mut forms = Vec::new();
    push_forms(secret, &mut forms);
    for line in secret.split(['\n', '\r']).map(str::trim) {
        // A lone brace of a JSON key file gives nothing away.
        let telling = line.len() >= MIN_DERIVED_BYTES
            || line.contains(char::is_alphanumeric)
            || line == secret.trim();
        if line != secret && telling && line.chars().count() >= min_chars {
            push_forms(line, &mut forms);
        }
    }
    forms
}

fn push_forms(secret: &str, forms: &mut Vec<String>) {
    forms.push(secret.to_owned());
    // A form field, two ways of a shell, SQL, and a quoted identifier or CSV.
    for (from, to) in [(' ', "+"), ('\'', r"'\''"), ('\'', r#"'"'"'"#), ('\'', "''"), ('"', "\"\"")]
    {
        if secret.contains(from) {
            forms.push(secret.replace(from, to));
        }
    }
    if secret.contains('\'') {
        // JSON or JavaScript inside a shell line: undoing its backslashes also undoes the shell's.
        forms.push(secret.replace('\'', "'''"));
    }
    if secret.contains(['\'', '\\']) {
        // A SQL literal inside a shell line, plain and as PostgreSQL's E'…'.
        let literal = |text: &str| text.replace('\'', r"'\'''\''");
        forms.extend([literal(secret), literal(&secret.replace('\\', r"\\"))]);
    }
    let mut derived = Vec::new();
    if secret.contains('%') {
        // What is left of it in a URL whose encoder let `%` stand.
        let decoded = percent_encoding::percent_decode_str(secret).decode_utf8();
        derived.extend(decoded.map(String::from));
    }
    for offset in 0..3 {
        push_base64(secret, offset, &mut derived);
    }
    forms.extend(derived.into_iter().filter(|form| form.len() >= MIN_DERIVED_BYTES));
}

/// The secret in base64 after `offset` other bytes: at the end of the data, and in the middle,
/// where its last character depends on what follows.
fn push_base64(secret: &str, offset: usize, forms: &mut Vec<String>) {
    let bytes = [&[0, 0][..offset], secret.as_bytes()].concat();
    let encoded = BASE64_STANDARD.encode(&bytes);
    let start = (offset * 8).div_ceil(6);
    let (middle, end) = (&encoded[start..bytes.len() * 8 / 6], &encoded[start..]);
    for form in std::iter::once(middle).chain((end != middle).then_some(end)) {
        if form.contains(['+', '/']) {
            forms.push(form.replace('+', "-").replace('/', "_"));
        }
        forms.push(form.to_owned());
    }
}
