//! The pass that declares vector, matrix, array and struct types for other passes to use.

use super::{AddTypeArray, AddTypeMatrix, AddTypeStruct, AddTypeVector};
use crate::steps::prelude::*;

/// Short arrays are the most useful: their values can be built and taken apart.
const MAX_ARRAY_LENGTH: u32 = 24;

pub(super) const PASS: Pass = Pass {
    name: "composite-types",
    makes: &[&AddTypeArray::KIND, &AddTypeMatrix::KIND, &AddTypeStruct::KIND, &AddTypeVector::KIND],
    rate: 20..=70,
    follow_ups: &["construct-composites"],
    run: |fz, chance| {
        let additions: [fn(&mut Fuzzer) -> Option<()>; 4] = [add_vector, add_matrix, add_array, add_struct];
        fz.for_each(&additions, chance, |fz, add| add(fz));
    },
};

fn add_vector(fz: &mut Fuzzer) -> Option<()> {
    let component_type_id = match fz.below(4) {
        0 => fz.need_bool_type(),
        1 => fz.need_float_type(32),
        choice => fz.need_int_type(32, choice == 2),
    }?;
    let (fresh_id, component_count) = (fz.fresh_id(), fz.between(2..=4));
    fz.apply(AddTypeVector { fresh_id, component_type_id, component_count })
}

fn add_matrix(fz: &mut Fuzzer) -> Option<()> {
    let (float, rows) = (fz.need_float_type(32)?, fz.between(2..=4));
    let (column_type_id, column_count, fresh_id) =
        (fz.need_vector_type(float, rows)?, fz.between(2..=4), fz.fresh_id());
    fz.apply(AddTypeMatrix { fresh_id, column_type_id, column_count })
}

fn add_array(fz: &mut Fuzzer) -> Option<()> {
    let element_type_id = fz.sample_type(Context::is_variable_type)?;
    let longest = (u64::from(MAX_ARRAY_LENGTH) / fz.type_summary(element_type_id).scalars.max(1)).max(2);
    let length = fz.between(1..=longest as u32);
    let (size_id, fresh_id) = (fz.need_int(length, false)?, fz.fresh_id());
    fz.apply(AddTypeArray { fresh_id, element_type_id, size_id })
}

fn add_struct(fz: &mut Fuzzer) -> Option<()> {
    let member_type_id =
        (0..fz.between(1..=5)).map(|_| fz.sample_type(Context::is_variable_type)).collect::<Option<_>>()?;
    let fresh_id = fz.fresh_id();
    fz.apply(AddTypeStruct { fresh_id, member_type_id })
}

#[test]
fn it_needs_no_types_to_start_from() {
    crate::testing::Case::bare().is_fuzzed_by(&PASS);
}
