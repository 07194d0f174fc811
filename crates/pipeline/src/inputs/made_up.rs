//! Tame inputs for a shader that came without any.
//!
//! Up to [`MOST_DRAWS`], each value depends only on the seed and on where it lies. Integers are small, since they may be
//! indices or counts.

use spirv::Dim;

use super::fit::ensure;
use super::made_up_memory::PendingAddress;
use super::{Image, Inputs, InputsError, MAX_WORDS, MadeUpScalar, StageInput};
use crate::interface::{Encoding, ImageType, Interface, Slot, StageComponent};
use crate::layout::Tail;
use crate::{Layout, Number, Scalar};

/// The side of a framebuffer, and the least side of an image. A power of two keeps interpolation exact.
pub(super) const SIDE: u32 = 8;
const LAYERS: u32 = 4;
const RUNTIME_ARRAY_LENGTH: u32 = 256;
/// A runtime array gets fewer elements if it would make its buffer larger than this.
const ROOMY_BYTES: u64 = 1 << 18;
/// Past this many values in all, arrays and images repeat their start. Drawing all that fit would take seconds.
const MOST_DRAWS: u64 = 1 << 18;

/// Stores a scalar at a byte offset, and says whether that changed anything.
pub(super) fn store(words: &mut [u32], offset: u64, scalar: Scalar, bits: u64) -> bool {
    let mut changed = false;
    for (at, byte) in (offset..offset.saturating_add(scalar.bytes())).zip(bits.to_le_bytes()) {
        if let Some(word) = words.get_mut((at / 4) as usize) {
            let mut bytes = word.to_le_bytes();
            changed |= std::mem::replace(&mut bytes[(at % 4) as usize], byte) != byte;
            *word = u32::from_le_bytes(bytes);
        }
    }
    changed
}

/// Fills the whole words of a tail with copies of the elements before it.
fn repeat(words: &mut [u32], Tail { bytes, head }: Tail) {
    let (period, end) = ((head / 4) as usize, (bytes.end / 4).min(words.len() as u64) as usize);
    for at in (bytes.start.div_ceil(4) as usize..end).step_by(period.max(1)).take_while(|_| period > 0) {
        words.copy_within(at - period..at.min(end - period), at);
    }
}

/// The ranges that values come from. Integers are indices, counts and divisors, so no one range suits all shaders.
struct Style {
    integers: (i32, i32),
    /// In sixteenths, which keeps sums and short products exact. Zero is never drawn.
    floats: (i32, i32),
}

const STYLES: [Style; 6] = [
    Style { integers: (1, 3), floats: (1, 16) },
    Style { integers: (0, 3), floats: (-16, 16) },
    Style { integers: (0, 1), floats: (1, 8) },
    Style { integers: (1, 7), floats: (-32, 64) },
    Style { integers: (1, 1), floats: (4, 32) },
    Style { integers: (0, 0), floats: (1, 16) },
];

