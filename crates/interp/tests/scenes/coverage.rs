//! Which pixels a primitive covers, and which of them drivers may differ on.

use crate::harness::*;
use pipeline::Allowed;
use pipeline::scene::{Cull, Topology};
use rand::{Rng, SeedableRng};

fn plain() -> [Vec<u32>; 2] {
    [vertex("", ""), fragment("", "o = 1;")]
}

#[test]
fn the_diagonal_of_a_rectangle_is_covered_once() {
    let shaders = [&vertex("", "")[..], &fragment("", "o = 1; a[X + 5 * Y] += 1;")];
    let mut picture = Picture::rectangle(&shaders, [5, 5]);
    for topology in [Topology::TriangleStrip, Topology::TriangleFan] {
        picture.graphics().topology = topology;
        assert_eq!([picture.allowed(), picture.setting.allowed(picture.buffer)], [exact(&[1; 25]), exact(&[1; 25])]);
        let [a, b, c, d] = RECTANGLE;
        picture.setting.scene[picture.positions].words = floats([a, b, d, c].as_flattened());
    }
}

#[test]
fn a_grid_of_rounded_vertices_has_no_gaps() {
    let corner = |x: u32, y: u32| {
        let [x, y] = [x, y].map(|at| ((at as f32 / 1.5 - 1.0) * 1e6).round() / 1e6);
        [x, y, 0.0, 1.0]
    };
    let cell = |n: u32| [(1, 1), (0, 1), (0, 0), (1, 1), (0, 0), (1, 0)].map(|(x, y)| corner(n % 3 + x, n / 3 + y));
    let shaders = [&vertex("", "")[..], &fragment("", "o = gl_PrimitiveID / 2; atomicAdd(a[0], 1);")];
    let picture = Picture::triangles(&shaders, [6, 6], &(0..9).flat_map(cell).collect::<Vec<_>>());
    assert_eq!(picture.rows(), ["001122", "001122", "334455", "334455", "66..88", "66..88"]);
    assert_eq!(picture.setting.allowed(picture.buffer)[0], Allowed::Exact(36));
}

#[test]
fn a_lone_edge_through_a_centre_leaves_that_pixel_and_all_stores_unknown() {
    let shaders = [&vertex("", "")[..], &fragment("", "o = 1; a[X + 4 * Y] = 1;")];
    let picture = Picture::triangles(&shaders, [4, 4], &RECTANGLE[..3]);
    assert_eq!(picture.rows(), ["111?", "11?.", "1?..", "?..."]);
    assert_eq!(picture.setting.allowed(picture.buffer), [Allowed::Unknown; 16]);
}

#[test]
fn strict_mode_gives_ties_to_top_and_left_edges() {
    let [vertex, fragment] = plain();
    let square = at(4, &[[0.5, 0.5], [2.5, 0.5], [0.5, 2.5], [2.5, 2.5]]);
    let picture = Picture::new(&[&vertex, &fragment], [4, 4], Topology::TriangleStrip, &square);
    let covered = picture.setting.words(picture.target).into_iter().map(|word| word == 1);
    assert_eq!((0..).zip(covered).filter(|(_, is)| *is).map(|(at, _)| at).collect::<Vec<_>>(), [0, 1, 4, 5]);
    assert_eq!(picture.rows(), ["???.", "?1?.", "???.", "...."]);
}

#[test]
fn a_shared_edge_is_bounded_where_the_triangles_differ() {
    let picture = Picture::rectangle(&[&vertex("", ""), &fragment("", "o = gl_PrimitiveID;")], [3, 3]);
    assert_eq!(picture.rows(), ["00~", "0~1", "~11"]);
    assert_eq!(picture.allowed()[4], Allowed::Between { low: 0, high: 1 });
}

#[test]
fn a_primitive_between_two_that_share_an_edge_leaves_that_edge_unknown() {
    let ([a, b, c, d], whole) = (RECTANGLE, at(2, &[[0.0, 0.0], [6.0, 0.0], [0.0, 6.0]]));
    let shaders = [&vertex("", "")[..], &fragment("", "o = gl_PrimitiveID % 2;")];
    let picture = Picture::triangles(&shaders, [2, 2], &[&[a, b, c], &whole[..], &[b, d, c]].concat());
    assert_eq!(picture.rows(), ["1?", "?0"]);
}

