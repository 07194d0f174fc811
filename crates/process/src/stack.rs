//! Where a child was when it crashed.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// The file's name without folders. `None` for memory of no file, such as code compiled at run time, and for an
    /// address that is not mapped.
    pub library: Option<String>,
    /// The address as the file itself numbers it, so the same in every run: that of the instruction which got the
    /// signal, or else the return address. Zero without a library.
    pub offset: u64,
    /// Such as `spvtools::opt::Loop::IsLCSSA`: without parameters, template arguments, hashes or the suffixes of
    /// compilers, so that it survives a rebuild. `None` unless a symbol covers the address.
    pub function: Option<String>,
}

/// The stack of the thread that got a fatal signal. Where a handler caught a fault and then ended the process, it is
/// the fault's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stack {
    /// Innermost first, and at most 256.
    pub frames: Vec<Frame>,
    /// Whether the kernel raised the signal for an instruction, as opposed to `kill`, `raise` or `abort`.
    pub is_fault: bool,
    /// Whether there were more frames, as in a stack overflow.
    pub is_cut: bool,
}
