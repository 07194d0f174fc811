//! A script's scene on fewer pixels, vertices or workgroups.
//!
//! Tests draw tens of thousands of pixels that are all alike, and each variant would be interpreted on every one. The
//! oracle judges any scene, so a smaller one serves as long as the shader still does as much in it.

use std::cmp::Reverse;

use pipeline::scene::{Command, Resource, Shape};
use pipeline::{Inputs, Scene};

use super::Original;
use crate::verdict::Unjudged;

/// A scene that takes no more is left as it is.
const LIGHT_FUEL: u64 = 200_000;
const SIDE: u32 = 16;
/// Whole points, lines, triangles and pairs of triangles.
const VERTICES: u32 = 96;
const GROUPS: u32 = 2;

/// The one that reaches most blocks, and then costs least, of those that still have a result.
pub(super) fn lighter(whole: &Original) -> Option<Original> {
    let scene = whole.inputs.scene.as_ref()?;
    let (is_heavy, was_doubtful) = match whole.oracle() {
        Ok(oracle) => (oracle.run().fuel_used > LIGHT_FUEL, oracle.run().doubtful),
        Err(why) => (why == Unjudged::TooLong, true),
    };
    if !is_heavy {
        return None;
    }
    let less = with_less_work(scene);
    let mut scenes = vec![on_few_pixels(scene), on_few_pixels(&less), less];
    scenes.retain(|other| other != scene);
    scenes.dedup();
    let originals =
        scenes.into_iter().flat_map(|scene| whole.with(&whole.name(), &whole.words, Inputs::of_scene(scene)));
    let merit = |original: Original| {
        let oracle = original.oracle().ok().filter(|oracle| oracle.run().doubtful <= was_doubtful)?;
        let merit = (oracle.results().known_written() > 0, oracle.run().reached.len(), Reverse(oracle.run().fuel_used));
        Some((merit, original))
    };
    let ((has_result, ..), mut best) = originals.filter_map(merit).max_by_key(|(merit, _)| *merit)?;
    best.shader.warnings.clone_from(&whole.shader.warnings);
    let had_result = whole.oracle().is_ok_and(|oracle| oracle.results().known_written() > 0);
    (has_result >= had_result).then_some(best)
}

/// Every image of a framebuffer's size is cropped with it, since one may be copied to or read beside another.
fn on_few_pixels(scene: &Scene) -> Scene {
    let (mut scene, mut sizes) = (scene.clone(), Vec::new());
    for graphics in scene.pipelines.iter_mut().flat_map(|pipeline| &mut pipeline.graphics) {
        let [width, height] = graphics.framebuffer;
        sizes.push([width, height, 1]);
        graphics.framebuffer = [width.min(SIDE), height.min(SIDE)];
    }
    for resource in &mut scene.resources {
        let Some(mut texels) = resource.texels.filter(|it| it.shape == Shape::D2 && sizes.contains(&it.size)) else {
            continue;
        };
        let ([width, height, _], channels) = (texels.size, texels.format.channels);
        texels.size = [width.min(SIDE), height.min(SIDE), 1];
        let is_kept = |index: u32| index / channels % width < SIDE && index / channels / width < SIDE;
        let kept = || resource.content().zip(0..).filter(|&(_, index)| is_kept(index)).map(|(word, _)| word).collect();
        let words = if resource.words.len() == channels as usize { resource.words.clone() } else { kept() };
        *resource = Resource { words, texels: Some(texels), ..std::mem::take(resource) };
    }
    scene
}

fn with_less_work(scene: &Scene) -> Scene {
    let mut scene = scene.clone();
    for command in &mut scene.commands {
        match command {
            Command::Draw(draw) => {
                (draw.count, draw.instances) = (draw.count.min(VERTICES), draw.instances.min(GROUPS))
            }
            Command::Dispatch { groups, .. } => *groups = groups.map(|count| count.min(GROUPS)),
            _ => {}
        }
    }
    scene
}
