use super::arguments::require_declaration;
use super::border::{Crossing, outlinable_region};
use super::renaming::{Renaming, require_known_instructions};
use crate::rules::cooperative::PARTS_MATRIX;
use crate::rules::limits::{MAX_MEMBERS, MAX_PARAMETERS, MAX_STRUCT_DEPTH};
use crate::rules::region::Region;
use crate::steps::prelude::*;

message! {
    pub struct OutlineFunction {
        1 => entry_block: Id,
        2 => exit_block: Id,
        3 => new_function_struct_return_type_id: Fresh,
        4 => new_function_type_id: Fresh,
        5 => new_function_id: Fresh,
        6 => new_function_region_entry_block: Fresh,
        7 => new_caller_result_id: Fresh,
        8 => new_callee_result_id: Fresh,
        /// The parameter that stands for each input.
        9 => input_id_to_fresh_id: Vec<Pair<Id, Fresh>>,
        /// The id that each output has within the new function.
        10 => output_id_to_fresh_id: Vec<Pair<Id, Fresh>>,
    }
}

pub struct Plan {
    region: Region,
    crossing: Crossing,
    inputs: Renaming,
    outputs: Renaming,
    return_type: Id,
}

impl Transformation for OutlineFunction {
    const KIND: Kind = Kind::new::<Self>(
        22,
        "outline_function",
        "Moves a region with one entry and one exit into a new function, and calls that.",
    );

    type Plan = Plan;

    fn check(&self, cx: &Context, hazards: &mut Hazards) -> Check<Plan> {
        let mut fresh_ids = cx.fresh_ids();
        fresh_ids.claim_all(self.own_ids())?;
        let inputs = Renaming::claim(&self.input_id_to_fresh_id, &mut fresh_ids)?;
        let outputs = Renaming::claim(&self.output_id_to_fresh_id, &mut fresh_ids)?;
        let (region, crossing) = outlinable_region(cx, cx.labelled(self.entry_block)?, cx.labelled(self.exit_block)?)?;
        inputs.require_covers(cx, self, &crossing.inputs)?;
        outputs.require_covers(cx, self, &crossing.outputs)?;
        require_known_instructions(cx, cx.block_function(region.entry))?;
        require(
            crossing.inputs.len() <= MAX_PARAMETERS && crossing.outputs.len() <= MAX_MEMBERS,
            "too many values cross the border of the region",
        )?;
        for &input in &crossing.inputs {
            cx.require_unrounded(input)?;
            if is_pointer(cx, crossing_type(cx, input)?) {
                require_declaration(cx, input)?;
            }
        }
        crossing.outputs.iter().try_for_each(|&output| check_output(cx, output, region.exit, hazards))?;
        let misses_decorations = crossing.inputs.iter().any(|&id| cx.needs_decorations(id, false))
            || crossing.outputs.iter().any(|&id| cx.needs_decorations(id, true));
        hazards.when(
            misses_decorations && cx.may_run(region.entry),
            "within the new function, a value lacks a decoration that limits what the code may do",
        );
        // The call takes it even where the branch that uses it is not taken.
        let takes_matrix = crossing.inputs.iter().any(|&id| cx.holds_cooperative_matrix(id));
        hazards.when(takes_matrix && region.entry != region.exit && cx.may_run(region.entry), PARTS_MATRIX);
        let return_type = match crossing.outputs.is_empty() {
            true => cx.find_type(Op::TypeVoid, ()).or_refuse("void is not declared")?,
            false => self.new_function_struct_return_type_id.0,
        };
        Ok(Plan { region, crossing, inputs, outputs, return_type })
    }

