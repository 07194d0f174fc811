use super::budget::route_operands;
use super::nest::*;
use crate::recipe::*;
use crate::steps::prelude::*;

message! {
    pub struct PassThroughInserts {
        1 => operand: IdUseDescriptor,
        2 => layers: Vec<Layer>,
        /// Whether the first insertion is into an `OpUndef`.
        3 => starts_undefined: bool,
        /// Where decoys are inserted before the value is, and after.
        4 => earlier: Vec<PartPath>,
        5 => later: Vec<PartPath>,
        /// The depth of the composite in which the value is inserted, and of that in which it is extracted.
        6 => insert_depth: u32,
        7 => extract_depth: u32,
        8 => fresh_ids: Vec<Fresh>,
    }

    pub struct PartPath {
        1 => indices: Vec<u32>,
    }
}

recipe!(
    PassThroughInserts,
    draft,
    1120,
    "pass_through_inserts",
    "Inserts an operand into a nested composite, among insertions that overlap at other depths, and extracts it."
);

const MAX_DECOYS: usize = 5;

fn insert_decoys(d: &mut Draft, nest: &Nest, mut whole: Value, paths: &[PartPath]) -> Check<Value> {
    require(paths.len() <= MAX_DECOYS, "there are too many insertions")?;
    for PartPath { indices } in paths {
        let part = indices.iter().try_fold(nest.whole_type(), |ty, &index| d.parts(ty).get(index as usize).copied());
        let decoy = d.decoy(part.filter(|_| !indices.is_empty()).or_refuse("a path leads to no part")?);
        whole = d.value(Op::CompositeInsert, nest.whole_type(), (decoy, whole, indices));
    }
    Ok(whole)
}

fn overlaps(path: &PartPath, layers: &[Layer]) -> bool {
    path.indices.iter().zip(layers).all(|(&index, layer)| index == layer.index)
}

fn draft(step: &PassThroughInserts, d: &mut Draft) -> Check<Goal> {
    let x = d.simple_operand(step.operand)?;
    let nest = Nest::new(d, &step.layers, x.ty)?;
    let (ty, inserted, extracted) =
        (nest.whole_type(), nest.depth(step.insert_depth)?, nest.depth(step.extract_depth)?);
    require(inserted > 0, "an insertion needs an index")?;
    require(!step.later.iter().any(|path| overlaps(path, &step.layers)), "a later insertion overwrites the value")?;
    let whole = if step.starts_undefined { d.declare_once(Op::Undef, ty, ()) } else { d.decoy(ty) };
    let whole = insert_decoys(d, &nest, whole, &step.earlier)?;
    let part = nest.carry(d, x.value, nest.bottom(), inserted);
    let whole = d.value(Op::CompositeInsert, ty, (part, whole, &nest.path[..inserted]));
    let whole = insert_decoys(d, &nest, whole, &step.later)?;
    let part = nest.carry(d, whole, 0, extracted);
    Ok(Goal::Feeds(x, nest.carry(d, part, extracted, nest.bottom())))
}

/// Each follows the value's path for a while, and may then turn off it.
fn random_paths(fz: &mut Fuzzer, layers: &[Layer]) -> Vec<PartPath> {
    let count = fz.below(MAX_DECOYS + 1);
    let path = |_| {
        let mut indices = Vec::new();
        for layer in &layers[..=fz.below(layers.len())] {
            let index = fz.between(0..=layer.count - 1);
            indices.push(index);
            if index != layer.index && layer.form == LayerForm::MIXED_STRUCT {
                break;
            }
        }
        PartPath { indices }
    };
    (0..count).map(path).collect()
}

fn make(fz: &mut Fuzzer, operand: IdUseDescriptor, ty: Id) -> Option<PassThroughInserts> {
    let layers = random_layers(fz, ty);
    Some(PassThroughInserts {
        operand,
        starts_undefined: fz.coin(),
        earlier: random_paths(fz, &layers),
        later: random_paths(fz, &layers).into_iter().filter(|path| !overlaps(path, &layers)).collect(),
        insert_depth: fz.between(1..=layers.len() as u32),
        extract_depth: random_depth(fz, &layers),
        layers,
        fresh_ids: Vec::new(),
    })
}

pub(super) const PASS: Pass = Pass {
    name: "insert-routes",
    makes: &[&PassThroughInserts::KIND],
    rate: 1..=5,
    follow_ups: AFTER_VALUES,
    run: |fz, chance| route_operands(fz, chance, |_, _, _| true, make),
};

#[cfg(test)]
mod tests {
    use super::super::samples::*;
    use super::*;
    use crate::testing::*;

    fn among(earlier: &[u32], later: &[u32]) -> PassThroughInserts {
        let [earlier, later] = [earlier, later].map(|indices| vec![PartPath { indices: indices.into() }]);
        PassThroughInserts { operand: word(), layers: layers(), earlier, later, insert_depth: 2, ..Default::default() }
    }

    example!(PassThroughInserts, shader().completed_example(among(&[3], &[3, 1, 0])));

    #[test]
    fn only_earlier_insertions_may_overlap_the_value() {
        let case = shader();
        let after = case.keeps_result(among(&[3], &[3, 1, 0]), &["OpCompositeInsert", "OpTypeStruct %4 %7"]).cx;
        assert!(after.facts.are_sound_synonyms(after.ids(after.def(Id(26)).unwrap())[0], Id(22)));
        case.keeps_result(PassThroughInserts { starts_undefined: true, ..among(&[3, 1, 2], &[2, 2]) }, &["OpUndef"]);
        case.refuses(among(&[0], &[3, 1]), "overwrites");
        case.refuses(among(&[0, 0], &[0]), "no part");
        case.refuses(among(&[0], &[0]), "too few");
        case.is_fuzzed_by(&PASS);
    }

    #[test]
    fn a_nest_must_be_small_and_well_formed() {
        let case = shader();
        for (form, count, reason) in [(0, 0, "out of range"), (1, 5, "too large"), (3, 1, "form"), (9, 2, "form")] {
            let layers = vec![Layer { form: LayerForm(form), count, index: 0 }];
            case.refuses(PassThroughInserts { layers, ..among(&[0], &[1]) }, reason);
        }
        case.refuses(PassThroughInserts { layers: vec![layers()[2]; 2], ..among(&[0], &[1]) }, "no vector or matrix");
        case.refuses(PassThroughInserts { extract_depth: 4, ..among(&[0], &[1]) }, "not that deep");
    }
}
