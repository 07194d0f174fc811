//! The render pass: a pipeline's targets and input attachments.

use ash::vk::{self, ImageUsageFlags as Usage, SampleCountFlags as Samples};
use pipeline::interface::{DescriptorKind, Encoding, Format, ImageType};
use pipeline::scene::{Graphics, Pipeline, ResourceId, Shape, Texels};
use pipeline::{Interface, Scene};

use crate::driver::device::Job;
use crate::driver::memory::{ImageSpec, vulkan_format};
use crate::driver::plan::State;
use crate::driver::{Gpu, Result, unsupported, within};

/// The list of input attachments is as long as the highest index, whatever a device allows.
const MAX_INPUT_ATTACHMENTS: u32 = 64;

#[derive(PartialEq)]
pub(in crate::driver) struct Attachment {
    /// `None` for an input attachment of a pipeline that is only built.
    pub resource: Option<ResourceId>,
    pub image: ImageSpec,
}

#[derive(Default, PartialEq)]
pub(in crate::driver) struct Attachments {
    pub all: Vec<Attachment>,
    /// Indices into `all`, or [`vk::ATTACHMENT_UNUSED`], by location and by the index of an input attachment.
    colours: Vec<u32>,
    inputs: Vec<u32>,
    depth: Option<u32>,
    /// For each of `colours`.
    pub(super) write_masks: Vec<vk::ColorComponentFlags>,
}

impl Attachments {
    pub fn new(scene: &Scene, pipeline: &Pipeline, graphics: &Graphics, fragment: Option<&Interface>) -> Result<Self> {
        let (mut this, outputs) = (Attachments::default(), fragment.map(Interface::colour_targets).unwrap_or_default());
        let mut colours = graphics.colours.clone();
        colours.sort_by_key(|colour| colour.location);
        for colour in colours {
            let output = outputs.iter().find(|output| output.location == colour.location);
            let mask = vk::ColorComponentFlags::from_raw(output.map_or(0, |output| output.components.into()));
            // Gaps take the next target's mask, so that a lone target needs no `independentBlend`.
            this.write_masks.resize(colour.location as usize + 1, mask);
            this.colours.resize(colour.location as usize, vk::ATTACHMENT_UNUSED);
            let index = this.add_resource(scene, colour.resource, Usage::COLOR_ATTACHMENT)?;
            this.colours.push(index);
        }
        let depth = graphics.depth.map(|it| this.add_resource(scene, it.resource, Usage::DEPTH_STENCIL_ATTACHMENT));
        this.depth = depth.transpose()?;
        for descriptor in fragment.iter().flat_map(|fragment| &fragment.descriptors).filter(|each| each.used) {
            let Some(DescriptorKind::InputAttachment(first)) = descriptor.kind else { continue };
            let (Some(first), Some(image)) = (first, descriptor.image()) else {
                return unsupported("an input attachment without an index, or of an unusual type");
            };
            let end = first.saturating_add(descriptor.array_length.unwrap_or(1));
            within("maxPerStageDescriptorInputAttachments", end, MAX_INPUT_ATTACHMENTS)?;
            this.inputs.resize(this.inputs.len().max(end as usize), vk::ATTACHMENT_UNUSED);
            for (index, slot) in (first as usize..).zip(descriptor.slots()) {
                let attachment = match pipeline.binding(slot).and_then(|binding| binding.resource) {
                    Some(id) => this.add_resource(scene, id, Usage::INPUT_ATTACHMENT)?,
                    None => this.add(None, stand_in(image, graphics.framebuffer)),
                };
                if ![vk::ATTACHMENT_UNUSED, attachment].contains(&this.inputs[index]) {
                    return unsupported("two variables for one input attachment");
                }
                this.inputs[index] = attachment;
            }
        }
        Ok(this)
    }

    fn add_resource(&mut self, scene: &Scene, id: ResourceId, usage: Usage) -> Result<u32> {
        let Some(texels) = scene[id].texels else { return unsupported("a buffer as an attachment") };
        let known = self.all.iter().position(|attachment| attachment.resource == Some(id));
        Ok(known.map_or_else(|| self.add(Some(id), ImageSpec::new(texels, usage)), |index| index as u32))
    }

