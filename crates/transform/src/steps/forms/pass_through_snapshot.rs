use super::budget::route_operands;
use super::nest::*;
use super::opaque::{Opaque, random_witness};
use crate::recipe::*;
use crate::steps::prelude::*;
use crate::wire::enumeration;

enumeration! {
    pub struct SnapshotMethod {
        /// The whole is loaded, and kept as a value.
        0 => LOAD,
        1 => LOAD_AND_STORE,
        2 => COPY_MEMORY,
        /// What was loaded is taken apart and put together again before it is stored.
        3 => REBUILD,
    }
}

message! {
    pub struct PassThroughSnapshot {
        1 => operand: IdUseDescriptor,
        2 => layers: Vec<Layer>,
        3 => is_private: bool,
        4 => method: SnapshotMethod,
        5 => overwrite_depth: u32,
        /// Whether a new function does the overwriting. The variable must then be private.
        6 => is_overwritten_in_call: bool,
        7 => witness: Id,
        8 => fresh_ids: Vec<Fresh>,
    }
}

recipe!(
    PassThroughSnapshot,
    draft,
    1126,
    "pass_through_snapshot",
    "Stores an operand in a nested variable, copies that whole, overwrites the original, and reads the copy."
);

fn draft(step: &PassThroughSnapshot, d: &mut Draft) -> Check<Goal> {
    let x = d.simple_operand(step.operand)?;
    let nest = Nest::new(d, &step.layers, x.ty)?;
    let (ty, depth) = (nest.whole_type(), nest.depth(step.overwrite_depth)?);
    require(nest.bottom() > 0 && step.method.0 <= SnapshotMethod::REBUILD.0, "there is no such way to copy")?;
    require(step.is_private || !step.is_overwritten_in_call, "a callee cannot reach a local variable")?;
    let opaque = Opaque::new(d, step.witness, x.site)?;
    let (original, whole) = (d.variable(x.site, step.is_private, ty, None)?, nest.carry(d, x.value, nest.bottom(), 0));
    d.store(original, whole);

    let copy = (step.method != SnapshotMethod::LOAD).then(|| d.variable(x.site, false, ty, None)).transpose()?;
    let loaded = (step.method != SnapshotMethod::COPY_MEMORY).then(|| d.load(original));
    match (copy, loaded) {
        (Some(copy), Some(loaded)) => {
            let stored = if step.method == SnapshotMethod::REBUILD { nest.rebuild(d, loaded, ty) } else { loaded };
            d.store(copy, stored);
        }
        (Some(copy), None) => d.effect(Op::CopyMemory, [copy, original]),
        (None, _) => {}
    }

    let overwrite = |d: &mut Draft, result| {
        let (pointer, decoy) = (nest.point(d, original, depth, Opaque::PLAIN), d.decoy(nest.types[depth]));
        d.store(pointer, decoy);
        result
    };
    if step.is_overwritten_in_call {
        let callee = d.function(x.site, [x.ty; 2], overwrite)?;
        d.call(callee, &[x.value]);
    } else {
        overwrite(d, x.value);
    }
    let result = match copy {
        Some(copy) => nest.read(d, copy, nest.bottom(), opaque),
        None => nest.carry(d, loaded.expect("what is not copied is loaded"), 0, nest.bottom()),
    };
    Ok(Goal::Feeds(x, result))
}

fn make(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<PassThroughSnapshot> {
    let (layers, is_private) = (random_layers(fz, ty), fz.coin());
    Some(PassThroughSnapshot {
        operand,
        is_private,
        method: SnapshotMethod(fz.between(0..=SnapshotMethod::REBUILD.0)),
        overwrite_depth: random_depth(fz, &layers),
        is_overwritten_in_call: is_private && fz.coin(),
        witness: random_witness(fz, operand),
        layers,
        fresh_ids: Vec::new(),
    })
}

pub(super) const PASS: Pass = Pass {
    name: "snapshot-routes",
    makes: &[&PassThroughSnapshot::KIND],
    rate: 1..=4,
    follow_ups: AFTER_VARIABLES,
    run: |fz, chance| route_operands(fz, chance, |_, _, _| true, make),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn snapshot(method: u32, is_private: bool, is_overwritten_in_call: bool) -> PassThroughSnapshot {
        let (operand, layers, method) = (word(), layers(), SnapshotMethod(method));
        PassThroughSnapshot { operand, layers, method, is_private, is_overwritten_in_call, ..Default::default() }
    }

    example!(
        PassThroughSnapshot,
        shader().completed_example(PassThroughSnapshot { layers: pair(LayerForm::ARRAY), ..snapshot(2, false, false) })
    );

    #[test]
    fn each_kind_of_copy_outlasts_the_original() {
        let case = shader();
        case.keeps_result(snapshot(0, true, true), &["OpFunctionCall"]);
        case.keeps_result(snapshot(1, true, false), &["Private"]);
        case.keeps_result(snapshot(2, false, false), &["OpCopyMemory"]);
        case.keeps_result(snapshot(3, false, false), &["OpCompositeExtract"]);
        case.refuses(snapshot(4, false, false), "no such way");
        case.refuses(snapshot(0, false, true), "cannot reach");
        case.is_fuzzed_by(&PASS);
    }
}
