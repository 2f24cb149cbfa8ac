//! Cached results that must not be forged. Each is authenticated with a key that is kept outside
//! the cache.
//!
//! An entry is sealed with AES-GCM, for speed and not for secrecy: a Python lens has tens of
//! megabytes, and an HMAC of them would take longer than the rest of a review.

use std::cmp::Reverse;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use ring::aead::{AES_256_GCM, Aad, LessSafeKey, MAX_TAG_LEN, NONCE_LEN, Nonce, Tag};
use ring::hkdf::{HKDF_SHA256, Prk};
use ring::rand::{SecureRandom, SystemRandom};

use crate::files;
use crate::home::Home;

const KEY_BYTES: usize = 32;
/// Every build of a Python or JavaScript lens adds tens of megabytes.
///
/// Limit: Compiled lenses in the cache. The oldest are deleted.
const MAX_BYTES: u64 = 1 << 30;
/// So much of an entry fits the processor's cache, where it is quick to open.
const PART_BYTES: usize = 256 << 10;
const SEAL_BYTES: usize = MAX_TAG_LEN + NONCE_LEN;

/// One folder of the cache. An entry is a row of parts, of which only the last is not full. Each is
/// its sealed content, its tag and its nonce, and is sealed to the tag of the one before it.
pub struct Sealed {
    folder: PathBuf,
    /// For an entry's first part, for the others, and for [`Sealed::condense`]. Without keys, as in
    /// a read-only home, nothing is cached.
    keys: Option<[LessSafeKey; 3]>,
}

impl Sealed {
    pub fn open(home: &Home, folder: &str) -> Sealed {
        // Each folder has keys of its own, so that no entry can pass for one of another kind.
        let keys = secret(&home.state.join("cache.key")).and_then(|secret| {
            let master = Prk::new_less_safe(HKDF_SHA256, &secret);
            let key = |ending: &[u8]| {
                let purpose = [folder.as_bytes(), ending];
                Some(LessSafeKey::new(master.expand(&purpose, &AES_256_GCM).ok()?.into()))
            };
            Some([key(b"")?, key(b"/rest")?, key(b"/condense")?])
        });
        Sealed { folder: home.cache.join(folder), keys }
    }

    /// What [`Sealed::write`] was given together with these very bytes as `about`.
    pub fn read(&self, name: &str, about: &[u8]) -> Option<Vec<u8>> {
        self.read_into(name, about, |_| Some(Vec::new()))
    }

    /// Like [`Sealed::read`]. `sink` is told the most bytes that it will get, and what it makes is
    /// given back only if it holds all of the content.
    pub fn read_into<W: Write>(
        &self,
        name: &str,
        about: &[u8],
        sink: impl FnOnce(usize) -> Option<W>,
    ) -> Option<W> {
        let ([first, rest, _], mut file) =
            (self.keys.as_ref()?, File::open(self.folder.join(name)).ok()?);
        let mut left = file.metadata().ok()?.len();
        let mut sink = sink(left.try_into().ok()?)?;
        let (mut buffer, mut previous) = (Vec::new(), None::<[u8; MAX_TAG_LEN]>);
        loop {
            buffer.resize(left.min((PART_BYTES + SEAL_BYTES) as u64) as usize, 0);
            file.read_exact(&mut buffer).ok()?;
            left -= buffer.len() as u64;
            let (part, nonce) = buffer.split_last_chunk_mut()?;
            let (nonce, tag) = (Nonce::assume_unique_for_key(*nonce), *part.last_chunk()?);
            let (key, about) = previous.as_ref().map_or((first, about), |tag| (rest, &tag[..]));
            let content = key.open_in_place(nonce, Aad::from(about), part).ok()?;
            sink.write_all(content).ok()?;
            if content.len() < PART_BYTES {
                return Some(sink);
            }
            previous = Some(tag);
        }
    }

    /// A cache that cannot be written only costs time.
    pub fn write(&self, name: &str, about: &[u8], content: &[u8]) {
        let written = || {
            let ([first, rest, _], mut entry) = (self.keys.as_ref()?, Vec::<u8>::new());
            let mut previous = None::<Tag>;
            for start in (0..=content.len()).step_by(PART_BYTES) {
                let (nonce, at) = (random()?, entry.len());
                entry.extend(&content[start..content.len().min(start + PART_BYTES)]);
                let (key, about) =
                    previous.as_ref().map_or((first, about), |tag| (rest, tag.as_ref()));
                let unique = Nonce::assume_unique_for_key(nonce);
                let tag = key
                    .seal_in_place_separate_tag(unique, Aad::from(about), &mut entry[at..])
                    .ok()?;
                entry.extend(tag.as_ref().iter().chain(&nonce));
                previous = Some(tag);
            }
            files::replace_private(&self.folder.join(name), &entry).ok()
        };
        written().and_then(|()| self.trim());
    }

