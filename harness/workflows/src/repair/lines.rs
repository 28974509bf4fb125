//! Cuts a stream into lines.

/// A line that grows past this is dropped: any part of it might end within a secret.
const LINE_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Lines {
    pending: Vec<u8>,
    overlong: bool,
}

impl Lines {
    pub fn push(&mut self, bytes: &[u8], each: &mut dyn FnMut(&str)) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.overlong |= self.pending.len() > LINE_BYTES;
            if !self.overlong {
                self.pending.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                self.finish(each);
            }
        }
    }

    pub fn finish(&mut self, each: &mut dyn FnMut(&str)) {
        let Self { pending, overlong } = std::mem::take(self);
        if overlong {
            each("(a line too long to show)");
        } else if !pending.is_empty() {
            each(String::from_utf8_lossy(&pending).trim_end_matches(['\n', '\r']));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_whole_however_it_arrives() {
        let (mut lines, mut seen) = (Lines::default(), Vec::new());
        let mut keep = |line: &str| seen.push(line.to_owned());
        lines.push(b"one\r\ntw", &mut keep);
        lines.push(b"o\nthree", &mut keep);
        lines.finish(&mut keep);
        assert_eq!(seen, ["one", "two", "three"]);
    }
}