    fn apply(&self, Plan { region, crossing, mut inputs, mut outputs, return_type }: Plan, cx: &mut Context) {
        inputs.complete(cx, &crossing.inputs);
        outputs.complete(cx, &crossing.outputs);
        let mapped = self.input_id_to_fresh_id.iter().chain(&self.output_id_to_fresh_id).map(|pair| pair.second);
        self.own_ids().into_iter().chain(mapped).for_each(|Fresh(id)| cx.module.raise_bound(id));

        let output_types = types_of(cx, &crossing.outputs);
        if !output_types.is_empty() {
            cx.module.append_global(Instruction::declare(Op::TypeStruct, return_type, &output_types));
        }
        let function = self.declare_function(cx, &crossing, &inputs, return_type);
        let last_block = self.move_blocks(cx, &region, function);
        for &input in &crossing.inputs {
            rename_uses_within(cx, function, input, inputs.of(input));
        }
        for &output in &crossing.outputs {
            let def = cx.def(output).expect("the check found the output");
            cx.module.edit(def, |definition| definition.result = outputs.of(output));
            rename_uses_within(cx, function, output, outputs.of(output));
        }
        if output_types.is_empty() {
            cx.module.append(last_block, Instruction::new(Op::Return, ()));
        } else {
            let members: Vec<Id> = crossing.outputs.iter().map(|&output| outputs.of(output)).collect();
            let Fresh(packed) = self.new_callee_result_id;
            cx.module.append(last_block, Instruction::value(Op::CompositeConstruct, return_type, packed, &members));
            cx.module.append(last_block, Instruction::new(Op::ReturnValue, packed));
        }

        let (site, Fresh(returned)) = (cx.block_exit(region.entry), self.new_caller_result_id);
        let call =
            Instruction::value(Op::FunctionCall, return_type, returned, (self.new_function_id.0, &crossing.inputs));
        cx.module.insert_before(site, call);
        for (member, (&output, &ty)) in (0u32..).zip(crossing.outputs.iter().zip(&output_types)) {
            cx.module.insert_before(site, Instruction::value(Op::CompositeExtract, ty, output, (returned, member)));
        }
        self.record_facts(cx, &region, &crossing, &inputs);
    }
}

impl OutlineFunction {
    fn own_ids(&self) -> [Fresh; 6] {
        [
            self.new_function_struct_return_type_id,
            self.new_function_type_id,
            self.new_function_id,
            self.new_function_region_entry_block,
            self.new_caller_result_id,
            self.new_callee_result_id,
        ]
    }

    fn declare_function(&self, cx: &mut Context, crossing: &Crossing, inputs: &Renaming, return_type: Id) -> Function {
        let parameter_types = types_of(cx, &crossing.inputs);
        let signature = (return_type, &parameter_types);
        let function_type = cx.find_type(Op::TypeFunction, signature).unwrap_or_else(|| {
            cx.module.append_global(Instruction::declare(Op::TypeFunction, self.new_function_type_id.0, signature));
            self.new_function_type_id.0
        });
        let definition = Instruction::value(Op::Function, return_type, self.new_function_id.0, (0, function_type));
        let function = cx.module.add_function(definition);
        for (&input, &ty) in crossing.inputs.iter().zip(&parameter_types) {
            let parameter = Instruction::value(Op::FunctionParameter, ty, inputs.of(input), ());
            cx.module.insert(Place::ParametersEnd(function), parameter);
        }
        function
    }

    /// Leaves only the exit's merge instruction and terminator behind, in the entry. Gives the
    /// block of the new function that now lacks a terminator.
    fn move_blocks(&self, cx: &mut Context, region: &Region, function: Function) -> Block {
        let (&Region { entry, exit, .. }, Fresh(label)) = (region, self.new_function_region_entry_block);
        let first = cx.module.add_block(BlockPlace::FunctionEnd(function), label);
        let first_staying = cx.block_exit(exit);
        let staying: Vec<Inst> = cx.onwards(first_staying).collect();
        for inst in cx.body(entry).take_while(|&inst| inst != first_staying).collect::<Vec<_>>() {
            cx.module.move_to(inst, Place::BlockEnd(first));
        }
        if entry == exit {
            return first;
        }
        region.blocks[1..].iter().for_each(|&block| cx.module.move_block(block, BlockPlace::FunctionEnd(function)));
        staying.into_iter().for_each(|inst| cx.module.move_to(inst, Place::BlockEnd(entry)));
        cx.module.rename_phi_parents(self.entry_block, label);
        cx.module.rename_phi_parents(self.exit_block, self.entry_block);
        exit
    }

    fn record_facts(&self, cx: &mut Context, region: &Region, crossing: &Crossing, inputs: &Renaming) {
        for &input in &crossing.inputs {
            if cx.facts.is_pointee_irrelevant(input) {
                cx.mark_pointee_irrelevant(inputs.of(input));
            }
        }
        // The region may be dead, or rely on a clamp or a loop counter that is now a mere parameter.
        // The fact harms nothing until live code calls the function, so that call is the hazard.
        if cx.facts.is_livesafe(cx.function_id(cx.block_function(region.entry))) {
            cx.facts.mark_doubtfully_livesafe(&cx.module, self.new_function_id.0);
        }
        if cx.is_dead(region.entry) {
            cx.mark_dead(self.new_function_region_entry_block.0);
        }
    }
}

