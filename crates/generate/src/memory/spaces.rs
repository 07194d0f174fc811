//! The kinds of memory, and what each allows.

use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Function,
    Private,
    Workgroup,
    Uniform,
    /// Among the push constants.
    Pushed,
    /// A storage buffer that is only read.
    ReadOnly,
    Storage,
    /// Memory that is reached by its address.
    Physical,
}

/// What holds for every pointer into one variable.
#[derive(Clone, Copy)]
pub struct Space {
    pub home: Home,
    pub class: StorageClass,
    pub is_writable: bool,
    pub is_laid_out: bool,
    /// Invocations pass values through it.
    pub is_shared: bool,
    pub is_untyped: bool,
    pub is_non_uniform: bool,
    /// Its pointers must be plain access chains: it is restricted, say, or one of an array of buffers.
    pub is_pinned: bool,
}

impl Space {
    /// If the stage and the target have it.
    pub fn of(g: &mut Generator, home: Home) -> Option<Space> {
        let class = match home {
            Home::Function => StorageClass::Function,
            Home::Private => StorageClass::Private,
            Home::Workgroup => g.has_workgroup().then_some(StorageClass::Workgroup)?,
            Home::Uniform => StorageClass::Uniform,
            Home::Pushed => StorageClass::PushConstant,
            Home::ReadOnly => g.storage_buffer().0,
            Home::Storage => g.may_store().then(|| g.storage_buffer().0)?,
            Home::Physical => {
                (g.version() >= Version::V1_3).then_some(())?;
                g.require(&[Capability::PhysicalStorageBufferAddresses])?;
                g.addressing = spirv::AddressingModel::PhysicalStorageBuffer64;
                StorageClass::PhysicalStorageBuffer
            }
        };
        let (is_writable, is_laid_out) = match home {
            Home::Function | Home::Private => (true, false),
            Home::Workgroup => (true, g.memory.has_workgroup_blocks),
            Home::Uniform | Home::Pushed | Home::ReadOnly => (false, true),
            Home::Storage | Home::Physical => (g.may_store(), true),
        };
        let (is_shared, is_untyped, is_non_uniform, is_pinned) = Default::default();
        Some(Space { home, class, is_writable, is_laid_out, is_shared, is_untyped, is_non_uniform, is_pinned })
    }

    /// Any of these, by its name.
    pub fn draw(g: &mut Generator, homes: &[Home]) -> Option<Space> {
        const HOMES: [(crate::Construct, u32, Home); 8] = [
            ("data in function variables", 10, Home::Function),
            ("data in private variables", 5, Home::Private),
            ("data in workgroup memory", 5, Home::Workgroup),
            ("data in uniform buffers", 3, Home::Uniform),
            ("data in push constants", 2, Home::Pushed),
            ("data in read-only buffers", 2, Home::ReadOnly),
            ("data in storage buffers", 8, Home::Storage),
            ("data at addresses", 2, Home::Physical),
        ];
        g.first_that(&HOMES, |g, &(.., home)| homes.contains(&home).then(|| Space::of(g, home))?)
    }

    /// Whether other invocations could see it, as they must for an atomic.
    pub fn is_visible(self) -> bool {
        self.is_writable && !matches!(self.home, Home::Function | Home::Private)
    }

    pub fn is_storage(self) -> bool {
        matches!(self.home, Home::ReadOnly | Home::Storage | Home::Physical)
    }

    pub fn block_decoration(self, g: &Generator) -> Decoration {
        if matches!(self.home, Home::ReadOnly | Home::Storage) { g.storage_buffer().1 } else { Decoration::Block }
    }

    /// Declares what it needs to hold such a number, if the target has that.
    pub fn admit(self, g: &mut Generator, num: Num) -> Option<()> {
        use Capability::*;
        let [for_bytes, for_shorts] = match self.home {
            _ if !self.is_laid_out || num.width >= 32 => return Some(()),
            Home::Workgroup => {
                [WorkgroupMemoryExplicitLayout8BitAccessKHR, WorkgroupMemoryExplicitLayout16BitAccessKHR]
            }
            Home::Uniform => [UniformAndStorageBuffer8BitAccess, UniformAndStorageBuffer16BitAccess],
            // What finds no room there goes in a buffer.
            Home::Pushed => Space { home: Home::ReadOnly, ..self }
                .admit(g, num)
                .map(|()| [StoragePushConstant8, StoragePushConstant16])?,
            _ => [StorageBuffer8BitAccess, StorageBuffer16BitAccess],
        };
        match num.width {
            8 if g.version() >= Version::V1_3 => g.require(&[for_bytes]),
            16 => g.require(&[for_shorts]),
            _ => None,
        }
    }
}

/// A few types that all these spaces can hold. With few, the parts of an aggregate are often alike.
pub fn palette(g: &mut Generator, spaces: &[Space]) -> Vec<Num> {
    let draw = |_| {
        let num =
            if g.sometimes("Booleans in aggregates", 6) { Num::BOOL.with_lanes(g.lane_count()) } else { g.any_num() };
        let fits = spaces.iter().all(|space| space.admit(g, num).is_some());
        if fits { num } else { Num::UINT.with_lanes(num.lanes) }
    };
    (0..3).map(draw).collect::<Vec<_>>()[..1 + g.below(3) as usize].to_vec()
}