#[test]
fn ends_that_are_computed_are_identical_only_from_the_same_inputs() {
    let ([a, b, c, d], fragment) = (RECTANGLE.map(|[x, y, z, w]| [x / 1.1, y / 1.1, z, w]), fragment("", "o = 1;"));
    let rows = |body| Picture::triangles(&[&vertex("", body), &fragment], [2, 2], &[a, b, c, b, d, c]).rows();
    assert_eq!(rows("gl_Position.xy *= 1.09;"), ["11", "11"]);
    assert_eq!(rows("gl_Position.xy *= gl_VertexIndex < 9 ? 1.09 : 1;"), ["1?", "?1"]);
}

#[test]
fn facing_follows_the_area_in_the_framebuffer() {
    let shaders = [&vertex("", "")[..], &fragment("", "o = uint(gl_FrontFacing);")];
    let mut picture = Picture::rectangle(&shaders, [2, 1]);
    for (clockwise, cull, row) in [
        (false, Cull::None, "00"),
        (true, Cull::None, "11"),
        (true, Cull::Back, "11"),
        (true, Cull::Front, ".."),
        (false, Cull::Back, ".."),
    ] {
        (picture.graphics().clockwise, picture.graphics().cull) = (clockwise, cull);
        assert_eq!(picture.rows(), [row], "{clockwise} {cull:?}");
    }
}

#[test]
fn planes_and_distances_cut_a_primitive() {
    let fragment = fragment("", "o = 1;");
    let row = |body| Picture::rectangle(&[&vertex("", body), &fragment], [5, 1]).rows().remove(0);
    assert_eq!(row("gl_Position.z = p.x + 0.7;"), ".11..");
    assert_eq!(row("gl_Position.z = p.x;"), "..?11");
    assert_eq!(row("gl_ClipDistance[0] = 0.2 - p.x;"), "111..");
    assert_eq!(row("gl_CullDistance[0] = p.x - 2;"), ".....");
    assert_eq!(row("gl_CullDistance[0] = p.x;"), "11111");
    assert_eq!(row("gl_Position = -p;"), ".....");
    assert_eq!(row("if (p.w > 1) gl_ClipDistance[0] = 1;"), "?????");
}

#[test]
fn a_distance_is_in_use_only_if_a_pointer_leads_to_it() {
    let text = ir::text::disassemble(&vertex("", "")).unwrap();
    let chain = text.lines().find(|line| line.contains("OpAccessChain")).unwrap();
    let block = chain.split_whitespace().nth(4).unwrap();
    let declared = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let pointer = { declared }.find(|words| words.first() == Some(&block)).unwrap()[3];
    let float = text.lines().find_map(|line| line.split_once(" = OpTypeFloat")).unwrap().0;
    let int = text.lines().find_map(|line| line.split_once(" = OpTypeInt 32 1")).unwrap().0;
    let declarations = format!(
        "%900 = OpTypePointer Output {float}\n%901 = OpConstant {int} 2\n%902 = OpConstant {int} 0
         %903 = OpConstant {float} -1"
    );
    let main = text.lines().find(|line| line.contains("= OpFunction ")).unwrap();
    let row = |more: &str| {
        let copies = format!("%910 = OpCopyObject {pointer} {block}\n%911 = OpAccessChain {pointer} %910\n{more}");
        let text = text.replace(chain, &format!("{copies}\n{chain}")).replace(main, &format!("{declarations}\n{main}"));
        let text = text.replace("OpCapability Shader", "OpCapability Shader\nOpCapability ClipDistance");
        let vertex = ir::text::assemble(&text, ir::Version::V1_5).unwrap();
        Picture::rectangle(&[&vertex, &fragment("", "o = 1;")], [2, 1]).rows()
    };
    assert_eq!(row(""), ["11"]);
    assert_eq!(row("%912 = OpAccessChain %900 %911 %901 %902\nOpStore %912 %903"), [".."]);
}

#[test]
fn a_corner_behind_the_eye_leaves_the_part_in_front() {
    let [vertex, fragment] = plain();
    // A floor at y = 1 that runs from far ahead to behind the eye.
    let floor = [[-40.0, 1.0, 3.0, 4.0], [40.0, 1.0, 3.0, 4.0], [0.0, 1.0, -5.0, -4.0]];
    assert_eq!(Picture::triangles(&[&vertex, &fragment], [2, 8], &floor).rows()[3..], ["..", "..", "11", "11", "11"]);
}

