use ir::Section;
use spirv::{BuiltIn, ExecutionMode, ExecutionModel};

use crate::steps::prelude::*;

message! {
    pub struct RestateWorkgroupSize {
        /// For the three sizes and their vector.
        1 => fresh_ids: Vec<Fresh>,
        /// Whether they are specialisation constants. They get no `SpecId`.
        2 => is_specialisable: bool,
    }
}

const BUILT_IN: u32 = Decoration::BuiltIn as u32;
const WORKGROUP_SIZE: u32 = BuiltIn::WorkgroupSize as u32;

pub struct Plan {
    mode: Inst,
    size: [u32; 3],
    /// The decoration of the constant that states the size now.
    old_built_in: Option<Inst>,
}

impl Plan {
    fn new(cx: &Context) -> Check<Plan> {
        // The built-in governs every entry point, and is deprecated from SPIR-V 1.6.
        let models: Vec<_> = cx.entry_points().map(|entry| entry.model).collect();
        require(models == [Some(ExecutionModel::GLCompute)], "the module is not a single compute shader")?;
        require(cx.version() < Version::V1_6, "the built-in is deprecated")?;
        let stated = cx.section(Section::ExecutionModes).find_map(|inst| match *cx.operands(inst) {
            [_, mode, x, y, z] if cx.op(inst) == Op::ExecutionMode && mode == ExecutionMode::LocalSize as u32 => {
                Some((inst, [x, y, z]))
            }
            _ => None,
        });
        let (mode, size) = stated.or_refuse("there is no LocalSize")?;
        let old_built_in = cx.section(Section::Annotations).find_map(|inst| match (cx.op(inst), cx.operands(inst)) {
            (Op::Decorate, &[target, BUILT_IN, WORKGROUP_SIZE]) => Some((inst, Id(target))),
            _ => None,
        });
        if let Some((_, old)) = old_built_in {
            let sizes = |vector| cx.ids(vector).iter().map(|&lane| cx.constant_bits(lane));
            let agrees = |vector| sizes(vector).eq(size.map(|word| Some(word.into())));
            require(cx.def_if(old, Op::ConstantComposite).is_some_and(agrees), "LocalSize is overridden already")?;
            require(cx.uses(old).next().is_none(), "the shader uses the built-in")?;
        }
        Ok(Plan { mode, size, old_built_in: old_built_in.map(|(decoration, _)| decoration) })
    }
}

impl Transformation for RestateWorkgroupSize {
    const KIND: Kind = Kind::new::<Self>(
        1035,
        "restate_workgroup_size",
        "States the workgroup size by a new WorkgroupSize constant, which overrides a LocalSize of 1 1 1.",
    );

    /// With the types of a size and of the three.
    type Plan = (Plan, Id, Id);

    fn check(&self, cx: &Context, _: &mut Hazards) -> Check<Self::Plan> {
        cx.exactly_fresh(&self.fresh_ids, 4)?;
        let plan = Plan::new(cx)?;
        let scalar = cx.int_type(32, false).unwrap_or_default();
        Ok((plan, scalar, cx.vector_type(scalar, 3).or_refuse("the built-in's type is not declared")?))
    }

    fn apply(&self, (Plan { mode, size, old_built_in }, scalar, vector): Self::Plan, cx: &mut Context) {
        let (lane_op, vector_op) = match self.is_specialisable {
            true => (Op::SpecConstant, Op::SpecConstantComposite),
            false => (Op::Constant, Op::ConstantComposite),
        };
        let [x, y, z, whole] = std::array::from_fn(|index| self.fresh_ids[index].0);
        for (id, word) in [x, y, z].into_iter().zip(size) {
            cx.module.append_global(Instruction::value(lane_op, scalar, id, word));
        }
        cx.module.append_global(Instruction::value(vector_op, vector, whole, [x, y, z]));
        old_built_in.into_iter().for_each(|decoration| cx.module.remove(decoration));
        cx.module.decorate(whole, Decoration::BuiltIn, WORKGROUP_SIZE);
        cx.module.edit(mode, |mode| {
            if let [_, _, size @ ..] = &mut mode.operands[..] {
                size.fill(1);
            }
        });
    }
}

pub(super) const PASS: Pass = Pass {
    name: "restate-workgroup-size",
    makes: &[&RestateWorkgroupSize::KIND],
    // A compiler that gets this wrong does so every time, which would hide its other bugs.
    rate: 10..=30,
    follow_ups: &[],
    run: |fz, chance| {
        fz.for_each(&[()], chance, |fz, ()| {
            Plan::new(fz).ok()?;
            let scalar = fz.need_int_type(32, false)?;
            fz.need_vector_type(scalar, 3)?;
            let (fresh_ids, is_specialisable) = (fz.fresh_id_list(4), fz.coin());
            fz.apply(RestateWorkgroupSize { fresh_ids, is_specialisable })
        });
    },
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const COUNT: &str = "
              OpExecutionMode %1 LocalSize 2 2 2
              OpDecorate %42 BuiltIn WorkgroupSize
        %40 = OpTypeVector %6 3
        %41 = OpConstant %6 2
        %42 = OpConstantComposite %40 %41 %41 %41
        %20 = OpLabel
        %21 = OpAccessChain %18 %17 %10 %10
        %22 = OpAtomicIAdd %5 %21 %11 %10 %11
              OpReturn";

    fn restate(first: u32) -> RestateWorkgroupSize {
        RestateWorkgroupSize { fresh_ids: fresh_list(first..first + 4), is_specialisable: true }
    }

    example!(RestateWorkgroupSize, Case::new(COUNT).example(restate(50)));

    #[test]
    fn the_constant_overrides_the_mode() {
        let diff = "
            - OpExecutionMode %1 LocalSize 2 2 2
            + OpExecutionMode %1 LocalSize 1 1 1
              ...
            - OpDecorate %42 BuiltIn WorkgroupSize
            + OpDecorate %53 BuiltIn WorkgroupSize
              ...
            + %50 = OpSpecConstant %6 2
            + %51 = OpSpecConstant %6 2
            + %52 = OpSpecConstant %6 2
            + %53 = OpSpecConstantComposite %40 %50 %51 %52";
        Case::new(COUNT).applies(restate(50), diff).refuses(restate(60), "overridden already");
    }

    #[test]
    fn refusals() {
        Case::new(&COUNT.replace("OpReturn", "%23 = OpCopyObject %40 %42\nOpReturn")).refuses(restate(50), "uses");
        Case::with(Stage::Fragment, Version::V1_3, "%20 = OpLabel\nOpReturn").refuses(restate(50), "compute shader");
        Case::bare().refuses(restate(50), "not declared");
    }

    #[test]
    fn pass() {
        Case::bare().is_fuzzed_by(&PASS);
        Case::new(COUNT).is_fuzzed_by(&PASS);
    }
}
