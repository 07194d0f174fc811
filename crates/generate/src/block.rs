//! The buffers of inputs and outputs, which gain a member for each value.

use pipeline::inputs::Buffer;

use crate::prelude::*;

/// What every device has.
const PUSH_CONSTANT_BYTES: u32 = 128;

/// A word that is not written stays this. It is 3 as a float, so that sums can start from it.
pub(crate) const UNWRITTEN: u32 = 0x4040_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    PushConstants,
    Uniforms,
    /// A storage buffer, with the same values for every invocation.
    Shared,
    /// A storage buffer with a row for each invocation, as the next has.
    Varying,
    Outputs,
}

impl Role {
    fn has_rows(self) -> bool {
        matches!(self, Role::Varying | Role::Outputs)
    }
}

struct Member {
    ty: Ty,
    offset: u32,
    alignment: u32,
}

struct Block {
    role: Role,
    variable: Id,
    members: Vec<Member>,
    rows: Vec<Vec<u32>>,
}

#[derive(Default)]
pub(crate) struct Blocks(Vec<Block>);

fn alignment(num: Num) -> u32 {
    u32::from(num.width / 8) * num.lanes.next_power_of_two()
}

impl Generator<'_> {
    /// The class of a storage buffer in this version, and the decoration of its struct.
    pub fn storage_buffer(&self) -> (StorageClass, Decoration) {
        match self.version() >= Version::V1_3 {
            true => (StorageClass::StorageBuffer, Decoration::Block),
            false => (StorageClass::Uniform, Decoration::BufferBlock),
        }
    }

    fn class_of(&self, role: Role) -> (StorageClass, Decoration) {
        match role {
            Role::PushConstants => (StorageClass::PushConstant, Decoration::Block),
            Role::Uniforms => (StorageClass::Uniform, Decoration::Block),
            _ => self.storage_buffer(),
        }
    }

    fn block_for(&mut self, role: Role) -> &mut Block {
        let at = self.blocks.0.iter().position(|block| block.role == role).unwrap_or_else(|| {
            let rows = vec![Vec::new(); if role.has_rows() { self.stage.invocations as usize } else { 1 }];
            let variable = self.fresh();
            self.blocks.0.push(Block { role, variable, members: Vec::new(), rows });
            self.blocks.0.len() - 1
        });
        &mut self.blocks.0[at]
    }

    /// Adds a struct to the push constants, if there is room. Gives their variable, and the number of the member.
    pub fn push_struct(&mut self, ty: Ty, alignment: u32, words: &[u32]) -> Option<(Id, u32)> {
        let size = 4 * words.len() as u32;
        let block = (size <= PUSH_CONSTANT_BYTES).then(|| self.block_for(Role::PushConstants))?;
        let offset = (4 * block.rows[0].len() as u32).next_multiple_of(alignment);
        (offset + size <= PUSH_CONSTANT_BYTES).then_some(())?;
        block.rows[0].resize(offset as usize / 4, UNWRITTEN);
        block.rows[0].extend(words);
        block.members.push(Member { ty, offset, alignment });
        Some((block.variable, block.members.len() as u32 - 1))
    }

    /// A new member, of 32- or 64-bit lanes, and a pointer to the invocation's own. `lanes` has the first bits of
    /// each, by invocation or for all.
    pub fn member(&mut self, role: Role, num: Num, lanes: &[Track]) -> Pointer {
        let ty = self.ty_of(num);
        let block = self.block_for(role);
        let offset = (4 * block.rows[0].len() as u32).next_multiple_of(alignment(num));
        let end = offset + u32::from(num.width / 8) * num.lanes;
        if role == Role::PushConstants && end > PUSH_CONSTANT_BYTES {
            return self.member(Role::Uniforms, num, lanes);
        }
        for (invocation, row) in block.rows.iter_mut().enumerate() {
            row.resize(offset as usize / 4, UNWRITTEN);
            for bits in lanes.iter().flat_map(Track::points).map(|points| crate::value::at(points, invocation)) {
                row.extend(&[bits as u32, (bits >> 32) as u32][..usize::from(num.width / 32)]);
            }
            row.resize(end as usize / 4, UNWRITTEN);
        }
        block.members.push(Member { ty, offset, alignment: alignment(num) });
        let (variable, index) = (block.variable, block.members.len() as u32 - 1);
        let (class, index) = (self.class_of(role).0, self.uint(index));
        let row = role.has_rows().then(|| (self.uint(0), self.invocation().value));
        self.chain(variable, class, (row, index), ty)
    }

    pub fn close_blocks(&mut self) {
        for Block { role, variable, members, mut rows } in std::mem::take(&mut self.blocks.0) {
            let types = members.iter().map(|member| member.ty).collect();
            let mut ty = self.ty(Shape::Struct(types));
            for (index, &Member { offset, .. }) in (0..).zip(&members) {
                self.decorate_member(ty, index, Decoration::Offset, offset);
            }
            let least = if role == Role::Uniforms { 16 } else { 4 };
            let aligned = members.iter().map(|member| member.alignment).fold(least, u32::max);
            let size = (4 * rows[0].len() as u32).next_multiple_of(aligned);
            rows.iter_mut().for_each(|row| row.resize(size as usize / 4, UNWRITTEN));
            let mut member_count = members.len() as u32;
            if role.has_rows() {
                let array = self.new_ty(Shape::RuntimeArray(ty));
                self.decorate(array, Decoration::ArrayStride, size);
                (ty, member_count) = (self.ty(Shape::Struct(vec![array])), 1);
                self.decorate_member(ty, 0, Decoration::Offset, 0);
            }
            // Without this, a stage that may not store needs a feature for it.
            if matches!(role, Role::Shared | Role::Varying) {
                (0..member_count).for_each(|member| self.decorate_member(ty, member, Decoration::NonWritable, ()));
            }
            let (class, decoration) = self.class_of(role);
            self.decorate(ty, decoration, ());
            self.define_variable(Pointer { id: variable, class, pointee: ty }, None);
            if role == Role::PushConstants {
                self.inputs.push_constants = rows.concat();
            } else {
                self.bind_buffer(variable, rows.concat());
            }
        }
    }

    /// Gives a variable a binding of its own, and the inputs these words for it.
    pub fn bind_buffer(&mut self, variable: impl Into<Id>, words: Vec<u32>) -> pipeline::interface::Slot {
        let slot = self.bind(variable);
        self.inputs.buffers.push(Buffer { set: slot.set, binding: slot.binding, element: 0, words });
        slot
    }
}
