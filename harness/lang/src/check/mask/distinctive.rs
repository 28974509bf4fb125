//! Which credentials can be masked everywhere.

/// Whether a credential is unlike any other text, so that it can be masked wherever it appears.
/// One that is short, or reads like a word (`1234`, `postgres`, `customer`), is not.
pub fn is_distinctive(credential: &str) -> bool {
    let length = credential.trim().chars().count();
    let is_number = credential.bytes().all(|byte| byte.is_ascii_digit());
    length >= if is_number { 8 } else { 6 } && !reads_like_a_word(credential)
}

/// Letters in one case, or with a capital first, that could be said aloud.
fn reads_like_a_word(text: &str) -> bool {
    const LONGEST: usize = 13;
    let is_vowel = |c: char| "aeiouy".contains(c.to_ascii_lowercase());
    text.len() <= LONGEST
        && text.chars().all(|c| c.is_ascii_alphabetic())
        && (!text.chars().skip(1).any(char::is_uppercase) || !text.chars().any(char::is_lowercase))
        && text.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

#[cfg(test)]
mod tests {
    use super::is_distinctive;

    #[test]
    fn words_and_short_values_are_not_distinctive() {
        for plain in
            ["", "1", "123456", "root", "postgres", "Password", "CUSTOMER", "administrator"]
        {
            assert!(!is_distinctive(plain), "{plain}");
        }
        for telling in
            ["hunter2", "12345678", "xkqzjwvb", "paSSword", "correcthorsebattery", "p@ss-word"]
        {
            assert!(is_distinctive(telling), "{telling}");
        }
    }
}
