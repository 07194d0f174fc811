//! What each image of a shader is like.

use pipeline::inputs::{Address, Filter};
use pipeline::interface::{Descriptor, Encoding, Format};
use spirv::{Dim, ExecutionModel, ImageFormat};

use crate::Construct;
use crate::choice::stream;
use crate::prelude::*;

/// The streams of images lie far above those of parts.
const FIRST_STREAM: u64 = 0x1A6E << 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Usage {
    Sampled,
    /// Of depths, with a sampler that compares.
    Compared,
    Read,
    Written,
    /// Written too, and in a format that has atomics.
    Atomic,
    Attachment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sampler {
    Absent,
    Combined,
    Separate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Count {
    One,
    Array(u32),
    RuntimeArray,
}

#[derive(Clone, Debug)]
pub(super) struct Image {
    /// Tells it from the shader's other images.
    pub stream: u64,
    pub usage: Usage,
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    /// The operand `Depth` of its type, which Vulkan ignores and translators do not.
    pub depth: u32,
    pub stated: ImageFormat,
    pub format: Format,
    /// As the inputs give it.
    pub size: [u32; 3],
    pub sampler: Sampler,
    pub filter: Filter,
    pub address: Address,
    pub count: Count,
    pub needs: Vec<Capability>,
}

macro_rules! formats {
    ($($weight:literal $name:ident $channels:literal $bits:literal $encoding:ident,)*) => {
        &[$((stringify!($name), $weight, (ImageFormat::$name, Format::new($channels, $bits, Encoding::$encoding)))),*]
    };
}

const FORMATS: &[(Construct, u32, (ImageFormat, Format))] = formats![
    16 Rgba32f 4 32 Float, 4 Rgba16f 4 16 Float, 8 R32f 1 32 Float, 8 Rgba8 4 8 Unorm, 2 Rgba8Snorm 4 8 Snorm,
    8 Rgba32i 4 32 Signed, 2 Rgba16i 4 16 Signed, 2 Rgba8i 4 8 Signed, 4 R32i 1 32 Signed,
    8 Rgba32ui 4 32 Unsigned, 2 Rgba16ui 4 16 Unsigned, 2 Rgba8ui 4 8 Unsigned, 6 R32ui 1 32 Unsigned,
    1 Rg32f 2 32 Float, 1 Rg16f 2 16 Float, 1 R16f 1 16 Float, 1 Rg8 2 8 Unorm, 1 R8 1 8 Unorm,
    1 Rgba16 4 16 Unorm, 1 Rg16 2 16 Unorm, 1 R16 1 16 Unorm, 1 Rg8Snorm 2 8 Snorm, 1 R8Snorm 1 8 Snorm,
    1 Rgba16Snorm 4 16 Snorm, 1 Rg16Snorm 2 16 Snorm, 1 R16Snorm 1 16 Snorm,
    1 Rg32i 2 32 Signed, 1 Rg16i 2 16 Signed, 1 Rg8i 2 8 Signed, 1 R16i 1 16 Signed, 1 R8i 1 8 Signed,
    1 Rg32ui 2 32 Unsigned, 1 Rg16ui 2 16 Unsigned, 1 Rg8ui 2 8 Unsigned, 1 R16ui 1 16 Unsigned, 1 R8ui 1 8 Unsigned,
];

/// With whether it is arrayed, and multisampled.
const SHAPES: [(Construct, u32, (Dim, bool, bool)); 10] = [
    ("2D images", 12, (Dim::Dim2D, false, false)),
    ("2D array images", 5, (Dim::Dim2D, true, false)),
    ("1D images", 3, (Dim::Dim1D, false, false)),
    ("1D array images", 2, (Dim::Dim1D, true, false)),
    ("3D images", 5, (Dim::Dim3D, false, false)),
    ("cube images", 4, (Dim::DimCube, false, false)),
    ("cube array images", 2, (Dim::DimCube, true, false)),
    ("texel buffers", 5, (Dim::DimBuffer, false, false)),
    ("multisampled images", 1, (Dim::Dim2D, false, true)),
    ("multisampled array images", 1, (Dim::Dim2D, true, true)),
];

impl Image {
    /// It is drawn from a stream of its own, and so is the same for each part. Emits and declares nothing.
    pub fn of(g: &mut Generator, usage: Usage, number: u32) -> Option<Image> {
        let own = FIRST_STREAM + 16 * usage as u64 + u64::from(number);
        let outer = std::mem::replace(&mut g.rng, stream(g.settings.seed, own));
        let image = Image::draw(g, usage, own);
        g.rng = outer;
        image
    }

    fn draw(g: &mut Generator, usage: Usage, stream: u64) -> Option<Image> {
        let mut image = Image {
            stream,
            usage,
            dim: Dim::DimSubpassData,
            is_arrayed: false,
            is_multisampled: false,
            depth: 0,
            stated: ImageFormat::Unknown,
            format: Format::DEPTH,
            size: [1; 3],
            sampler: Sampler::Absent,
            filter: Filter::Nearest,
            address: Address::ClampToEdge,
            count: Count::One,
            needs: Vec::new(),
        };
        if usage == Usage::Attachment {
            (g.stage.model == ExecutionModel::Fragment).then_some(())?;
            image.need(g, &[Capability::InputAttachment])?;
        } else {
            g.first_that(&SHAPES, |g, &(.., shape)| image.take_shape(g, shape))?;
            image.draw_size(g);
        }
        if usage != Usage::Compared {
            g.first_that(FORMATS, |g, &(.., (stated, format))| image.take_format(g, stated, format))?;
        }
        if !image.is_storage() && !matches!(image.dim, Dim::DimBuffer | Dim::DimSubpassData) {
            image.draw_sampler(g);
        }
        if g.allows(image.indexing().0) && g.sometimes("arrays of images", 30) {
            // A device may have only four input attachments.
            let is_unsized = usage != Usage::Attachment
                && g.sometimes("runtime arrays of images", 30)
                && image.need(g, &[Capability::RuntimeDescriptorArray]).is_some();
            image.count = if is_unsized { Count::RuntimeArray } else { Count::Array(g.any(&[1, 2, 2, 3])) };
        }
        Some(image)
    }

    fn need(&mut self, g: &Generator, capabilities: &[Capability]) -> Option<()> {
        capabilities.iter().all(|&capability| g.allows(capability)).then(|| self.needs.extend(capabilities))
    }

    fn take_shape(&mut self, g: &mut Generator, (dim, is_arrayed, is_multisampled): (Dim, bool, bool)) -> Option<()> {
        use Capability::*;
        let is_ruled_out = match self.usage {
            Usage::Compared => is_multisampled || matches!(dim, Dim::Dim3D | Dim::DimBuffer),
            // The interpreter does not keep samples apart. A cube is as high as it is wide, which takes many texels.
            Usage::Written | Usage::Atomic => {
                (is_multisampled && g.is_judged) || (dim == Dim::DimCube && g.stage.invocations > 4)
            }
            // A driver only builds a shader that has one, which wastes its other parts.
            _ => is_multisampled && g.is_judged && g.chance(85),
        };
        let needs: &[Capability] = match (dim, is_arrayed, self.is_storage()) {
            _ if is_ruled_out => return None,
            (_, false, true) if is_multisampled => &[StorageImageMultisample],
            (_, true, true) if is_multisampled => &[StorageImageMultisample, ImageMSArray],
            (Dim::Dim1D, _, false) => &[Sampled1D],
            (Dim::Dim1D, _, true) => &[Image1D],
            (Dim::DimBuffer, _, false) => &[SampledBuffer],
            (Dim::DimBuffer, _, true) => &[ImageBuffer],
            (Dim::DimCube, true, false) => &[SampledCubeArray],
            (Dim::DimCube, true, true) => &[ImageCubeArray],
            _ => &[],
        };
        (self.dim, self.is_arrayed, self.is_multisampled) = (dim, is_arrayed, is_multisampled);
        self.need(g, needs)
    }

    fn draw_size(&mut self, g: &mut Generator) {
        let layers = if self.is_arrayed { g.any(&[1, 2, 2, 3]) } else { 1 };
        let [width, height, depth] = [(); 3].map(|()| 2 + g.below(4));
        self.size = match self.dim {
            Dim::Dim1D | Dim::DimBuffer => [2 * width, 1, layers],
            Dim::Dim3D => [width, height, depth.min(3)],
            Dim::DimCube => [4, 4, 6 * layers.min(2)],
            _ => [width, height, layers],
        };
    }

    fn take_format(&mut self, g: &mut Generator, stated: ImageFormat, format: Format) -> Option<()> {
        use Capability::*;
        let is_optional = format.bits == 16 && matches!(format.encoding, Encoding::Unorm | Encoding::Snorm);
        let is_extended = is_optional || (format.channels < 4 && (format.channels, format.bits) != (1, 32));
        let suits = match self.usage {
            Usage::Atomic => matches!(stated, ImageFormat::R32i | ImageFormat::R32ui),
            Usage::Attachment => !is_extended && format.encoding != Encoding::Snorm,
            Usage::Sampled => !is_optional,
            _ => !is_extended || (self.dim != Dim::DimBuffer && g.allows(StorageImageExtendedFormats)),
        };
        suits.then_some(())?;
        self.format = format;
        let is_stated = match self.usage {
            Usage::Atomic => true,
            Usage::Read | Usage::Written => {
                !g.sometimes("storage images without a format", 25)
                    || self.need(g, &[StorageImageReadWithoutFormat, StorageImageWriteWithoutFormat]).is_none()
            }
            _ => self.usage == Usage::Sampled && !is_extended && g.sometimes("sampled images with a format", 8),
        };
        if is_stated {
            self.stated = stated;
        }
        self.needs.extend((is_extended && self.is_storage()).then_some(StorageImageExtendedFormats));
        Some(())
    }

    fn draw_sampler(&mut self, g: &mut Generator) {
        let separate = if self.is_multisampled { Sampler::Absent } else { Sampler::Separate };
        self.sampler = g.pick(&[("combined samplers", Sampler::Combined), ("separate samplers", separate)]).1;
        self.depth = if g.sometimes("images that may hold depths", 12) { 2 } else { self.compares().into() };
        // Every device filters these.
        if self.texel().class == Class::Float && self.format.bits < 32 && g.sometimes("linear filters", 30) {
            self.filter = Filter::Linear;
        }
        if g.sometimes("repeating samplers", 40) {
            self.address = Address::Repeat;
        }
    }

    pub fn is_storage(&self) -> bool {
        matches!(self.usage, Usage::Read | Usage::Written | Usage::Atomic)
    }

    pub fn compares(&self) -> bool {
        self.usage == Usage::Compared
    }

    pub fn is_cube(&self) -> bool {
        self.dim == Dim::DimCube
    }

    /// The type of a whole texel in the shader.
    pub fn texel(&self) -> Num {
        let scalar = match self.format.encoding {
            Encoding::Signed => Num::INT,
            Encoding::Unsigned => Num::UINT,
            _ => Num::FLOAT,
        };
        scalar.with_lanes(4)
    }

    /// How many coordinates a texel has before its layer or face.
    pub fn axes(&self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D => 3,
            _ => 2,
        }
    }

    /// The bound of each integer coordinate.
    pub fn sides(&self) -> Vec<u32> {
        let layers = (self.is_arrayed || self.is_cube()).then_some(self.size[2]);
        self.size[..self.axes() as usize].iter().copied().chain(layers).collect()
    }

    pub fn elements(&self) -> u32 {
        match self.count {
            Count::One => 1,
            Count::Array(length) => length,
            Count::RuntimeArray => Descriptor::RUNTIME_LENGTH,
        }
    }

    /// What an index into an array of these needs if it is dynamic, and if it is not even uniform.
    pub fn indexing(&self) -> (Capability, Capability) {
        use Capability::*;
        match (self.dim, self.is_storage()) {
            (Dim::DimSubpassData, _) => (InputAttachmentArrayDynamicIndexing, InputAttachmentArrayNonUniformIndexing),
            (Dim::DimBuffer, false) => {
                (UniformTexelBufferArrayDynamicIndexing, UniformTexelBufferArrayNonUniformIndexing)
            }
            (Dim::DimBuffer, true) => {
                (StorageTexelBufferArrayDynamicIndexing, StorageTexelBufferArrayNonUniformIndexing)
            }
            (_, false) => (SampledImageArrayDynamicIndexing, SampledImageArrayNonUniformIndexing),
            (_, true) => (StorageImageArrayDynamicIndexing, StorageImageArrayNonUniformIndexing),
        }
    }
}
