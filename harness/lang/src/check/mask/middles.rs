//! Tells whether a text is part of any of a growing set of forms, without reading them all.

/// The bytes by which a place is known. No piece that is looked for is shorter.
const GRAM: usize = 4;
/// Stands between forms. No piece that is looked for has it.
const GAP: u8 = b'\n';
/// The most places that a bucket has on average.
const LOAD: usize = 8;

#[derive(Default)]
pub(super) struct Middles {
    /// All the forms, each after a gap.
    text: Vec<u8>,
    /// For each place, the one before it in its bucket. No form starts at 0, so that ends a chain.
    earlier: Vec<u32>,
    buckets: Vec<Bucket>,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    last: u32,
    count: u32,
}

impl Middles {
    pub fn insert(&mut self, form: &[u8]) {
        self.text.push(GAP);
        self.text.extend_from_slice(form);
        if self.text.len() > self.buckets.len() * LOAD {
            self.buckets = vec![Bucket::default(); (self.text.len() / LOAD + 1) * 2];
            self.earlier.clear();
        }
        for at in self.earlier.len()..self.text.len().saturating_sub(GRAM - 1) {
            let Ok(last) = u32::try_from(at) else { return };
            let bucket = self.bucket_of(&self.text[at..]);
            let bucket = &mut self.buckets[bucket];
            self.earlier.push(bucket.last);
            *bucket = Bucket { last, count: bucket.count + 1 };
        }
    }

    /// Tries only the places of the piece's rarest four bytes.
    pub fn has(&self, piece: &[u8]) -> bool {
        if u32::try_from(self.text.len()).is_err() {
            return memchr::memmem::find(&self.text, piece).is_some();
        }
        let grams = piece.windows(GRAM).filter(|_| !self.buckets.is_empty());
        let buckets = grams.map(|gram| self.buckets[self.bucket_of(gram)]).enumerate();
        let Some((offset, rarest)) = buckets.min_by_key(|(_, it)| it.count) else { return false };
        let mut at = rarest.last as usize;
        while at > 0 {
            if at >= offset && self.text[at - offset..].starts_with(piece) {
                return true;
            }
            at = self.earlier[at] as usize;
        }
        false
    }

    fn bucket_of(&self, text: &[u8]) -> usize {
        let gram = u64::from(u32::from_le_bytes([text[0], text[1], text[2], text[3]]));
        (gram.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize % self.buckets.len()
    }
}
