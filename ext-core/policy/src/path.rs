//! Paths, compared at segment boundaries.
//!
//! Servers disagree on what `/ADMIN`, `//admin`, `/admin;x` and `/app/..%2Fadmin` name. A path is
//! therefore kept in two readings: a pattern allows only what lies under it in both, and forbids
//! what lies under it in either.

use percent_encoding::percent_decode_str;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Path {
    /// The segments that the most forgiving server sees.
    loose: Vec<Vec<u8>>,
    /// The segments that the browser sees, each decoded.
    strict: Vec<Vec<u8>>,
    /// A hidden `..` takes the two readings to different folders.
    forks: bool,
}

impl Path {
    /// Takes the path of a parsed address, in which plain dot segments are already resolved.
    pub fn new(path: &str) -> Self {
        let strict: Vec<Vec<u8>> = path
            .trim_end_matches('/')
            .split('/')
            .skip(1)
            .map(|segment| percent_decode_str(segment).collect())
            .collect();
        let (mut loose, mut forks) = (Vec::new(), false);
        for segment in strict.iter().flat_map(|s| s.split(|byte| b"/\\".contains(byte))) {
            match segment.split(|byte| *byte == b';').next().unwrap_or_default() {
                b"" | b"." => {}
                b".." => forks |= loose.pop().is_some(),
                name => loose.push(name.to_ascii_lowercase()),
            }
        }
        Self { loose, strict, forks }
    }

    pub fn loose(&self) -> &[Vec<u8>] {
        &self.loose
    }

    /// Unless this holds, the path is under no prefix that its loose reading is not under.
    pub fn forks(&self) -> bool {
        self.forks
    }

    pub fn depth(&self) -> usize {
        self.strict.len()
    }

    pub fn surely_under(&self, prefix: &Self) -> bool {
        self.strict.starts_with(&prefix.strict) && self.loose.starts_with(&prefix.loose)
    }

    pub fn possibly_under(&self, prefix: &Self) -> bool {
        self.strict.starts_with(&prefix.strict) || self.loose.starts_with(&prefix.loose)
    }
}