impl Inputs {
    /// Seeds that differ modulo this number draw from different ranges, so this many in a row are worth trying.
    pub const STYLES: u64 = STYLES.len() as u64;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Source {
    Buffer(Slot),
    Image(Slot),
    PushConstants,
    Location(u32),
    Memory(u32),
}

/// A SplitMix64 hash of the seed and the place.
pub(super) fn hash(seed: u64, source: Source, position: u64) -> u64 {
    let place = match source {
        Source::Buffer(slot) | Source::Image(slot) => [0, slot.set, slot.binding, slot.element],
        Source::PushConstants => [1, 0, 0, 0],
        Source::Location(location) => [2, location, 0, 0],
        Source::Memory(index) => [3, index, 0, 0],
    };
    place.map(u64::from).into_iter().chain([position]).fold(seed, |hash, part| {
        let hash = (hash ^ part).wrapping_add(0x9E37_79B9_7F4A_7C15);
        let hash = (hash ^ hash >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let hash = (hash ^ hash >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        hash ^ hash >> 31
    })
}

pub(super) struct Maker<'a> {
    pub(super) interface: &'a Interface,
    seed: u64,
    style: &'static Style,
    /// The invocations or pixels in each dimension, which arrays and images should have room for.
    grid: [u32; 3],
    words_left: u64,
    draws_left: u64,
    /// Those made so far, if they are wanted.
    pub(super) scalars: Option<Vec<MadeUpScalar>>,
    /// The addresses in the blocks so far.
    pub(super) pending: Vec<PendingAddress>,
}

impl<'a> Maker<'a> {
    pub(super) fn new(interface: &'a Interface, given: &Inputs, seed: u64, lists_scalars: bool) -> Maker<'a> {
        let grid = match (given.dispatch, given.framebuffer) {
            (Some(groups), _) => [0, 1, 2].map(|axis| groups[axis].saturating_mul(interface.workgroup_size[axis])),
            (_, Some([width, height])) => [width, height, 1],
            _ => [given.vertices.unwrap_or(1), 1, 1],
        };
        let style = &STYLES[(seed % Inputs::STYLES) as usize];
        Maker {
            interface,
            seed,
            style,
            grid,
            words_left: MAX_WORDS - given.word_count(),
            draws_left: MOST_DRAWS,
            scalars: lists_scalars.then(Vec::new),
            pending: Vec::new(),
        }
    }

    /// A number in an inclusive range.
    fn draw(&self, source: Source, position: u64, (low, high): (i32, i32)) -> i32 {
        low + (hash(self.seed, source, position) % (high - low + 1) as u64) as i32
    }

    fn note(&mut self, source: Source, field: impl FnOnce() -> u64, offset: u64, scalar: Scalar) {
        if let Some(scalars) = self.scalars.as_mut().filter(|_| scalar.number != Number::Address) {
            let (bits, is_float) = (scalar.bits as u8, scalar.number == Number::Float);
            scalars.push(MadeUpScalar { source, field: field(), offset, position: (0, 0), bits, is_float });
        }
    }

    fn is_used(&self, source: Source) -> bool {
        let (Source::Buffer(slot) | Source::Image(slot)) = source else { return true };
        self.interface.descriptors_at(slot).any(|descriptor| descriptor.used)
    }

    fn float(&self, source: Source, position: u64) -> f32 {
        match self.draw(source, position, self.style.floats) {
            0 => 1.0,
            sixteenths => sixteenths as f32 / 16.0,
        }
    }

    fn scalar(&self, source: Source, position: u64, scalar: Scalar) -> u64 {
        match (scalar.number, scalar.bits) {
            (Number::Float, 16) => half::f16::from_f32(self.float(source, position)).to_bits().into(),
            (Number::Float, 32) => self.float(source, position).to_bits().into(),
            (Number::Float, _) => f64::from(self.float(source, position)).to_bits(),
            (Number::Signed | Number::Unsigned, _) => self.draw(source, position, self.style.integers) as u64,
            (Number::Address, _) => 0,
        }
    }

    fn reserve(&mut self, words: u64, source: Source) -> Result<(), InputsError> {
        let name = match source {
            Source::Buffer(slot) | Source::Image(slot) => slot.to_string(),
            Source::Memory(index) => format!("memory[{index}]"),
            _ => "push_constants".into(),
        };
        ensure!(words <= self.words_left, "{name}: needs {words} words, and the limit for all inputs is {MAX_WORDS}");
        self.words_left -= words;
        Ok(())
    }

    pub(super) fn invocations(&self) -> u32 {
        self.grid.into_iter().fold(1, u32::saturating_mul)
    }

    /// How long the runtime arrays of a block are, and how many words it then has. They have four elements an
    /// invocation or more, and fewer in a large buffer, but never less than one an invocation.
    pub(super) fn measure(&self, layouts: &[&Layout]) -> (u32, u64) {
        let size = |length| layouts.iter().map(|layout| layout.size(length)).max().unwrap_or(0);
        let invocations = self.invocations();
        let mut length = invocations.saturating_mul(4).max(RUNTIME_ARRAY_LENGTH);
        while length / 2 >= invocations.max(SIDE) && size(length) > ROOMY_BYTES {
            length /= 2;
        }
        (length, size(length).div_ceil(4).max(1))
    }

    /// A block that is large enough for all its layouts. Where they overlap, the first decides the type.
    pub(super) fn block(&mut self, layouts: &[&Layout], source: Source) -> Result<Vec<u32>, InputsError> {
        let (length, count) = self.measure(layouts);
        self.reserve(count, source)?;
        let mut words = vec![0; count as usize];
        let (is_used, mut address) = (self.is_used(source), 0..0);
        for (index, layout) in layouts.iter().enumerate().rev() {
            let tails = layout.walk_some(length, 16 * count + 1024, self.draws_left, |path, offset, scalar| {
                self.draws_left = self.draws_left.saturating_sub(1);
                if index == 0 && is_used {
                    if self.want_memory(source, layout, path, offset) {
                        address = offset..offset + 8;
                    }
                    // An address that gets no memory is null.
                    if address.contains(&offset) {
                        store(&mut words, offset, scalar, 0);
                        return;
                    }
                    self.note(source, || layout.field(path), offset, scalar);
                }
                store(&mut words, offset, scalar, self.scalar(source, offset, scalar));
            });
            tails.into_iter().for_each(|tail| repeat(&mut words, tail));
        }
        Ok(words)
    }

    pub(super) fn image(&mut self, ty: &ImageType, slot: Slot) -> Result<Image, InputsError> {
        let [width, height, depth] = self.grid.map(|side| side.clamp(SIDE, super::MAX_EXTENT));
        let layers = if ty.arrayed { LAYERS } else { 1 };
        let size = match ty.dim {
            Dim::DimBuffer => [width.max(RUNTIME_ARRAY_LENGTH), 1, 1],
            Dim::Dim1D => [width, 1, layers],
            Dim::Dim3D => [width, height, depth],
            Dim::DimCube => [SIDE, SIDE, 6 * layers],
            _ => [width, height, layers],
        };
        let (source, format) = (Source::Image(slot), ty.format);
        let count = size.into_iter().map(u64::from).product::<u64>() * u64::from(format.channels);
        self.reserve(count, source)?;
        // Whole texels, and at least a row.
        let drawn = count.min(self.draws_left.max(1).next_multiple_of(u64::from(size[0]) * u64::from(format.channels)));
        self.draws_left = self.draws_left.saturating_sub(drawn);
        if matches!(format.encoding, Encoding::Signed | Encoding::Unsigned) && self.is_used(source) {
            let scalar = Scalar { number: Number::Unsigned, bits: format.bits };
            (0..drawn).for_each(|at| self.note(source, || at % u64::from(format.channels), 4 * at, scalar));
        }
        let channel = |position| match format.encoding {
            Encoding::Signed | Encoding::Unsigned => self.draw(source, position, self.style.integers) as u32,
            // Textures hold colours and depths.
            _ => format.encode((self.draw(source, position, (1, 16)) as f32 / 16.0).to_bits()),
        };
        let mut words = Vec::from_iter((0..drawn).map(channel));
        words.resize(count as usize, 0);
        repeat(&mut words, Tail { bytes: 4 * drawn..4 * count, head: 4 * drawn });
        let Slot { set, binding, element } = slot;
        Ok(Image { set, binding, element, size, format: None, words })
    }

    pub(super) fn stage_input(&mut self, location: u32, inputs: &[StageComponent]) -> StageInput {
        let source = Source::Location(location);
        let mut made = StageInput { location, words: [0; 4], step_x: [0.0; 4], step_y: [0.0; 4] };
        for input in inputs.iter().rev() {
            let (component, position) = (input.component as usize, u64::from(input.component));
            let mut bits = self.scalar(source, position, input.scalar);
            if input.scalar == (Scalar { number: Number::Float, bits: 32 }) && !input.flat {
                // Values at pixel centres are odd multiples of 1/128, which keeps them off the edges of texels
                // and off round thresholds, where rounding would decide the result.
                bits = (f32::from_bits(bits as u32) / 2.0 + 1.0 / 128.0).to_bits().into();
                made.step_x[component] = self.draw(source, position + 4, (0, 2)) as f32 / 32.0;
                made.step_y[component] = self.draw(source, position + 8, (0, 2)) as f32 / 32.0;
            }
            if input.scalar.number != Number::Float {
                self.note(source, || position, position * 4, input.scalar);
            }
            store(&mut made.words, position * 4, input.scalar, bits);
        }
        made
    }
}
