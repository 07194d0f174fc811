//! The built-in inputs of an invocation. A scene gives those of vertices and fragments itself.

use super::stage::volume;
use super::{Lane, Machine};
use crate::Invocation;
use crate::code::BuiltInVariable;
use crate::value::Cell;
use smallvec::SmallVec;
use spirv::BuiltIn;

pub(super) fn depends_on_subgroups(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(built_in, SubgroupSize | NumSubgroups | SubgroupId | SubgroupLocalInvocationId)
        || matches!(built_in, SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask)
}

fn is_always_zero(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(built_in, SampleId | PrimitiveId | Layer | ViewportIndex | ViewIndex | DeviceIndex)
        || matches!(built_in, InstanceIndex | BaseVertex | BaseInstance | DrawIndex | InstanceId)
}

pub fn supplies_built_in(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    depends_on_subgroups(built_in)
        || is_always_zero(built_in)
        || matches!(built_in, NumWorkgroups | WorkgroupSize | WorkgroupId | LocalInvocationId | GlobalInvocationId)
        || matches!(built_in, LocalInvocationIndex | FragCoord | FrontFacing | SamplePosition | SampleMask)
        || matches!(built_in, HelperInvocation | PointCoord | ClipDistance | CullDistance | VertexIndex | VertexId)
}

impl Machine<'_> {
    pub(super) fn supply(&self, lane: &mut Lane, variable: &BuiltInVariable) {
        let cells = self.built_in(lane, variable.built_in).into_iter().chain(std::iter::repeat(Cell::UNDEFINED));
        lane.frame[variable.base.span(variable.len)].iter_mut().zip(cells).for_each(|(place, cell)| *place = cell);
    }

    pub(super) fn note_demotion(&self, lane: &mut Lane) {
        for variable in self.code.built_in_inputs.iter().filter(|each| each.built_in == BuiltIn::HelperInvocation) {
            // Unless the variable is volatile, a driver may still give the old value.
            lane.frame[variable.base.span(variable.len)].fill(self.left_open(1));
        }
    }

    fn built_in(&self, lane: &Lane, built_in: BuiltIn) -> SmallVec<[Cell; 4]> {
        let words = |words: &[u32]| words.iter().map(|&word| Cell::exact(word.into())).collect::<SmallVec<_>>();
        let size = self.interface.workgroup_size;
        match (built_in, lane.invocation) {
            _ if is_always_zero(built_in) => words(&[0]),
            _ if depends_on_subgroups(built_in) => {
                let sure = !self.tracks() || self.interface.has_workgroups();
                let cells = words(&self.subgroup_built_in(lane, built_in));
                cells.into_iter().map(|cell| if sure { cell } else { cell.to_unknown() }).collect()
            }
            (BuiltIn::NumWorkgroups, _) => words(&self.targets.groups),
            (BuiltIn::WorkgroupSize, _) => words(&size),
            (BuiltIn::WorkgroupId, Invocation::Compute { workgroup, .. }) => words(&workgroup),
            (BuiltIn::LocalInvocationId, Invocation::Compute { local, .. }) => words(&local),
            (BuiltIn::GlobalInvocationId, Invocation::Compute { workgroup, local }) => {
                words(&[0, 1, 2].map(|axis| workgroup[axis] * size[axis] + local[axis]))
            }
            (BuiltIn::LocalInvocationIndex, Invocation::Compute { local: [x, y, z], .. }) => {
                words(&[(z * size[1] + y) * size[0] + x])
            }
            (BuiltIn::FragCoord, Invocation::Fragment { x, y }) => {
                let mut cells = words(&[x as f32 + 0.5, y as f32 + 0.5].map(f32::to_bits));
                cells.extend([0f32, 1.0].map(|value| self.interpolated(value.to_bits().into(), value.into())));
                cells
            }
            (BuiltIn::SamplePosition, _) => words(&[0.5f32.to_bits(); 2]),
            (BuiltIn::FrontFacing, _) => words(&[1]),
            (BuiltIn::SampleMask, _) => words(&[(!lane.helper).into()]),
            (BuiltIn::HelperInvocation, _) => words(&[lane.helper.into()]),
            (BuiltIn::VertexIndex | BuiltIn::VertexId, Invocation::Vertex(index)) => words(&[index]),
            _ => SmallVec::new(),
        }
    }

    fn subgroup_built_in(&self, lane: &Lane, built_in: BuiltIn) -> [u32; 4] {
        let size = self.subgroup_size();
        let (all, own) = (u128::MAX >> (128 - size), 1u128 << lane.lane_id);
        let value = match built_in {
            BuiltIn::SubgroupSize => size.into(),
            BuiltIn::NumSubgroups => self.choices.split.subgroups(volume(self.interface.workgroup_size) as u32).into(),
            BuiltIn::SubgroupId => lane.subgroup.into(),
            BuiltIn::SubgroupEqMask => own,
            BuiltIn::SubgroupLtMask => own - 1,
            BuiltIn::SubgroupLeMask => own | (own - 1),
            BuiltIn::SubgroupGeMask => all & !(own - 1),
            BuiltIn::SubgroupGtMask => all & !(own | (own - 1)),
            _ => lane.lane_id.into(),
        };
        [0, 32, 64, 96].map(|shift| (value >> shift) as u32)
    }
}
