//! Cooperative matrices.

use crate::harness::*;
use pipeline::Allowed;
use spirv_morph_interp::Cause;

const HEAD: &str = "#extension GL_KHR_cooperative_matrix : require
    #define MATRIX(type, use) coopmat<type, gl_ScopeSubgroup, 2, 2, gl_MatrixUse##use>
    #define ROWS gl_CooperativeMatrixLayoutRowMajor
    #define COLUMNS gl_CooperativeMatrixLayoutColumnMajor
    shared uvec2 pairs[2];
    shared uint narrow[2];";

/// One subgroup, with matrices of 2 by 2: `a`, `b` and `c` are the first twelve words, and `c` goes back at the end.
fn matrices(ty: &str, words: &[u32], body: &str) -> Shader {
    let body = format!(
        "MATRIX({ty}, A) a; MATRIX({ty}, B) b; MATRIX({ty}, Accumulator) c;
        coopMatLoad(a, w, 0, 2, ROWS); coopMatLoad(b, w, 4, 2, COLUMNS); coopMatLoad(c, w, 8, 2, ROWS);
        {body}
        coopMatStore(c, w, 8, 2, ROWS);"
    );
    workgroup(4, HEAD, &body).buffer(words).sized(4, true)
}

const SMALL: [u32; 12] = [1, 2, 3, 4, 5, 6, 7, 8, 100, 200, 300, 400];

fn result(shader: &Shader) -> Vec<Allowed> {
    shader.words();
    shader.allowed()[8..12].to_vec()
}

#[test]
fn a_product_takes_rows_and_columns_as_they_were_loaded() {
    assert_eq!(result(&matrices("uint", &SMALL, "c = coopMatMulAdd(a, b, c);")), exact(&[117, 223, 339, 453]));
    let product = result(&matrices("float", &floats(&SMALL.map(|word| word as f32)), "c = coopMatMulAdd(a, b, c);"));
    assert_eq!(product, exact(&floats(&[117.0, 223.0, 339.0, 453.0])));
}

#[test]
fn a_product_of_floats_may_be_as_coarse_as_halves() {
    let words = floats(&[0.1, 0.2, 0.0, 0.0, 0.3, 0.7, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]);
    let first = result(&matrices("float", &words, "c = coopMatMulAdd(a, b, c);"))[0];
    assert!(first.admits(1.1689453f32.to_bits()) && !first.admits(1.2f32.to_bits()), "{first}");
}

#[test]
fn only_the_last_sum_saturates() {
    let most = i32::MAX as u32;
    let words = [-1i32 as u32, 0, 1 << 30, 0, 1, 0, 2, 0, most + 1, 5, most, 0];
    let sum = |operands: &str| result(&matrices("int", &words, &format!("c = coopMatMulAdd(a, b, c{operands});")));
    assert_eq!(sum(""), exact(&[most, 3, most + (1 << 30), 1 << 31]));
    let saturated = [&exact(&[most + 1, 3, most])[..], &[Allowed::Undefined]].concat();
    assert_eq!(sum(", gl_MatrixOperandsSaturatingAccumulation"), saturated);
}

#[test]
fn arithmetic_and_conversions_go_component_by_component() {
    let body = "MATRIX(float, Accumulator) f = MATRIX(float, Accumulator)(c);
        for (int i = 0; i < 2; i++) f = f * 0.5 - MATRIX(float, Accumulator)(float(i));
        c = MATRIX(uint, Accumulator)(f) + c / MATRIX(uint, Accumulator)(100);";
    assert_eq!(result(&matrices("uint", &SMALL, body)), exact(&[25, 51, 77, 103]));
    assert_eq!(result(&matrices("uint", &SMALL, "c *= 1u << 24;")), exact(&[100, 200, 44, 144].map(|top| top << 24)));
}

#[test]
fn workgroup_memory_may_have_another_type_than_the_components() {
    let turned = "coopMatStore(c, pairs, 0, 1, COLUMNS); barrier(); coopMatLoad(c, pairs, 0, 1, ROWS);";
    assert_eq!(result(&matrices("uint", &SMALL, turned)), exact(&[100, 300, 200, 400]));
    let packed = "coopMatStore(MATRIX(uint16_t, Accumulator)(c), narrow, 0, 1, ROWS); barrier();
        c = MATRIX(uint, Accumulator)(narrow[1]);";
    assert_eq!(result(&matrices("uint", &SMALL, packed)), exact(&[400 << 16 | 300; 4]));
}

#[test]
fn whatever_shows_who_holds_a_component_is_unknown() {
    for body in [
        "c[0] = 1;",
        "for (int i = 0; i < c.length(); i++) c[i] += 1;",
        "c = MATRIX(uint, Accumulator)(a[0]);",
        "c *= uint(c.length());",
    ] {
        let shader = matrices("uint", &SMALL, body);
        assert_eq!(result(&shader), [Allowed::Unknown; 4], "{body}");
        assert_eq!(shader.allowed()[..8], exact(&SMALL[..8]), "{body}");
    }
}

#[test]
fn a_subgroup_moves_a_matrix_as_one() {
    for (body, cause) in [
        ("if (ID != 0) c = c + c;", Cause::DivergentMatrix),
        ("coopMatLoad(c, w, 2 * ID, 2, ROWS);", Cause::DivergentMatrix),
        ("coopMatLoad(c, w, 1, 2, ROWS);", Cause::Misaligned),
        ("coopMatLoad(c, w, 0, 3, ROWS);", Cause::Misaligned),
        ("coopMatLoad(c, w, 8, 4, ROWS);", Cause::OutOfBounds),
        ("coopMatStore(c, pairs, 0, 1, ROWS); if (ID == 0) narrow[0] = pairs[0].x;", Cause::DataRace),
    ] {
        assert_eq!(matrices("uint", &SMALL, body).cause(), cause, "{body}");
    }
    assert_eq!(matrices("uint", &SMALL, "").sized(2, true).cause(), Cause::DataRace);
}

#[test]
fn with_no_size_asked_for_subgroups_are_full_and_divide_the_workgroup() {
    let body = "if (gl_SubgroupID == 0) coopMatStore(MATRIX(uint, Accumulator)(7), w, 0, 2, ROWS);
        w[4 + ID] = uint(subgroupAdd(1u) == gl_SubgroupSize) + gl_SubgroupSize / 8;";
    assert_eq!(workgroup(12, HEAD, body).buffer(&[0; 16]).allowed(), exact(&[&[7; 4][..], &[1; 12]].concat()));
}
