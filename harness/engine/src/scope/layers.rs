//! A map that is copied for each story and each look beforehand, and so must be cheap to copy.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

/// More layers than this are merged into one.
const DEEPEST: usize = 16;

/// Copies share their layers. Each writes to a top layer of its own, where `None` hides a key.
#[derive(Clone)]
pub(crate) struct Layers<K, V>(Vec<Arc<HashMap<K, Option<V>>>>);

impl<K, V> Default for Layers<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Layers<K, V> {
    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.0.iter().rev().find_map(|layer| layer.get(key))?.as_ref()
    }

    pub fn contains<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.get(key).is_some()
    }

    /// In no order. One that is in several layers comes several times.
    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.0.iter().flat_map(|layer| layer.keys()).filter(|key| self.contains(*key))
    }

    pub fn insert(&mut self, key: K, value: V) {
        self.set(key, Some(value));
    }

    /// `None` takes the key out.
    pub fn set(&mut self, key: K, value: Option<V>) {
        if let Some((top, lower)) = self.0.split_last_mut()
            && let Some(own) = Arc::get_mut(top)
        {
            // With nothing to hide, a `None` would only slow each walk over the keys.
            if value.is_none() && !lower.iter().any(|it| it.contains_key(&key)) {
                own.remove(&key);
            } else {
                own.insert(key, value);
            }
            return;
        }
        let mut top = HashMap::new();
        if self.0.len() == DEEPEST {
            top.extend(self.0.drain(..).flat_map(Arc::unwrap_or_clone));
        }
        top.insert(key, value);
        self.0.push(Arc::new(top));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_and_its_original_never_see_each_others_changes() {
        let (mut map, mut plain, mut copies) = (Layers::default(), HashMap::new(), Vec::new());
        for round in 0..5 * DEEPEST {
            copies.push((map.clone(), plain.clone()));
            map.insert(round % 7, round);
            plain.insert(round % 7, round);
            map.set(round % 5, None);
            plain.remove(&(round % 5));
        }
        for (map, plain) in copies {
            assert!((0..7).all(|key| map.get(&key) == plain.get(&key)));
            assert!(map.keys().all(|key| plain.contains_key(key)));
            assert!(map.0.len() <= DEEPEST);
        }
    }

    #[test]
    fn a_key_that_comes_and_goes_leaves_nothing() {
        let mut map = Layers::default();
        for key in 0..100 {
            map.insert(key, ());
            map.set(key, None);
        }
        assert!(map.0.iter().all(|layer| layer.is_empty()));
    }
}
