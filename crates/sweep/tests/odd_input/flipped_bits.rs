//! Files with a few bits flipped. One that is still accepted is also put to use.

use std::fs;
use std::path::Path;

use files::{Donors, Shader};
use rand::RngExt;
use sweep::{Fault, without_panic};
use transform::{OnHazard, facts, replay, wire};

use crate::{Faults, fuzz, scale, scratch, seeded, shaders};

const SHADERS: usize = 10;
const DAMAGED_COPIES: usize = 20;
const STEPS: usize = 60;

#[test]
fn a_damaged_file_gives_a_result_or_an_error() {
    let (mut rng, donors) = (seeded(), Donors::built_in());
    let mut faults = Faults::default();
    let mut accepted = [0; 5];
    for path in shaders(&mut rng).take(SHADERS * scale()) {
        let shader = Shader::load(&path, None).unwrap();
        let (words, steps) = (shader.context.words(), fuzz(&shader.context, &donors, rng.random(), STEPS));
        let (binary, sequence) = (ir::binary::bytes(&words), wire::encode_list(&steps));
        let whole = [("in.spv", binary), ("in.facts", facts::to_json(&shader.facts)), ("in.steps", sequence)];
        let forms = [
            ("binary", 0, whole[0].1.clone()),
            ("assembly", 0, ir::text::disassemble(&words).unwrap().into_bytes()),
            ("facts", 1, whole[1].1.clone()),
            ("sequence", 2, whole[2].1.clone()),
            ("json-sequence", 2, wire::list_to_json("transformation", &steps)),
        ];
        for ((form, file, bytes), accepted) in forms.iter().zip(&mut accepted) {
            for _ in 0..DAMAGED_COPIES {
                let mut bytes = bytes.clone();
                // Most flips in text only break its syntax, so half of the copies have them in numbers alone.
                let is_text = bytes.is_ascii() && rng.random();
                let digits: Vec<_> = (0..bytes.len()).filter(|&at| is_text && bytes[at].is_ascii_digit()).collect();
                for _ in 0..rng.random_range(1..=3) {
                    let (at, bits) = match digits.len() {
                        0 => (rng.random_range(0..bytes.len()), 8),
                        count => (digits[rng.random_range(0..count)], 3),
                    };
                    bytes[at] ^= 1 << rng.random_range(0..bits);
                }
                let write = |folder: &Path| {
                    fs::create_dir_all(folder).unwrap();
                    for (index, (name, whole)) in whole.iter().enumerate() {
                        fs::write(folder.join(name), if index == *file { &bytes } else { whole }).unwrap();
                    }
                };
                let folder = scratch("damaged");
                write(&folder);
                match without_panic(|| put_to_use(&folder, &donors, *file < 2)) {
                    Ok(is_accepted) => *accepted += usize::from(is_accepted),
                    Err(fault) => faults.note(form, &fault, write),
                }
            }
        }
    }
    println!("accepted, of {} in each form: {accepted:?}", SHADERS * scale() * DAMAGED_COPIES);
    faults.assert_none();
    assert!(!accepted.contains(&0), "no damaged file of some form got past its reader");
}

/// Whether the files were accepted.
fn put_to_use(folder: &Path, donors: &Donors, is_shader_damaged: bool) -> Result<bool, Fault> {
    let Ok(steps) = files::read_sequence(&folder.join("in.steps")) else { return Ok(false) };
    let Ok(shader) = Shader::load(&folder.join("in.spv"), None) else { return Ok(false) };
    let mut cx = shader.context.clone();
    replay(&mut cx, &steps, OnHazard::Skip);
    if is_shader_damaged {
        // Its variants need not be valid: the verifier lets some damage through, such as an unknown opcode.
        let words = shader.context.words();
        _ = ir::text::disassemble(&words);
        if let Ok(program) = interp::Program::new(&words) {
            _ = program.best_inputs(&interp::Inputs::default(), 0, &[], 2_000);
        }
        fuzz(&shader.context, donors, 0, STEPS);
    } else {
        ir::verify::module(&cx).map_err(|error| Fault::new("invalid", error))?;
    }
    Ok(true)
}
