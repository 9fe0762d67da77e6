//! The segments' blocks that were read lately, so that a scan need not decompress them again.

use std::io;

use bytes::Bytes;
use quick_cache::Weighter;
use vppflow_domain::digest::Digest;

const BYTES_MOST: u64 = 32 << 20;
/// What an entry costs besides.
const ENTRY_BYTES: u64 = 128;
/// The usual size of a block, by which the cache sizes its tables.
const USUAL_BYTES: u64 = 16 << 10;

/// A segment's digest, and the block's offset in it.
type Place = (Digest, u64);

#[derive(Debug)]
pub(super) struct BlockCache(quick_cache::sync::Cache<Place, Bytes, BySize>);

#[derive(Clone)]
struct BySize;

impl Weighter<Place, Bytes> for BySize {
    fn weight(&self, _: &Place, plain: &Bytes) -> u64 {
        plain.len() as u64 + ENTRY_BYTES
    }
}

impl Default for BlockCache {
    fn default() -> Self {
        let blocks = (BYTES_MOST / USUAL_BYTES) as usize;
        Self(quick_cache::sync::Cache::with_weighter(blocks, BYTES_MOST, BySize))
    }
}

impl BlockCache {
    pub(super) fn get_or_read(
        &self,
        place: Place,
        read: impl FnOnce() -> io::Result<Bytes>,
    ) -> io::Result<Bytes> {
        self.0.get_or_insert_with(&place, read)
    }
}
