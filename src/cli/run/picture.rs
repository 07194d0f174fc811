//! `--png` for whole pipelines.

use std::path::Path;

use anyhow::{Context as _, Result};
use pipeline::interface::{Encoding, Format};
use pipeline::scene::{ResourceId, Texels};
use pipeline::{Number, Outputs, Place, Scene};

/// The first colour target of a scene that can be shown.
pub(super) struct Target(ResourceId, Texels);

impl Target {
    pub fn of(path: &Path, scene: &Scene) -> Result<Target> {
        let colours = scene.pipelines.iter().flat_map(|pipeline| &pipeline.graphics).flat_map(|state| &state.colours);
        let mut targets = colours.filter_map(|colour| Some(Target(colour.resource, scene[colour.resource].texels?)));
        let target = targets.find(|Target(_, texels)| texels.format.number() == Number::Float);
        target.with_context(|| {
            format!("{}: --png needs a draw to a colour target that is not of integers", path.display())
        })
    }

    pub fn draw(&self, png: &Path, outputs: &Outputs) -> Result<()> {
        let Target(id, Texels { format, size: [width, height, _], .. }) = *self;
        let byte = |channel, stored| match format.encoding {
            Encoding::Srgb => stored as u8,
            _ => Format::RGBA8.encode(format.channel(channel).decode(stored)) as u8,
        };
        let pixel = |texel: &[u32]| {
            let mut bytes = [0, 0, 0, 255];
            (0..).zip(texel).for_each(|(channel, &stored)| bytes[channel as usize] = byte(channel, stored));
            u32::from_le_bytes(bytes)
        };
        let words = outputs.words.get(&Place::Resource(id)).context("the run gave no colour target to draw")?;
        Ok(files::write_png(png, [width, height], &Vec::from_iter(words.chunks(format.channels as usize).map(pixel)))?)
    }
}
