//! Reads, writes and queries of images, and the conversions between texels and values.

use super::race::Use;
use super::{Lane, Machine};
use crate::code::{ImageOp, ImageStep, Num, Pointer};
use crate::value::float::FloatOp;
use crate::value::tracked::{integer_bounds, near};
use crate::value::{Approx, Cell, Operation, signed};
use crate::{Cause, Invocation, Mode};
use pipeline::interface::{Encoding, Format, ImageType};
use spirv::Dim;

/// What a channel stores for a shader's value.
pub fn encode(format: Format, cell: Cell, mode: Mode) -> Cell {
    let bits = u64::from(format.encode(cell.bits as u32));
    if cell.is_undefined() {
        return Cell::UNDEFINED;
    }
    let (width, approx) = (format.bits as u8, Approx::of(cell, 32));
    match format.encoding {
        Encoding::Signed | Encoding::Unsigned if width == 32 => cell,
        Encoding::Signed | Encoding::Unsigned if u64::from(format.decode(bits as u32)) != cell.bits => Cell::UNDEFINED,
        _ if mode == Mode::Strict => Cell::exact(bits),
        Encoding::Signed | Encoding::Unsigned if cell.settled().is_exact() => Cell::exact(bits),
        Encoding::Signed | Encoding::Unsigned | Encoding::Srgb => Cell::unknown(bits),
        // Denormals, NaNs and the sign of zero need not survive.
        Encoding::Float | Encoding::Depth if width == 32 => Approx::cell(approx, bits, 32),
        Encoding::Float | Encoding::Depth => {
            Operation { out: 16, ..Operation::new(FloatOp::Convert, 32) }.apply_total(cell, cell, mode).settled()
        }
        Encoding::Unorm | Encoding::Snorm => {
            let Some((low, high)) = approx.map(|approx| approx.bounds()) else { return Cell::unknown(bits) };
            let is_signed = format.encoding == Encoding::Snorm;
            let top = f64::from(format.mask() >> u32::from(is_signed));
            let (bottom, level) = if is_signed { (-top, signed(bits, width) as f64) } else { (0.0, bits as f64) };
            let (low, high) = ((low * top).clamp(bottom, top), (high * top).clamp(bottom, top));
            // Vulkan recommends the nearest level, and allows either neighbour.
            let (low, high) = (low.floor(), high.ceil());
            match near(bits, (level - low) as u64, (high - level) as u64, width) {
                // A range of signed levels may wrap within the channel, which a range of words cannot say.
                cell if is_signed && low < 0.0 && high >= 0.0 => cell.blurred(),
                cell => cell,
            }
        }
    }
}

