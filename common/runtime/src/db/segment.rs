//! A segment of a snapshot: a sorted file of records that never changes.
//!
//! It is read as it is, with no loading, which is what lets a new worker start at once. The file has
//! zstd frames of records, then one with their index, and last that frame's length.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::{Buf, Bytes};
use serde::{Deserialize, Serialize};
use vppflow_domain::digest::Digest;

use super::blocks::BlockCache;
use crate::journal::fnv;

/// A block ends once its records have this many bytes, and where a table ends.
const BLOCK_BYTES: usize = 64 << 10;
const COMPRESSION: i32 = 1;

/// A key, and its value. An empty value says that the record was removed.
pub(super) type Pair = (Bytes, Bytes);

#[derive(Debug)]
pub(crate) struct Segment {
    pub(crate) digest: Digest,
    pub(crate) bytes: u64,
    path: PathBuf,
    pub(super) blocks: Vec<Block>,
    /// Its file goes when its last reader does.
    is_retired: AtomicBool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Block {
    pub(super) first: Vec<u8>,
    pub(super) last: Vec<u8>,
    /// Of each key, so that most keys that it lacks cost no read.
    hashes: Vec<u16>,
    offset: u64,
    length: usize,
    plain_length: usize,
}

fn short_hash(key: &[u8]) -> u16 {
    let hash = fnv(key);
    (hash ^ hash >> 16) as u16
}

fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.to_string())
}

impl Segment {
    pub(crate) fn open(path: PathBuf, digest: Digest) -> io::Result<Self> {
        let (file, mut length) = (File::open(&path)?, [0; 8]);
        let bytes = file.metadata()?.len();
        let end = bytes.checked_sub(8).ok_or_else(|| invalid("it is cut short"))?;
        file.read_exact_at(&mut length, end)?;
        let start = end
            .checked_sub(u64::from_be_bytes(length))
            .ok_or_else(|| invalid("it has no index"))?;
        let mut index = vec![0; (end - start) as usize];
        file.read_exact_at(&mut index, start)?;
        let blocks = postcard::from_bytes(&zstd::decode_all(&index[..])?).map_err(invalid)?;
        Ok(Self { digest, bytes, path, blocks, is_retired: false.into() })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn retire(&self, is_retired: bool) {
        self.is_retired.store(is_retired, Ordering::Relaxed);
    }

    /// The block that may have that key.
    pub(super) fn block_of(&self, key: &[u8]) -> Option<&Block> {
        let block = self.blocks.get(self.blocks.partition_point(|it| &it.last[..] < key))?;
        (&block.first[..] <= key && block.hashes.contains(&short_hash(key))).then_some(block)
    }

    pub(super) fn read(
        &self,
        block: &Block,
        cache: &BlockCache,
    ) -> io::Result<impl Iterator<Item = Pair> + use<>> {
        cache.get_or_read((self.digest, block.offset), || self.decompress(block)).map(pairs_in)
    }

    fn decompress(&self, block: &Block) -> io::Result<Bytes> {
        let mut frame = vec![0; block.length];
        File::open(&self.path)?.read_exact_at(&mut frame, block.offset)?;
        let plain = zstd::bulk::decompress(&frame, block.plain_length);
        // Without the file, the next start fetches it again.
        plain.map(Bytes::from).inspect_err(|_| _ = std::fs::remove_file(&self.path))
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = io::Result<Pair>> {
        self.blocks.iter().flat_map(|block| match self.decompress(block) {
            Ok(plain) => Vec::from_iter(pairs_in(plain).map(Ok)),
            Err(error) => vec![Err(error)],
        })
    }
}

fn pairs_in(mut plain: Bytes) -> impl Iterator<Item = Pair> {
    std::iter::from_fn(move || {
        let (key, value) = (plain.try_get_u16().ok()?, plain.try_get_u32().ok()?);
        Some((plain.split_to(key.into()), plain.split_to(value as usize)))
    })
}

impl Drop for Segment {
    fn drop(&mut self) {
        if *self.is_retired.get_mut() {
            _ = std::fs::remove_file(&self.path);
        }
    }
}

/// Takes pairs in the order of their keys.
pub(super) struct Writer {
    file: BufWriter<tempfile::NamedTempFile>,
    hasher: sha2::Sha256,
    compressor: zstd::bulk::Compressor<'static>,
    blocks: Vec<Block>,
    open: (Block, Vec<u8>),
    offset: u64,
}

impl Writer {
    pub(super) fn create(dir: &Path) -> io::Result<Self> {
        let mut compressor = zstd::bulk::Compressor::new(COMPRESSION)?;
        compressor.include_checksum(true)?;
        let (file, hasher) =
            (BufWriter::new(tempfile::NamedTempFile::new_in(dir)?), Default::default());
        Ok(Self {
            file,
            hasher,
            compressor,
            blocks: Vec::new(),
            open: Default::default(),
            offset: 0,
        })
    }

    pub(super) fn add(&mut self, key: &[u8], value: &[u8]) -> io::Result<()> {
        let table = key.iter().rposition(|&byte| byte == 0).map_or(0, |pool_end| {
            pool_end + key[pool_end..].iter().position(|&byte| byte == b'/').map_or(0, |at| at + 1)
        });
        if self.open.1.len() + value.len() > BLOCK_BYTES
            || !self.open.0.last.starts_with(&key[..table])
        {
            self.end_block()?;
        }
        let (block, plain) = &mut self.open;
        if plain.is_empty() {
            block.first = key.into();
        }
        key.clone_into(&mut block.last);
        block.hashes.push(short_hash(key));
        plain.extend(u16::try_from(key.len()).map_err(invalid)?.to_be_bytes());
        plain.extend(u32::try_from(value.len()).map_err(invalid)?.to_be_bytes());
        plain.extend_from_slice(key);
        plain.extend_from_slice(value);
        Ok(())
    }

    fn end_block(&mut self) -> io::Result<()> {
        let (block, plain) = std::mem::take(&mut self.open);
        if !plain.is_empty() {
            let (offset, frame) = (self.offset, self.compressor.compress(&plain)?);
            self.blocks.push(Block {
                offset,
                length: frame.len(),
                plain_length: plain.len(),
                ..block
            });
            self.write(&frame)?;
        }
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        sha2::Digest::update(&mut self.hasher, bytes);
        self.offset += bytes.len() as u64;
        self.file.write_all(bytes)
    }

    /// Gives the file, which is whole and on the disk, and its digest.
    pub(super) fn finish(mut self) -> io::Result<(tempfile::NamedTempFile, Digest)> {
        self.end_block()?;
        let index =
            self.compressor.compress(&postcard::to_stdvec(&self.blocks).map_err(invalid)?)?;
        self.write(&index)?;
        self.write(&(index.len() as u64).to_be_bytes())?;
        let file = self.file.into_inner()?;
        file.as_file().sync_all()?;
        Ok((file, self.hasher.into()))
    }
}
