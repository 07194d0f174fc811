//! What a hunt is asked to do, and what it tells as it goes.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use process::Cancel;

use crate::{Finding, Originals, Record, Summary, Target, Validity};

pub struct Plan<'a> {
    pub originals: Originals,
    /// Files that were found among the shaders, and cannot be read.
    pub unread: &'a [files::Error],
    /// Each with the other build whose bugs are old, if it has one.
    pub targets: Vec<(Target, Option<Target>)>,
    pub out: PathBuf,
    /// Every variant is made with these, but for the seed, the target's features and the kinds steered away from.
    pub settings: transform::Settings<'a>,
    /// Whether to learn what wastes a target's variants, and avoid it.
    pub steers: bool,
    pub time: Option<Duration>,
    pub variants: Option<u64>,
    /// Without one, the hunt goes on with the folder's last seed, or else takes `fresh_seed`.
    pub seed: Option<u64>,
    pub fresh_seed: u64,
    pub shard: Shard,
    pub jobs: usize,
    pub validity: Validity,
    pub cancel: Cancel,
}

/// One of several hunts that share a seed and never make the same variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub(super) index: u64,
    pub(super) count: u64,
}

impl Default for Shard {
    fn default() -> Shard {
        Shard { index: 0, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    /// Shard N is shard 0, so they may be counted from 0 or from 1.
    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let numbers =
            text.split_once('/').and_then(|(index, count)| index.parse::<u32>().ok().zip(count.parse::<u32>().ok()));
        let (index, count) = numbers
            .filter(|&(index, count)| count > 0 && index <= count)
            .ok_or("expected I/N with I at most N, such as 3/8")?;
        Ok(Shard { index: (index % count).into(), count: count.into() })
    }
}

pub enum Event<'a> {
    Started {
        seed: u64,
        earlier_variants: u64,
    },
    Warning(String),
    /// A finding whose first case is finished.
    Found(&'a Finding),
    /// A variant was invalid, or unlike its original. Its files are in this folder.
    OurFault(&'a Record, PathBuf),
    /// Ten times a second.
    Tick(&'a Summary),
}
