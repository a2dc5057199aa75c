//! The newest few of many items, with one for each key.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

/// A record's time, its place in its file, and its key.
type Rank = (Timestamp, u64, u64);

pub struct Newest<T> {
    most: usize,
    items: BTreeMap<Rank, T>,
    ranks: HashMap<u64, Rank>,
}

impl<T> Newest<T> {
    pub fn new(most: usize) -> Self {
        Self { most, items: BTreeMap::new(), ranks: HashMap::new() }
    }

    pub fn offer(&mut self, time: Timestamp, offset: u64, key: u64, item: T) {
        let rank = (time, offset, key);
        if self.ranks.get(&key).is_some_and(|kept| *kept >= rank) {
            return;
        }
        if let Some(older) = self.ranks.insert(key, rank) {
            self.items.remove(&older);
        }
        self.items.insert(rank, item);
        if self.items.len() > self.most
            && let Some(((.., key), _)) = self.items.pop_first()
        {
            self.ranks.remove(&key);
        }
    }

    /// Nothing older than this can be kept any more.
    pub fn floor(&self) -> Option<Timestamp> {
        self.items.keys().next().filter(|_| self.items.len() == self.most).map(|(time, ..)| *time)
    }

    pub fn newest_first(self) -> Vec<T> {
        self.items.into_values().rev().collect()
    }
}
