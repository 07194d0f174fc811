//! A logical device, and the objects that one request makes on it.

use std::cell::RefCell;
use std::ops::Deref;

use ash::vk;

use super::features::Enabled;
use super::{Gpu, Result, unsupported};

pub(super) struct Device {
    pub(super) enabled: Enabled,
    vk: ash::Device,
    family: u32,
    family_flags: vk::QueueFlags,
}

impl Device {
    pub(super) fn new(gpu: &Gpu, enabled: Enabled) -> Result<Device> {
        // SAFETY: the handle came from this instance.
        let families = unsafe { gpu.instance.vk.get_physical_device_queue_family_properties(gpu.handle) };
        let families = (0..).zip(families.iter().map(|family| family.queue_flags));
        let computing = families.filter(|(_, flags)| flags.contains(vk::QueueFlags::COMPUTE));
        let Some((family, family_flags)) = computing.min_by_key(|(_, flags)| !flags.contains(vk::QueueFlags::GRAPHICS))
        else {
            return unsupported("a queue for compute work");
        };
        let mut chain = enabled.chain();
        let extensions: Vec<_> = enabled.extensions.iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        info.p_next = chain.link().cast();
        // SAFETY: everything that `info` points to outlives the call.
        let vk = unsafe { gpu.instance.vk.create_device(gpu.handle, &info, None)? };
        Ok(Device { enabled, vk, family, family_flags })
    }

    pub(super) fn can_draw(&self) -> bool {
        self.family_flags.contains(vk::QueueFlags::GRAPHICS)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: a `Job` borrows the device, so all its objects are gone.
        unsafe { self.vk.destroy_device(None) };
    }
}

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);
type Cleanup = Box<dyn FnOnce(&ash::Device)>;

/// Owns the objects of one request, and destroys them in reverse order. It dereferences to the device's functions.
///
/// The `unsafe` calls through it all rest on this: their handles were made by the same job, so they are live and
/// belong to its device, and only one thread uses them.
pub(super) struct Job<'a> {
    pub(super) gpu: &'a Gpu,
    cleanups: RefCell<Vec<Cleanup>>,
}

impl<'a> Job<'a> {
    pub(super) fn new(gpu: &'a Gpu) -> Job<'a> {
        Job { gpu, cleanups: RefCell::default() }
    }

    pub(super) fn own<T: Copy + 'static>(&self, object: T, destroy: Destroy<T>) -> T {
        // SAFETY: this runs once, when the job ends, and `submit` leaves no work pending.
        self.cleanups.borrow_mut().push(Box::new(move |device| unsafe { destroy(device, object, None) }));
        object
    }

    /// A command buffer that is being recorded.
    pub(super) fn begin(&self) -> Result<vk::CommandBuffer> {
        // SAFETY: see `Job`.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.gpu.device().family);
            let pool = self.own(self.create_command_pool(&info, None)?, ash::Device::destroy_command_pool);
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = self.allocate_command_buffers(&info)?[0];
            self.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            Ok(commands)
        }
    }

    /// Makes everything so far visible to everything after, on the device and on the host.
    pub(super) fn barrier(&self, commands: vk::CommandBuffer) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | Access::HOST_READ);
        let (before, after) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
        // SAFETY: see `Job`.
        unsafe { self.cmd_pipeline_barrier(commands, before, after, Default::default(), &[barrier], &[], &[]) };
    }

    /// Runs the commands to their end. The parent process keeps the time.
    pub(super) fn submit(&self, commands: vk::CommandBuffer) -> Result<()> {
        // SAFETY: see `Job`.
        unsafe {
            self.end_command_buffer(commands)?;
            let queue = self.get_device_queue(self.gpu.device().family, 0);
            self.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&[commands])], vk::Fence::null())?;
            Ok(self.queue_wait_idle(queue)?)
        }
    }
}

/// The commands of a job. They are submitted only when the host needs to touch what they use.
pub(super) struct Queue<'a> {
    job: &'a Job<'a>,
    pending: Option<vk::CommandBuffer>,
}

impl<'a> Queue<'a> {
    pub(super) fn new(job: &'a Job) -> Queue<'a> {
        Queue { job, pending: None }
    }

    /// Where to record commands that see all that the ones before have written.
    pub(super) fn next(&mut self) -> Result<vk::CommandBuffer> {
        let commands = self.pending.map_or_else(|| self.job.begin(), Ok)?;
        self.job.barrier(commands);
        Ok(*self.pending.insert(commands))
    }

    /// Waits for all that is recorded.
    pub(super) fn finish(&mut self) -> Result<()> {
        let Some(commands) = self.pending.take() else { return Ok(()) };
        self.job.barrier(commands);
        self.job.submit(commands)
    }
}

impl Deref for Job<'_> {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.gpu.device().vk
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.cleanups.take().into_iter().rev().for_each(|cleanup| cleanup(self));
    }
}
