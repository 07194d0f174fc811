//! Reads, writes and queries of images.

use super::race::Use;
use super::{Lane, Machine};
use crate::code::{ImageOp, ImageStep, Num, Pointer};
use crate::texel::{absent, decode, encode};
use crate::value::{Cell, signed};
use crate::{Cause, Invocation};
use pipeline::interface::ImageType;
use spirv::Dim;

#[derive(Clone, Copy)]
pub struct Image {
    pub store: usize,
    pub ty: ImageType,
    pub size: [u32; 3],
}

impl Image {
    /// How many coordinates there are before the layer.
    pub fn axes(&self) -> usize {
        match self.ty.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D => 3,
            _ => 2,
        }
    }

    /// The first cell of a texel, if there is one.
    pub fn cell_of(&self, texel: [i64; 3]) -> Option<usize> {
        let index = (0..3).rev().try_fold(0, |index, axis| {
            let side = i64::from(self.size[axis]);
            (0..side).contains(&texel[axis]).then(|| index * side + texel[axis])
        });
        index.map(|index| index as usize * self.ty.format.channels as usize)
    }
}

impl Machine<'_> {
    /// One channel of the texel that starts at a cell.
    pub(super) fn channel(&self, image: &Image, texel: usize, channel: u32) -> Cell {
        let format = image.ty.format;
        if channel >= format.channels {
            return absent(format, channel, self.choices.mode);
        }
        let at = 4 * (texel + channel as usize);
        decode(format.channel(channel), self.memory.stores[image.store].read(&(at..at + 4)), self.choices.mode)
    }

    pub(super) fn image(&mut self, lane: &mut Lane, step: &ImageStep) -> Result<(), Cause> {
        let handle = lane.frame[step.image.index()];
        let mut uncertain = self.address_part(handle)?;
        let store = self.memory.store_of(Pointer(handle.bits).region())?;
        let (ty, size) = self.memory.stores[store].image.ok_or(Cause::BadPointer)?;
        let image = Image { store, ty, size };
        let mut cells = [Cell::UNDEFINED; 4];
        match step.op {
            ImageOp::Sample { .. } | ImageOp::Gather { .. } => {
                self.targets.sampled.get_mut(store).into_iter().for_each(|is_sampled| *is_sampled = true);
                cells = self.sample(lane, step, &image)?;
            }
            ImageOp::Lod => cells.fill(self.left_open(0)),
            ImageOp::Size => {
                let level = step.detail.map_or(Cell::exact(0), |level| lane.frame[level.reg.index()].as_integer());
                let layers = if ty.dim == Dim::DimCube { size[2] / 6 } else { size[2] };
                let sides = size[..image.axes()].iter().chain([&layers]);
                let know = if level.is_exact() && level.bits != 0 { Cell::POISON.know } else { level.know };
                cells.iter_mut().zip(sides).for_each(|(cell, &side)| *cell = Cell { bits: side.into(), know });
                uncertain |= !level.is_exact() && !level.is_undefined();
            }
            ImageOp::Read | ImageOp::Write | ImageOp::TexelPointer => {
                let texel = self.texel(lane, step, &image, &mut uncertain)?;
                if step.op == ImageOp::Write {
                    self.all_unknown |= !handle.is_exact();
                    return self.write_texel(lane, step, &image, texel.ok_or(Cause::OutOfBounds)?, uncertain);
                }
                if step.op == ImageOp::TexelPointer {
                    let offset = texel.map_or(i64::MAX, |texel| 4 * texel as i64);
                    let uncertain = uncertain || (ty.multisampled && self.tracks());
                    let bits = Pointer(handle.bits).moved(offset).0 | if uncertain { Pointer::UNCERTAIN } else { 0 };
                    lane.frame[step.value.reg.index()] = Cell { bits, ..handle };
                    return Ok(());
                }
                let [width, height] = self.inputs.framebuffer.unwrap_or_default();
                let is_outside = matches!(lane.invocation, Invocation::Fragment { x, y } if x >= width || y >= height);
                if ty.dim == Dim::DimSubpassData && is_outside {
                    // A helper that fills a quad past the framebuffer has no pixel of its own.
                    cells.fill(self.left_open(0));
                } else {
                    let texel = texel.ok_or(Cause::OutOfBounds)?;
                    self.touch(lane, store, &(4 * texel..4 * texel + 4), Use::Read, step.volatile)?;
                    cells = [0, 1, 2, 3].map(|channel| self.channel(&image, texel, channel));
                }
            }
        }
        for (place, cell) in lane.frame[step.value.reg.span(step.len)].iter_mut().zip(cells) {
            *place = if uncertain { Cell::unknown(cell.bits) } else { cell };
        }
        Ok(())
    }

    pub(super) fn integer(&mut self, lane: &Lane, num: Num, uncertain: &mut bool) -> Result<i64, Cause> {
        let cell = lane.frame[num.reg.index()];
        *uncertain |= self.address_part(cell)?;
        Ok(signed(cell.bits, num.width).clamp(i32::MIN.into(), i32::MAX.into()))
    }

    /// The first cell of the texel at integer coordinates, if they are inside the image.
    fn texel(
        &mut self,
        lane: &Lane,
        step: &ImageStep,
        image: &Image,
        uncertain: &mut bool,
    ) -> Result<Option<usize>, Cause> {
        let mut texel = match (image.ty.dim, lane.invocation) {
            (Dim::DimSubpassData, Invocation::Fragment { x, y }) => [x.into(), y.into(), 0],
            _ => [0; 3],
        };
        let layered = image.ty.arrayed || image.ty.dim == Dim::DimCube;
        let axes = (0..image.axes()).chain(layered.then_some(2));
        for (axis, &num) in axes.clone().zip(&step.coordinates).chain(axes.zip(&step.offset)) {
            texel[axis] += self.integer(lane, num, uncertain)?;
        }
        let details = if image.ty.multisampled { ImageType::SAMPLES } else { 1 };
        let detail = step.detail.map_or(Ok(0), |detail| self.integer(lane, detail, uncertain))?;
        Ok(image.cell_of(texel).filter(|_| (0..details.into()).contains(&detail)))
    }

    fn write_texel(
        &mut self,
        lane: &Lane,
        step: &ImageStep,
        image: &Image,
        texel: usize,
        uncertain: bool,
    ) -> Result<(), Cause> {
        if lane.helper {
            return Ok(());
        }
        // The samples of a texel share its cells here.
        if uncertain || (image.ty.multisampled && self.tracks()) {
            self.taint(image.store);
        }
        self.touch(lane, image.store, &(4 * texel..4 * texel + 4), Use::Write, step.volatile)?;
        let format = image.ty.format;
        let values =
            lane.frame[step.value.reg.span(step.len)].iter().copied().chain(std::iter::repeat(Cell::UNDEFINED));
        let (store, cells) = (&mut self.memory.stores[image.store], texel..texel + format.channels as usize);
        store.note_written(cells.clone());
        for ((place, value), channel) in store.cells[cells].iter_mut().zip(values).zip(0..) {
            *place = encode(format.channel(channel), value, self.choices.mode);
        }
        Ok(())
    }
}
