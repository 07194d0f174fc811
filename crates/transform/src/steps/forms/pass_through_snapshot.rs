use super::nest::*;
use super::opaque::{Opaque, random_witness};
use super::route::*;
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

routed!(
    PassThroughSnapshot,
    1126,
    "pass_through_snapshot",
    "Stores an operand in a nested variable, copies that whole, overwrites the original, and reads the copy."
);

fn lay(step: &PassThroughSnapshot, r: &mut Route) -> Check<End> {
    let x = r.operand(step.operand)?;
    let nest = Nest::new(r, &step.layers, x.ty)?;
    let (ty, depth) = (nest.types[0], nest.depth(step.overwrite_depth)?);
    require(nest.bottom() > 0 && step.method.0 <= SnapshotMethod::REBUILD.0, "there is no such way to copy")?;
    require(step.is_private || !step.is_overwritten_in_call, "a callee cannot reach a local variable")?;
    let opaque = Opaque::new(r, step.witness, x.site)?;
    let (original, whole) = (r.variable(x.site, step.is_private, ty, None)?, nest.carry(r, x.value, nest.bottom(), 0));
    r.perform(Op::Store, [original.id, whole]);

    let copy = (step.method != SnapshotMethod::LOAD).then(|| r.variable(x.site, false, ty, None)).transpose()?;
    let loaded = (step.method != SnapshotMethod::COPY_MEMORY).then(|| r.add(Op::Load, ty, original.id));
    match (copy, loaded) {
        (Some(copy), Some(loaded)) => {
            let stored = if step.method == SnapshotMethod::REBUILD { nest.rebuild(r, loaded, ty) } else { loaded };
            r.perform(Op::Store, [copy.id, stored]);
        }
        (Some(copy), None) => r.perform(Op::CopyMemory, [copy.id, original.id]),
        (None, _) => {}
    }

    let overwrite = |r: &mut Route, result| {
        let (pointer, decoy) = (nest.point(r, original, depth, Opaque::PLAIN), r.decoy(nest.types[depth]));
        r.perform(Op::Store, [pointer, decoy]);
        result
    };
    if step.is_overwritten_in_call {
        let callee = r.function(x.site, [x.ty; 2], overwrite)?;
        r.add(Op::FunctionCall, x.ty, [callee, x.value]);
    } else {
        overwrite(r, Id::NONE);
    }
    let result = match copy {
        Some(copy) => nest.read(r, copy, nest.bottom(), opaque),
        None => nest.carry(r, loaded.unwrap_or_default(), 0, nest.bottom()),
    };
    Ok(End::Feeds(x, result))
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
        shader().routed_example(PassThroughSnapshot { layers: pair(LayerForm::ARRAY), ..snapshot(2, false, false) })
    );

    #[test]
    fn each_kind_of_copy_outlasts_the_original() {
        let case = shader();
        case.routes(snapshot(0, true, true), &["OpFunctionCall"]);
        case.routes(snapshot(1, true, false), &["Private"]);
        case.routes(snapshot(2, false, false), &["OpCopyMemory"]);
        case.routes(snapshot(3, false, false), &["OpCompositeExtract"]);
        case.refuses(snapshot(4, false, false), "no such way");
        case.refuses(snapshot(0, false, true), "cannot reach");
        case.is_fuzzed_by(&PASS);
    }
}
