//! The decorations of a module.

use ir::binary::RawInstruction;
use ir::{Id, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::Decoration;

/// The decorations of each id, or of one of its members, with groups expanded.
#[derive(Default)]
pub struct Decorations {
    on: FxHashMap<(Id, Option<u32>), SmallVec<[Applied; 2]>>,
    /// The kinds that are on anything, so that asking for a rare one takes no lookup.
    kinds: SmallVec<[u32; 16]>,
    /// One that is newer than our tables, and so may mean anything.
    pub unknown: Option<u32>,
}

#[derive(Clone, Copy)]
struct Applied {
    kind: u32,
    /// The first, or zero if it takes none.
    literal: u32,
}

impl Decorations {
    pub(crate) fn new(globals: &[RawInstruction]) -> Decorations {
        let mut this = Decorations::default();
        for inst in globals {
            let (group, targets): (u32, Vec<_>) = match (inst.op, inst.operands) {
                (Op::Decorate, [id, kind, literals @ ..]) => {
                    this.add((Id(*id), None), *kind, literals);
                    continue;
                }
                (Op::MemberDecorate, [id, member, kind, literals @ ..]) => {
                    this.add((Id(*id), Some(*member)), *kind, literals);
                    continue;
                }
                (Op::GroupDecorate, [group, ids @ ..]) => (*group, ids.iter().map(|id| (Id(*id), None)).collect()),
                (Op::GroupMemberDecorate, [group, pairs @ ..]) => {
                    (*group, pairs.as_chunks().0.iter().map(|&[id, member]| (Id(id), Some(member))).collect())
                }
                _ => continue,
            };
            // No real group is this large, and one that decorates itself would double each time.
            let shared: Vec<_> = this.on.get(&(Id(group), None)).into_iter().flatten().copied().take(64).collect();
            targets.into_iter().for_each(|target| this.on.entry(target).or_default().extend_from_slice(&shared));
        }
        this
    }

    fn add(&mut self, target: (Id, Option<u32>), kind: u32, literals: &[u32]) {
        if Decoration::from_u32(kind).is_none() {
            self.unknown = Some(kind);
            return;
        }
        self.on.entry(target).or_default().push(Applied { kind, literal: literals.first().copied().unwrap_or(0) });
        if !self.kinds.contains(&kind) {
            self.kinds.push(kind);
        }
    }

    /// Whether anything has the decoration.
    pub fn any(&self, decoration: Decoration) -> bool {
        self.kinds.contains(&(decoration as u32))
    }

    /// The first literal of a decoration, or zero if it takes none.
    pub fn get(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        let applied = self.any(decoration).then(|| self.on.get(&(id, member)))??;
        applied.iter().find(|each| each.kind == decoration as u32).map(|each| each.literal)
    }

    pub fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.get(id, None, decoration).is_some()
    }

    pub fn is_relaxed(&self, id: Id) -> bool {
        self.has(id, Decoration::RelaxedPrecision)
    }
}