/// What a shader reads from a stored channel.
fn decode(format: Format, cell: Cell, mode: Mode) -> Cell {
    let bits = u64::from(format.decode(cell.bits as u32));
    let is_float = !matches!(format.encoding, Encoding::Signed | Encoding::Unsigned);
    match format.encoding {
        _ if cell.is_undefined() => cell,
        _ if mode == Mode::Strict => Cell::exact(bits),
        _ if format.bits == 32 && !is_float => cell,
        _ if format.bits == 32 => Approx::cell(Approx::of(cell, 32), bits, 32),
        Encoding::Unorm | Encoding::Snorm => {
            let value = |level: i128| Approx::of(Cell::exact(format.decode(level as u32 & format.mask()).into()), 32);
            let levels = integer_bounds(cell.settled(), format.bits as u8, format.encoding == Encoding::Snorm);
            let range = levels.and_then(|(low, high)| value(cell.bits.into())?.or(value(low)?)?.or(value(high)?));
            // Hardware converts with little more precision than the format has.
            Approx::cell(range.and_then(|range| range.widened(2.0, 0.125 / f64::from(format.mask()))), bits, 32)
        }
        _ if !cell.settled().is_exact() => Cell::unknown(bits),
        Encoding::Float => Approx::cell(Approx::of(Cell::exact(cell.bits), 16), bits, 32),
        _ => Cell::exact(bits),
    }
}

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
        if channel < format.channels {
            let at = 4 * (texel + channel as usize);
            return decode(format, self.memory.stores[image.store].read(&(at..at + 4)), self.choices.mode);
        }
        match (format.encoding, channel) {
            // Drivers differ on what a depth format has in its other channels.
            (Encoding::Depth, _) if self.tracks() => {
                Cell::unknown(if channel == 3 { 1f32.to_bits().into() } else { 0 })
            }
            (Encoding::Signed | Encoding::Unsigned, 3) => Cell::exact(1),
            (_, 3) => Cell::exact(1f32.to_bits().into()),
            _ => Cell::exact(0),
        }
    }

    pub(super) fn image(&mut self, lane: &mut Lane, step: &ImageStep) -> Result<(), Cause> {
        let handle = lane.frame[step.image.index()];
        let mut rough = self.address_part(handle)?;
        let store = self.memory.store_of(Pointer(handle.bits).region())?;
        let (ty, size) = self.memory.stores[store].image.ok_or(Cause::BadPointer)?;
        let image = Image { store, ty, size };
        let mut cells = [Cell::UNDEFINED; 4];
        match step.op {
            ImageOp::Sample { .. } | ImageOp::Gather { .. } => cells = self.sample(lane, step, &image)?,
            ImageOp::Lod => cells.fill(if self.tracks() { Cell::unknown(0) } else { Cell::exact(0) }),
            ImageOp::Size => {
                let level = step.detail.map_or(Cell::exact(0), |level| lane.frame[level.reg.index()].settled());
                let layers = if ty.dim == Dim::DimCube { size[2] / 6 } else { size[2] };
                let sides = size[..image.axes()].iter().chain([&layers]);
                let know = if level.is_exact() && level.bits != 0 { Cell::POISON.know } else { level.know };
                cells.iter_mut().zip(sides).for_each(|(cell, &side)| *cell = Cell { bits: side.into(), know });
                rough |= !level.is_exact() && !level.is_undefined();
            }
            ImageOp::Read | ImageOp::Write | ImageOp::TexelPointer => {
                let texel = self.texel(lane, step, &image, &mut rough)?;
                if step.op == ImageOp::Write {
                    self.lost |= !handle.is_exact();
                    return self.write_texel(lane, step, &image, texel.ok_or(Cause::OutOfBounds)?, rough);
                }
                if step.op == ImageOp::TexelPointer {
                    let offset = texel.map_or(i64::MAX, |texel| 4 * texel as i64);
                    let rough = rough || (ty.multisampled && self.tracks());
                    let bits = Pointer(handle.bits).moved(offset).0 | if rough { Pointer::ROUGH } else { 0 };
                    lane.frame[step.value.reg.index()] = Cell { bits, ..handle };
                    return Ok(());
                }
                let texel = texel.ok_or(Cause::OutOfBounds)?;
                self.touch(lane, store, &(4 * texel..4 * texel + 4), Use::Read, step.volatile)?;
                cells = [0, 1, 2, 3].map(|channel| self.channel(&image, texel, channel));
            }
        }
        for (place, cell) in lane.frame[step.value.reg.span(step.len)].iter_mut().zip(cells) {
            *place = if rough { Cell::unknown(cell.bits) } else { cell };
        }
        Ok(())
    }

    pub(super) fn integer(&mut self, lane: &Lane, num: Num, rough: &mut bool) -> Result<i64, Cause> {
        let cell = lane.frame[num.reg.index()];
        *rough |= self.address_part(cell)?;
        Ok(signed(cell.bits, num.width).clamp(i32::MIN.into(), i32::MAX.into()))
    }

    /// The first cell of the texel at integer coordinates, if they are inside the image.
    fn texel(
        &mut self,
        lane: &Lane,
        step: &ImageStep,
        image: &Image,
        rough: &mut bool,
    ) -> Result<Option<usize>, Cause> {
        let mut texel = match (image.ty.dim, lane.invocation) {
            (Dim::DimSubpassData, Invocation::Fragment { x, y }) => [x.into(), y.into(), 0],
            _ => [0; 3],
        };
        let layered = image.ty.arrayed || image.ty.dim == Dim::DimCube;
        let axes = (0..image.axes()).chain(layered.then_some(2));
        for (axis, &num) in axes.clone().zip(&step.coordinates).chain(axes.zip(&step.offset)) {
            texel[axis] += self.integer(lane, num, rough)?;
        }
        let details = if image.ty.multisampled { ImageType::SAMPLES } else { 1 };
        let detail = step.detail.map_or(Ok(0), |detail| self.integer(lane, detail, rough))?;
        Ok(image.cell_of(texel).filter(|_| (0..details.into()).contains(&detail)))
    }

    fn write_texel(
        &mut self,
        lane: &Lane,
        step: &ImageStep,
        image: &Image,
        texel: usize,
        rough: bool,
    ) -> Result<(), Cause> {
        if lane.helper {
            return Ok(());
        }
        // The samples of a texel share its cells here.
        if rough || (image.ty.multisampled && self.tracks()) {
            self.poison(image.store);
        }
        self.touch(lane, image.store, &(4 * texel..4 * texel + 4), Use::Write, step.volatile)?;
        let format = image.ty.format;
        let values =
            lane.frame[step.value.reg.span(step.len)].iter().copied().chain(std::iter::repeat(Cell::UNDEFINED));
        let (store, cells) = (&mut self.memory.stores[image.store], texel..texel + format.channels as usize);
        store.note_written(cells.clone());
        let channels = &mut store.cells[cells];
        channels.iter_mut().zip(values).for_each(|(place, value)| *place = encode(format, value, self.choices.mode));
        Ok(())
    }
}
