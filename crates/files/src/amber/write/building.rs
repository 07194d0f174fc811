//! Amber builds a pipeline only at a command, and takes its layout from what is bound. So one that is only to be built
//! needs resources too.

use pipeline::scene::{Binding, PipelineId, Resource, Sampling, Texels};
use pipeline::{Inputs, Interface, Scene, Stage};

use super::{Expressed, reason};

/// Enough for three vertices of any format.
const VERTEX_BYTES: usize = 32;

/// The subject's pipelines, with resources that are made up and no commands.
pub(super) fn scene(subject: &Stage, inputs: &Inputs) -> Expressed<Scene> {
    let given = inputs.scene.as_ref();
    let mut scene = given.map_or_else(|| Scene::around(subject), |it| it.for_building(subject)).map_err(reason)?;
    for id in (0..scene.pipelines.len()).map(PipelineId) {
        for stage in scene.stages(id, subject).map_err(reason)? {
            bind(&mut scene, id, stage.interface())?;
        }
        for attribute in scene[id].graphics.clone().into_iter().flat_map(|graphics| graphics.attributes) {
            let bytes = (attribute.offset as usize + 2 * attribute.stride as usize).min(1 << 16) + VERTEX_BYTES;
            let words = &mut scene[attribute.resource].words;
            words.resize(words.len().max(bytes.div_ceil(4)), 0);
        }
    }
    Ok(scene)
}

fn bind(scene: &mut Scene, id: PipelineId, interface: &Interface) -> Expressed {
    let inputs = Inputs::made_up(interface, 0, &[]).map_err(|error| error.to_string())?;
    if inputs.push_constants.len() > scene[id].push_constants.len() {
        scene[id].push_constants = inputs.push_constants.clone();
    }
    let slots = interface.descriptors.iter().filter(|descriptor| descriptor.used).flat_map(|each| each.slots());
    for slot in slots {
        let buffer = inputs.buffer(slot).map(|buffer| ("buffer", &buffer.words, None));
        let image = inputs.image(slot).zip(interface.image_at(slot));
        let image = image.map(|(image, ty)| ("image", &image.words, Some(Texels::of(image, ty))));
        if scene[id].binding(slot).is_none() {
            let resource = buffer.or(image).map(|(noun, words, texels)| {
                let element = if slot.element == 0 { String::new() } else { format!("_{}", slot.element) };
                let name = format!("{noun}_{}_{}{element}", slot.set, slot.binding);
                scene.add_resource(Resource { name, words: words.clone(), texels, pointers: Vec::new() })
            });
            scene[id].bindings.push(Binding { slot, resource, sampler: Some(Sampling::default()) });
        }
    }
    Ok(())
}
