//! A file whose every page ends in its checksum, since one wrong bit could hide a name from every
//! later review. Any part of it can be read and checked alone.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Mutex;

use prism_core::locked;

const CONTENT_BYTES: usize = 1020;
const PAGE_BYTES: usize = CONTENT_BYTES + size_of::<u32>();

pub(super) trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

pub(super) struct Pages {
    source: Mutex<Box<dyn Source>>,
    stored_bytes: u64,
}

pub(super) fn encode(content: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(content.len().div_ceil(CONTENT_BYTES) * PAGE_BYTES);
    for (number, page) in (0..).zip(content.chunks(CONTENT_BYTES)) {
        bytes.extend(page);
        bytes.extend(checksum(number, page));
    }
    bytes
}

fn checksum(number: u64, content: &[u8]) -> [u8; 4] {
    (crc32fast::hash(content) ^ number as u32).to_le_bytes()
}

impl Pages {
    pub fn open(mut source: Box<dyn Source>) -> io::Result<Pages> {
        Ok(Pages { stored_bytes: source.seek(SeekFrom::End(0))?, source: source.into() })
    }

    /// The length of the content.
    pub fn length(&self) -> u64 {
        let sums = self.stored_bytes.div_ceil(PAGE_BYTES as u64) * size_of::<u32>() as u64;
        self.stored_bytes.saturating_sub(sums)
    }

    pub fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        if range.end > self.length() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let first = range.start / CONTENT_BYTES as u64;
        let start = first * PAGE_BYTES as u64;
        let end = range.end.div_ceil(CONTENT_BYTES as u64) * PAGE_BYTES as u64;
        let mut stored = vec![0; (end.min(self.stored_bytes) - start) as usize];
        let mut source = locked(&self.source);
        source.seek(SeekFrom::Start(start))?;
        source.read_exact(&mut stored)?;
        drop(source);

        let mut content = Vec::with_capacity(stored.len());
        for (number, page) in (first..).zip(stored.chunks(PAGE_BYTES)) {
            let intact = page.split_last_chunk().filter(|(it, sum)| **sum == checksum(number, it));
            content.extend(intact.ok_or(io::ErrorKind::InvalidData)?.0);
        }
        content.drain(..(range.start % CONTENT_BYTES as u64) as usize);
        content.truncate((range.end - range.start) as usize);
        Ok(content)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_bit_spoils_its_own_page_and_no_other() {
        let content = Vec::from_iter((0..3000_u32).map(|at| (at % 251) as u8));
        let mut stored = encode(&content);
        stored[PAGE_BYTES + 7] ^= 1;
        let pages = Pages::open(Box::new(io::Cursor::new(stored))).unwrap();
        assert_eq!(pages.length(), 3000);
        assert_eq!(pages.read(5..1020).unwrap(), content[5..1020]);
        assert_eq!(pages.read(2040..3000).unwrap(), content[2040..]);
        assert!(pages.read(1019..1021).is_err() && pages.read(2999..3001).is_err());
    }
}
