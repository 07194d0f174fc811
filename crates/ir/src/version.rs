//! SPIR-V versions and the module header.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl Version {
    pub const V1_0: Version = Version { major: 1, minor: 0 };
    pub const V1_1: Version = Version { major: 1, minor: 1 };
    pub const V1_2: Version = Version { major: 1, minor: 2 };
    pub const V1_3: Version = Version { major: 1, minor: 3 };
    pub const V1_4: Version = Version { major: 1, minor: 4 };
    pub const V1_5: Version = Version { major: 1, minor: 5 };
    pub const V1_6: Version = Version { major: 1, minor: 6 };

    pub(crate) fn is_known(self) -> bool {
        (Version::V1_0..=Version::V1_6).contains(&self)
    }

    /// The known version that a header's second word names.
    pub(crate) fn from_word(word: u32) -> Option<Version> {
        let [0, major, minor, 0] = word.to_be_bytes() else { return None };
        Some(Version { major, minor }).filter(|version| version.is_known())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// The five words that start a module, less the magic number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub version: Version,
    pub generator: u32,
    /// Every id is less than this.
    pub bound: u32,
    pub schema: u32,
}

impl Header {
    pub const WORDS: usize = 5;

    pub fn to_words(self) -> [u32; Header::WORDS] {
        let version = u32::from_be_bytes([0, self.version.major, self.version.minor, 0]);
        [spirv::MAGIC_NUMBER, version, self.generator, self.bound, self.schema]
    }
}