fn types_of(cx: &Context, values: &[Id]) -> Vec<Id> {
    values.iter().filter_map(|&value| cx.type_of(value)).collect()
}

fn is_pointer(cx: &Context, ty: Id) -> bool {
    matches!(cx.op_of(ty), Op::TypePointer | Op::TypeUntypedPointerKHR)
}

fn crossing_type(cx: &Context, value: Id) -> Check<Id> {
    let ty = cx.value_type(value).or_refuse("a void result crosses the border of the region")?;
    cx.require_full_support(ty)?;
    Ok(ty)
}

fn check_output(cx: &Context, output: Id, exit: Block, hazards: &mut Hazards) -> Check {
    let ty = crossing_type(cx, output)?;
    require(!is_pointer(cx, ty), "an output is a pointer")?;
    require(
        !cx.type_contains(ty, Contains::BUILT_IN) && cx.type_summary(ty).depth < MAX_STRUCT_DEPTH,
        "an output cannot be a member of a struct",
    )?;
    require(cx.is_available_at_end(output, exit), "an output does not dominate the exit")?;
    cx.require_decorations_suit_any_opcode(output)?;
    hazards.when(cx.type_contains(ty, Contains::OPAQUE), "Vulkan allows no opaque value in a struct");
    Ok(())
}

fn rename_uses_within(cx: &mut Context, function: Function, old: Id, new: Id) {
    let within: Vec<Use> = cx.uses(old).filter(|at| cx.function_of(at.inst) == Some(function)).collect();
    within.into_iter().for_each(|at| cx.module.set_use(at, new));
}

/// How many entries the pass tries in one function. Many regions let a pointer out.
const TRIES: usize = 3;

pub(super) const PASS: Pass = Pass {
    name: "outline-functions",
    makes: &[&OutlineFunction::KIND],
    rate: 10..=90,
    follow_ups: &["function-calls", "inline-functions"],
    run: |fz, chance| {
        fz.for_each_function(chance, |fz, function| (0..TRIES).find_map(|_| outline_somewhere(fz, function)));
    },
};

fn outline_somewhere(fz: &mut Fuzzer, function: Function) -> Option<()> {
    let position = fz.below(fz.blocks(function).count());
    let block = fz.blocks(function).nth(position).filter(|&block| fz.is_reachable(block))?;
    let entry = entry_at(fz, block)?;
    // An exit in another construct would leave that construct across the border.
    let exits: Vec<Block> = std::iter::successors(Some(entry), |&block| fz.immediate_post_dominator(block))
        .take_while(|&block| fz.dominates(entry, block))
        .filter(|&block| !fz.is_loop_header(block) && fz.continued_by(block).is_none())
        .filter(|&block| fz.nesting(block).construct == fz.nesting(entry).construct)
        .collect();
    let mut exit = fz.pick(&exits)?;
    if fz.merged_by(exit).is_some() {
        exit = fz.split_before(fz.block_start(exit))?;
    }
    let (_, crossing) = outlinable_region(fz, entry, exit).ok()?;
    let step = OutlineFunction {
        entry_block: fz.label(entry),
        exit_block: fz.label(exit),
        new_function_struct_return_type_id: fz.fresh_id(),
        new_function_type_id: fz.fresh_id(),
        new_function_id: fz.fresh_id(),
        new_function_region_entry_block: fz.fresh_id(),
        new_caller_result_id: fz.fresh_id(),
        new_callee_result_id: fz.fresh_id(),
        input_id_to_fresh_id: fz.fresh_id_map(crossing.inputs),
        output_id_to_fresh_id: fz.fresh_id_map(crossing.outputs),
    };
    fz.apply(step)
}

/// The block, or a block made beside it, at which a region can start.
fn entry_at(fz: &mut Fuzzer, block: Block) -> Option<Block> {
    let block = if fz.is_loop_header(block) { fz.preheader_of(block)? } else { block };
    let start = fz.block_start(block);
    let definition = fz.onwards(start).find(|&inst| fz.must_stay_in_entry_block(inst));
    let start = definition.and_then(|inst| fz.next(inst)).unwrap_or(start);
    if fz.previous(start).is_some() || fz.is_merge_or_continue(block) { fz.split_before(start) } else { Some(block) }
}

#[cfg(test)]
mod tests;