    fn add(&mut self, resource: Option<ResourceId>, image: ImageSpec) -> u32 {
        self.all.push(Attachment { resource, image });
        self.all.len() as u32 - 1
    }

    pub fn check(&self, gpu: &Gpu) -> Result<()> {
        let (limits, inputs) = (&gpu.limits, self.inputs.len() as u64);
        within("maxColorAttachments", self.colours.len() as u64, limits.max_color_attachments)?;
        within("maxPerStageDescriptorInputAttachments", inputs, limits.max_per_stage_descriptor_input_attachments)?;
        self.all.iter().try_for_each(|attachment| attachment.image.create_info(gpu).map(drop))
    }
}

/// An input attachment that nothing is bound to. It has eight bits a channel, since few devices have several samples of
/// more.
fn stand_in(image: &ImageType, [width, height]: [u32; 2]) -> ImageSpec {
    let format = match image.format.encoding {
        encoding @ (Encoding::Signed | Encoding::Unsigned) => Format { encoding, ..Format::RGBA8 },
        _ => Format::RGBA8,
    };
    let spec = ImageSpec::new(Texels { shape: Shape::D2, format, size: [width, height, 1] }, Usage::INPUT_ATTACHMENT);
    ImageSpec { samples: if image.multisampled { Samples::TYPE_4 } else { Samples::TYPE_1 }, ..spec }
}

pub(in crate::driver) struct Pass {
    pub(super) handle: vk::RenderPass,
    pub(super) extent: vk::Extent2D,
}

impl Pass {
    pub(super) fn new(job: &Job, State { graphics, attachments, .. }: &State) -> Result<Pass> {
        let layout = vk::ImageLayout::GENERAL;
        let reference = |&attachment: &u32| vk::AttachmentReference { attachment, layout };
        let [colours, inputs] =
            [&attachments.colours, &attachments.inputs].map(|list| list.iter().map(reference).collect::<Vec<_>>());
        let depth = attachments.depth.as_ref().map(reference);
        let subpass = vk::SubpassDescription::default().color_attachments(&colours).input_attachments(&inputs);
        let subpasses = [depth.as_ref().map_or(subpass, |depth| subpass.depth_stencil_attachment(depth))];
        // The default operations load and store, which keeps what the targets hold.
        let describe = |Attachment { image, .. }: &Attachment| {
            let description = vk::AttachmentDescription::default().format(vulkan_format(image.texels.format));
            description.samples(image.samples).initial_layout(layout).final_layout(layout)
        };
        let descriptions: Vec<_> = attachments.all.iter().map(describe).collect();
        let info = vk::RenderPassCreateInfo::default().attachments(&descriptions).subpasses(&subpasses);
        // SAFETY: see `Job`.
        let handle = job.own(unsafe { job.create_render_pass(&info, None)? }, ash::Device::destroy_render_pass);
        let [width, height] = graphics.framebuffer;
        Ok(Pass { handle, extent: vk::Extent2D { width, height } })
    }

    /// Records the pass around what `draw` records. There is a view for each attachment.
    pub fn record(
        &self,
        job: &Job,
        commands: vk::CommandBuffer,
        views: &[vk::ImageView],
        draw: impl FnOnce(),
    ) -> Result<()> {
        let vk::Extent2D { width, height } = self.extent;
        let info = vk::FramebufferCreateInfo::default().render_pass(self.handle).attachments(views);
        // SAFETY: see `Job`.
        unsafe {
            let framebuffer = job.create_framebuffer(&info.width(width).height(height).layers(1), None)?;
            let framebuffer = job.own(framebuffer, ash::Device::destroy_framebuffer);
            let begin = vk::RenderPassBeginInfo::default().render_pass(self.handle).framebuffer(framebuffer);
            job.cmd_begin_render_pass(commands, &begin.render_area(self.extent.into()), vk::SubpassContents::INLINE);
            draw();
            job.cmd_end_render_pass(commands);
        }
        Ok(())
    }
}
