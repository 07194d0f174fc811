//! What task and mesh shaders have beyond compute shaders.

use super::globals::shared;
use super::{Decoder, Result, push};
use crate::code::{Collective, MeshOutput, Region, Step};
use pipeline::interface::Rate;
use pipeline::types::Type;
use spirv::BuiltIn;

impl Decoder<'_> {
    pub(super) fn set_mesh_outputs(&mut self) -> Result<()> {
        let [vertices, primitives] = self.operands()?;
        let counts = [self.num(vertices)?.reg, self.num(primitives)?.reg];
        self.emit_collective(Collective::MeshCounts(counts));
        Ok(())
    }

    pub(super) fn emit_mesh_tasks(&mut self) -> Result<()> {
        let [x, y, z] = self.operands()?;
        let groups = [self.num(x)?.reg, self.num(y)?.reg, self.num(z)?.reg];
        self.emit_collective(Collective::Launch(groups));
        self.emit(Step::Finish);
        Ok(())
    }

    pub(super) fn payload(&mut self, ty: &Type) -> Result<()> {
        // Each entry point may have one of its own.
        self.ensure(self.interface.payload_variable == Some(self.inst.result))?;
        self.code.payload = Some(push(&mut self.code.regions, Region::Payload { len: shared(ty.cells.into())? }));
        Ok(())
    }

    pub(super) fn mesh_output(&mut self, ty: &Type) -> Result<()> {
        use BuiltIn::{PrimitiveLineIndicesEXT, PrimitivePointIndicesEXT, PrimitiveTriangleIndicesEXT};
        let variable = self.inst.result;
        let described = self.interface.output_variables.iter().find(|each| each.variable == variable);
        let (described, count) = described.and_then(|it| Some((it, it.count?))).ok_or_else(|| self.odd())?;
        self.ensure(shared(ty.cells.into())? >= described.ty.cells)?;
        let of_members = described.ty.members().iter().filter_map(|member| {
            Some((BuiltIn::from_u32(member.built_in?)?, member.first_cell..member.first_cell + member.layout.ty.cells))
        });
        let built_ins: Vec<_> = match described.ty.members() {
            [] => described.built_ins.iter().map(|&(built_in, len)| (built_in, 0..len)).collect(),
            _ => of_members.collect(),
        };
        let has_indices = built_ins.iter().any(|(built_in, _)| {
            matches!(built_in, PrimitivePointIndicesEXT | PrimitiveLineIndicesEXT | PrimitiveTriangleIndicesEXT)
        });
        let (is_per_primitive, each) = (has_indices || described.rate == Rate::Primitive, described.ty.cells);
        let region = push(&mut self.code.regions, Region::MeshOutput);
        self.code.mesh_outputs.push(MeshOutput { variable, region, is_per_primitive, count, each, built_ins });
        Ok(())
    }
}