    /// Stands for many megabytes as `about`, which ring would go through five times as slowly.
    /// Every text has the same nonces, so the result is as secret as the key and serves nothing else.
    pub fn condense(&self, bytes: &[u8]) -> Vec<u8> {
        let Some([.., key]) = &self.keys else { return Vec::new() };
        let (mut tags, mut buffer) = (Vec::new(), Vec::new());
        for (number, part) in (0_u64..).zip(bytes.chunks(PART_BYTES)) {
            let mut nonce = [0; NONCE_LEN];
            nonce[..8].copy_from_slice(&number.to_le_bytes());
            part.clone_into(&mut buffer);
            let nonce = Nonce::assume_unique_for_key(nonce);
            let tag = key.seal_in_place_separate_tag(nonce, Aad::empty(), &mut buffer);
            tags.extend(tag.expect("a part is small enough").as_ref());
        }
        tags
    }

    /// Keeps the newest entries that fit.
    fn trim(&self) -> Option<()> {
        let entries = std::fs::read_dir(&self.folder).ok()?.flatten().filter_map(|entry| {
            let file = entry.metadata().ok()?;
            Some((Reverse(file.modified().ok()?), file.len(), entry.path()))
        });
        let (mut entries, mut total) = (Vec::from_iter(entries), 0);
        entries.sort();
        for (_, bytes, path) in entries {
            total += bytes;
            if total > MAX_BYTES {
                let _ = std::fs::remove_file(path);
            }
        }
        Some(())
    }
}

fn random<const N: usize>() -> Option<[u8; N]> {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).ok().map(|()| bytes)
}

fn secret(path: &Path) -> Option<Vec<u8>> {
    let read = || std::fs::read(path).ok().filter(|key| key.len() == KEY_BYTES);
    read().or_else(|| {
        // Of several first runs at once, one writes the key and all read it.
        let _ = files::create(path, &random::<KEY_BYTES>()?, 0o600);
        read()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn condensing_tells_a_changed_moved_or_missing_part() {
        let key = LessSafeKey::new(ring::aead::UnboundKey::new(&AES_256_GCM, &[1; 32]).unwrap());
        let sealed = Sealed { folder: PathBuf::new(), keys: Some([key.clone(), key.clone(), key]) };
        let (a, b) = (&*vec![1; PART_BYTES], &*vec![2; PART_BYTES]);
        let texts =
            [[a, b, b"c"], [a, b, b"d"], [b, a, b"c"], [a, b, b""], [a, b, b"c\0"], [a, b, b"c"]];
        let condensed = texts.map(|parts| sealed.condense(&parts.concat()));
        assert_eq!(
            condensed.each_ref().map(|it| *it == condensed[0]),
            [true, false, false, false, false, true]
        );
    }

    #[test]
    fn no_part_of_an_entry_can_be_dropped_moved_or_taken_from_another() {
        let folder = tempfile::tempdir().unwrap();
        let key = |byte| {
            LessSafeKey::new(ring::aead::UnboundKey::new(&AES_256_GCM, &[byte; 32]).unwrap())
        };
        let sealed = Sealed { folder: folder.path().into(), keys: Some([key(1), key(2), key(3)]) };
        let parts = |length: usize| {
            let content = Vec::from_iter((0..length).map(|at| (at % 251) as u8));
            sealed.write("entry", b"about", &content);
            assert!(sealed.read("entry", b"about") == Some(content));
            assert!(sealed.read("entry", b"other").is_none());
            let entry = std::fs::read(folder.path().join("entry")).unwrap();
            Vec::from_iter(entry.chunks(PART_BYTES + SEAL_BYTES).map(<[u8]>::to_vec))
        };
        assert_eq!([0, 1, PART_BYTES].map(|length| parts(length).len()), [1, 1, 2]);
        let all = [parts(3 * PART_BYTES + 5), parts(3 * PART_BYTES + 5)].concat();
        let opens = |order: &[usize]| {
            let entry = Vec::from_iter(order.iter().map(|at| &all[*at][..])).concat();
            std::fs::write(folder.path().join("entry"), entry).unwrap();
            sealed.read("entry", b"about").is_some()
        };
        assert!(opens(&[0, 1, 2, 3]));
        for forged in [&[0, 1, 2][..], &[1, 2, 3], &[0, 2, 3], &[0, 2, 1, 3], &[0, 5, 6, 7], &[3]] {
            assert!(!opens(forged), "{forged:?}");
        }
    }
}
