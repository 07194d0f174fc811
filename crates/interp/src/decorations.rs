//! The decorations of a module, for reflection and decoding.

use ir::binary::RawInstruction;
use ir::{Id, Op};
use rustc_hash::FxHashMap;
use spirv::Decoration;

/// The decorations of each id, or of one of its members, with groups expanded.
#[derive(Default)]
pub struct Decorations<'a> {
    on: FxHashMap<(Id, Option<u32>), Vec<&'a [u32]>>,
    any_relaxed: bool,
}

impl<'a> Decorations<'a> {
    pub fn new(globals: &[RawInstruction<'a>]) -> Self {
        let mut on = FxHashMap::<_, Vec<_>>::default();
        for inst in globals {
            let (group, targets): (u32, Vec<_>) = match (inst.op, inst.operands) {
                (Op::Decorate, [id, rest @ ..]) => {
                    on.entry((Id(*id), None)).or_default().push(rest);
                    continue;
                }
                (Op::MemberDecorate, [id, member, rest @ ..]) => {
                    on.entry((Id(*id), Some(*member))).or_default().push(rest);
                    continue;
                }
                (Op::GroupDecorate, [group, ids @ ..]) => (*group, ids.iter().map(|id| (Id(*id), None)).collect()),
                (Op::GroupMemberDecorate, [group, pairs @ ..]) => {
                    (*group, pairs.chunks_exact(2).map(|pair| (Id(pair[0]), Some(pair[1]))).collect())
                }
                _ => continue,
            };
            // No real group is this large, and one that decorates itself would double each time.
            let shared: Vec<_> = on.get(&(Id(group), None)).into_iter().flatten().copied().take(64).collect();
            targets.into_iter().for_each(|target| on.entry(target).or_default().extend(&shared));
        }
        let any_relaxed = on.values().flatten().any(|words| *words == [Decoration::RelaxedPrecision as u32]);
        Decorations { on, any_relaxed }
    }

    /// The first literal of a decoration, or zero if it takes none.
    pub fn get(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        let words = self.on.get(&(id, member))?.iter().find(|words| words.first() == Some(&(decoration as u32)))?;
        Some(words.get(1).copied().unwrap_or(0))
    }

    pub fn is_relaxed(&self, id: Id) -> bool {
        self.any_relaxed && self.get(id, None, Decoration::RelaxedPrecision).is_some()
    }
}