#[test]
fn a_position_that_is_not_known_may_cover_anything_until_it_is_drawn_over() {
    let positions = [&RECTANGLE[..3], &at(2, &[[0.0, -4.0], [1.0, -4.0], [1.0, 40.0]])].concat();
    let fragment = fragment("", "o = 1;");
    let rows = |body| Picture::triangles(&[&vertex("", body), &fragment], [2, 1], &positions).rows();
    assert_eq!(rows("if (gl_VertexIndex == 0) gl_Position.x = sin(p.x * 100);"), ["1?"]);
    assert_eq!(rows("float unset; if (gl_VertexIndex == 0) gl_Position.x = unset;"), ["1!"]);
}

#[test]
fn a_point_of_size_one_is_known_and_a_line_is_not() {
    let ([_, fragment], points) = (plain(), at(8, &[[0.5, 0.5], [3.5, 0.5]]));
    let rows = |topology, body| Picture::new(&[&vertex("", body), &fragment], [8, 8], topology, &points).rows();
    assert_eq!(rows(Topology::PointList, "gl_PointSize = 1;")[..2], ["1..1....", "........"]);
    assert_eq!(rows(Topology::PointList, "gl_PointSize = 2;")[..3], ["1??1?...", "?????...", "........"]);
    assert_eq!(rows(Topology::PointList, "")[7], "????????");
    assert_eq!(rows(Topology::LineList, "")[..3], ["?????...", "?????...", "........"]);
}

/// Rasterises as a driver with four bits of fraction does, whichever way it rounds and breaks ties.
#[test]
fn snapped_triangles_stay_inside_what_is_known() {
    const SIDE: u32 = 12;
    let fragment = glsl("frag", "layout(location = 0) in float v; layout(location = 0) out float o;", "o = v;");
    let vertex = vertex("layout(location = 0) out float v;", "v = p.z * 8;");
    let mut random = rand_pcg::Pcg64Mcg::seed_from_u64(1);
    let mut unit = move || (random.next_u32() >> 8) as f32 / (1 << 24) as f32;
    let (mut known, mut covered) = (0, 0);
    for _ in 0..60 {
        let corners = [(); 3].map(|()| {
            let w = 0.5 + 2.0 * unit();
            [(2.0 * unit() - 1.0) * w, (2.0 * unit() - 1.0) * w, unit() * w, w]
        });
        let allowed = Picture::triangles(&[&vertex, &fragment], [SIDE; 2], &corners).of_floats().allowed();
        for snap in [f64::floor, f64::round, f64::ceil] {
            let place = |at: f32, w: f32| snap(f64::from(at / w + 1.0) * f64::from(SIDE) * 8.0) / 16.0;
            let snapped = corners.map(|[x, y, _, w]| [place(x, w), place(y, w)]);
            for (pixel, allowed) in (0..).zip(&allowed) {
                let seen = snapped.map(|[x, y]| [x - f64::from(pixel % SIDE) - 0.5, y - f64::from(pixel / SIDE) - 0.5]);
                let edges = [(1, 2), (2, 0), (0, 1)]
                    .map(|(a, b): (usize, usize)| seen[a][0] * seen[b][1] - seen[a][1] * seen[b][0]);
                let weights = [0, 1, 2].map(|at| edges[at] / f64::from(corners[at][3]));
                let value = (0..3).map(|at| weights[at] * f64::from(corners[at][2] * 8.0)).sum::<f64>();
                let value = (value / weights.iter().sum::<f64>()) as f32;
                let is_inside = edges.iter().all(|&edge| edge > 0.0) || edges.iter().all(|&edge| edge < 0.0);
                let is_touched = edges.iter().all(|&edge| edge >= 0.0) || edges.iter().all(|&edge| edge <= 0.0);
                assert!(is_inside || allowed.admits(BLANK), "{corners:?} at {pixel}: {allowed}");
                assert!(!is_touched || allowed.admits(value.to_bits()), "{corners:?} at {pixel}: {value}, {allowed}");
                (known, covered) = (known + u32::from(is_inside && allowed.is_known()), covered + u32::from(is_inside));
            }
        }
    }
    assert!(covered > 1000 && 10 * known > 8 * covered, "{known} of {covered}");
}
