//! Texels of every format.

use crate::harness::*;
use pipeline::Allowed;
use pipeline::interface::{Encoding, Format};
use pipeline::scene::Colour;

fn fetching() -> Vec<u32> {
    let declarations = "layout(binding = 0) buffer A { vec4 a; }; layout(binding = 1) uniform sampler2D t;";
    glsl("comp", declarations, "a = texelFetch(t, ivec2(0), 0);")
}

fn read(shader: &[u32], format: &str, texel: &[u32]) -> Vec<Allowed> {
    let mut setting = Setting::default();
    let (a, image) = (setting.buffer(&[0; 4]), setting.image(format, [1, 1], texel));
    setting.dispatch(shader, &[a, image]);
    setting.allowed(a)
}

fn storing() -> Picture {
    let declarations = "layout(binding = 0) buffer A { vec4 a; }; layout(location = 1) out vec4 colour;";
    Picture::rectangle(&[&vertex("", ""), &glsl("frag", declarations, "colour = a;")], [1, 1])
}

fn stored(mut picture: Picture, format: &str, colour: [f32; 4]) -> Vec<Allowed> {
    let channels = format.parse::<Format>().unwrap().channels as usize;
    let resource = picture.setting.image(format, [1, 1], &vec![0; channels]);
    picture.graphics().colours = vec![Colour { location: 1, resource }];
    picture.setting.scene[picture.buffer].words = floats(&colour);
    picture.setting.allowed(resource)
}

#[test]
fn the_ends_of_normalised_ranges_are_exact() {
    let shader = fetching();
    assert_eq!(read(&shader, "R8G8B8_SNORM", &[0x80, 0x81, 0x7F]), exact(&floats(&[-1.0, -1.0, 1.0, 1.0])));
    assert_eq!(
        read(&shader, "A2R10G10B10_SNORM_PACK32", &[0x200, 0, 0x1FF, 2]),
        exact(&floats(&[-1.0, 0.0, 1.0, -1.0]))
    );
    assert_eq!(read(&shader, "A2B10G10R10_UNORM_PACK32", &[1023, 0, 0, 3]), exact(&floats(&[1.0, 0.0, 0.0, 1.0])));
    assert_eq!(read(&shader, "B10G11R11_UFLOAT_PACK32", &[0x3E0, 0x400, 0x1C0]), exact(&floats(&[1.5, 2.0, 0.5, 1.0])));
}

#[test]
fn srgb_is_known_to_about_a_level() {
    let texel = read(&fetching(), "R8G8B8A8_SRGB", &[128, 0, 0, 255]);
    let admits = |value: f32| texel[0].admits(value.to_bits());
    assert!(admits(0.2158) && admits(0.217) && !admits(0.2195) && !admits(0.212), "{}", texel[0]);
    assert_eq!(texel[3], Allowed::Exact(1f32.to_bits()));
    let expected = [Allowed::Between { low: 187, high: 189 }, Allowed::Exact(0), Allowed::Exact(255)];
    let texel = stored(storing(), "B8G8R8A8_SRGB", [0.5, -1.0, 1.0, 0.5]);
    assert_eq!((&texel[..3], texel[3]), (&expected[..], Allowed::Between { low: 127, high: 128 }));
}

#[test]
fn a_small_float_may_round_either_way() {
    let texel = stored(storing(), "B10G11R11_UFLOAT_PACK32", [1.5, -2.0, 1.01, 0.0]);
    assert_eq!(texel[..2], exact(&[0x3E0, 0]));
    assert!(texel[2].admits(0x1E0) && texel[2].admits(0x1E1) && !texel[2].admits(0x1E2), "{}", texel[2]);
}

#[test]
fn a_half_that_is_zero_may_have_either_sign() {
    let texel = stored(storing(), "R16G16_SFLOAT", [0.0, 1.0, 0.0, 0.0]);
    assert_eq!([0, 0x8000, 1, 0x10000].map(|word| texel[0].admits(word)), [true, true, false, false]);
    assert_eq!(texel[1], Allowed::Exact(0x3C00));
}

#[test]
fn what_is_stored_in_any_format_reads_back_about_the_same() {
    let (shader, picture, colour) = (fetching(), storing(), [0.3, 0.55, 0.8, 1.0]);
    let is_colour = |format: &Format| format.bits <= 32 && format.encoding != Encoding::Depth;
    for format in Format::all().filter(is_colour).filter(|format| format.number() == pipeline::Number::Float) {
        let texel = stored(picture.clone(), &format.to_string(), colour);
        let nearest: Vec<u32> =
            (0..format.channels).map(|at| format.channel(at).encode(colour[at as usize].to_bits())).collect();
        let values = read(&shader, &format.to_string(), &nearest);
        for at in 0..format.channels as usize {
            assert!(texel[at].is_known() && texel[at].admits(nearest[at]), "{format}: {}", texel[at]);
            let far = [-0.03, 0.03].map(|step| values[at].admits((colour[at] + step).to_bits()));
            assert_eq!(far, [false; 2], "{format}: {}", values[at]);
        }
    }
}
