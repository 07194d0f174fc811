//! The render pass: a fragment shader's targets and input attachments.

use ash::vk::{self, ImageUsageFlags as Usage, SampleCountFlags as Samples};
use pipeline::interface::{DescriptorKind, Encoding, Format};
use pipeline::{Interface, Place};

use crate::driver::device::Job;
use crate::driver::memory::ImageSpec;
use crate::driver::{Result, unsupported, within};

/// The list of input attachments is as long as the highest index, whatever a device allows.
const MAX_INPUT_ATTACHMENTS: u32 = 64;

pub(in crate::driver) struct Attachment {
    /// `None` for an input attachment.
    pub place: Option<Place>,
    pub image: ImageSpec,
}

pub(in crate::driver) struct Pass {
    pub handle: vk::RenderPass,
    pub attachments: Vec<Attachment>,
    pub extent: vk::Extent2D,
    /// For each location up to the last that has a target.
    pub(super) write_masks: Vec<vk::ColorComponentFlags>,
}

impl Pass {
    pub(super) fn new(job: &Job, interface: &Interface, extent: vk::Extent2D) -> Result<Pass> {
        let layout = vk::ImageLayout::GENERAL;
        let reference = |attachment| vk::AttachmentReference { attachment, layout };
        let unused = reference(vk::ATTACHMENT_UNUSED);
        let mut attachments = Vec::new();
        let mut attach = |place, format, usage, samples| {
            let (view_type, size) = (vk::ImageViewType::TYPE_2D, [extent.width, extent.height, 1]);
            attachments.push(Attachment { place, image: ImageSpec { format, view_type, size, usage, samples } });
            reference(attachments.len() as u32 - 1)
        };
        let (mut colours, mut write_masks) = (Vec::new(), Vec::new());
        for target in interface.colour_targets() {
            let mask = vk::ColorComponentFlags::from_raw(target.components.into());
            // Gaps take the next target's mask, so that a lone target needs no `independentBlend`.
            write_masks.resize(target.location as usize + 1, mask);
            colours.resize(target.location as usize, unused);
            let (place, format) = match target.is_pixels() {
                true => (Place::Pixels, Format::RGBA8),
                false => (Place::Target(target.location), Format::wide(target.number)),
            };
            colours.push(attach(Some(place), format, Usage::COLOR_ATTACHMENT, Samples::TYPE_1));
        }
        let depth = interface
            .replaces_depth()
            .then(|| attach(Some(Place::Depth), Format::DEPTH, Usage::DEPTH_STENCIL_ATTACHMENT, Samples::TYPE_1));
        let mut inputs = Vec::new();
        for descriptor in interface.descriptors.iter().filter(|descriptor| descriptor.used) {
            let Some(DescriptorKind::InputAttachment(first)) = descriptor.kind else { continue };
            let (Some(first), Some(image)) = (first, descriptor.image()) else {
                return unsupported("an input attachment without an index, or of an unusual type");
            };
            let end = first.saturating_add(descriptor.array_length.unwrap_or(1));
            let most = job.gpu.limits.max_per_stage_descriptor_input_attachments.min(MAX_INPUT_ATTACHMENTS);
            within("maxPerStageDescriptorInputAttachments", end, most)?;
            inputs.resize(inputs.len().max(end as usize), unused);
            // Eight bits a channel, since few devices have several samples of more.
            let format = match image.format.encoding {
                encoding @ (Encoding::Signed | Encoding::Unsigned) => Format { encoding, ..Format::RGBA8 },
                _ => Format::RGBA8,
            };
            let samples = if image.multisampled { Samples::TYPE_4 } else { Samples::TYPE_1 };
            for input in &mut inputs[first as usize..end as usize] {
                if input.attachment != vk::ATTACHMENT_UNUSED {
                    return unsupported("two variables for one input attachment");
                }
                *input = attach(None, format, Usage::INPUT_ATTACHMENT, samples);
            }
        }
        let subpass = vk::SubpassDescription::default().color_attachments(&colours).input_attachments(&inputs);
        let subpasses = [depth.as_ref().map_or(subpass, |depth| subpass.depth_stencil_attachment(depth))];
        // The default operations load and store, which keeps the zeros that the targets start with.
        let describe = |Attachment { image, .. }: &Attachment| {
            let vk::ImageCreateInfo { format, samples, .. } = image.create_info(job.gpu)?;
            let description = vk::AttachmentDescription::default().format(format).samples(samples);
            Ok(description.initial_layout(layout).final_layout(layout))
        };
        let descriptions = attachments.iter().map(describe).collect::<Result<Vec<_>>>()?;
        let info = vk::RenderPassCreateInfo::default().attachments(&descriptions).subpasses(&subpasses);
        // SAFETY: see `Job`.
        let handle = job.own(unsafe { job.create_render_pass(&info, None)? }, ash::Device::destroy_render_pass);
        Ok(Pass { handle, attachments, extent, write_masks })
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
        job.barrier(commands);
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
