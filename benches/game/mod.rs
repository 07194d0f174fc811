//! A capture of a game's size.

use std::io::{self, Write};

use odd_input::capture::{self, Entry, handle, stage};
use serde_json::json;

/// The tag of the entry by which Fossilize ties each object to its program. A reader has to skip them.
const APPLICATION_LINK: u64 = 8;

/// Each pipeline has two modules of its own, and as much fixed state as a real one.
pub fn write(file: &mut impl Write, pipelines: u64) -> io::Result<()> {
    let [vertex, fragment] = ["vert", "frag"].map(|stage| {
        let path = format!("{}/shaders/features/banner.{stage}.spv", env!("CARGO_MANIFEST_DIR"));
        files::read_words(path.as_ref(), None).unwrap()
    });
    let blending = json!({"blendEnable": 0, "colorWriteMask": 15, "srcColorBlendFactor": 1, "dstColorBlendFactor": 0});
    let state = json!({"attachments": vec![blending; 16]});
    file.write_all(capture::HEADER)?;
    for number in 1..=pipelines {
        let [hash, first, second] = [0, 1, 2].map(|part| (3 * number + part).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let stages = [stage(capture::VERTEX, first), stage(capture::FRAGMENT, second)];
        let pipeline = json!({"layout": handle(0), "colorBlendState": state, "stages": stages});
        let entries = [
            Entry::module(first, &vertex),
            Entry::module(second, &fragment),
            Entry::new("graphicsPipelines", hash, pipeline),
        ];
        for entry in entries {
            file.write_all(&Entry { tag: APPLICATION_LINK, body: vec![b' '; 89], ..entry }.bytes(false))?;
            file.write_all(&entry.bytes(true))?;
        }
    }
    Ok(())
}
