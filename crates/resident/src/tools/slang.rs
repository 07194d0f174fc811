//! `slangc ARGUMENTS...`. The library reads the arguments and writes the files itself, and keeps its core module.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

use super::{Exit, StandIn};
use crate::library::{CStrings, Handle, Libraries, c_api, text};

/// `SlangGlobalSessionDesc`
#[repr(C)]
struct SessionDescription {
    structure_size: u32,
    api_version: u32,
    min_language_version: u32,
    enable_glsl: bool,
    reserved: [u32; 16],
}

c_api!(Api {
    fn slang_createGlobalSession2(*const SessionDescription, *mut Handle) -> i32;
    fn spCreateCompileRequest(Handle) -> Handle;
    fn spDestroyCompileRequest(Handle);
    fn spSetDiagnosticCallback(Handle, unsafe extern "C" fn(*const c_char, *mut c_void), *mut c_void);
    // `spSetCommandLineCompilerMode`, which has C++ linkage. Without it, no file is written.
    fn _Z28spSetCommandLineCompilerModePN5slang15ICompileRequestE(Handle);
    fn spProcessCommandLineArguments(Handle, *const *const c_char, c_int) -> i32;
    fn spCompile(Handle) -> i32;
});

const BAD_ARGUMENTS: u8 = 1;
const COMPILE_FAILED: u8 = 255;

/// With no `-o`, or with `-`, the library uses the standard streams. The other flags change the session for good.
pub(super) fn can_stay_for(args: &[String]) -> bool {
    let lasts = |flag: &str| flag.ends_with("-path") || flag.contains("core-module") || flag.contains("downstream");
    args.iter().any(|arg| arg == "-o") && !args.iter().any(|arg| arg == "-" || arg.starts_with('-') && lasts(arg))
}

unsafe extern "C" fn append(message: *const c_char, printed: *mut c_void) {
    // SAFETY: the library gives a C string, and the pointer that it was given.
    unsafe { (*printed.cast::<String>()).push_str(&text(message)) }
}

pub(super) struct Slang {
    api: Api,
    session: Handle,
}

impl Slang {
    pub(super) fn new(libraries: &Libraries) -> Result<Slang, String> {
        let (api, mut session) = (Api::load(libraries)?, null_mut());
        let description = SessionDescription {
            structure_size: size_of::<SessionDescription>() as u32,
            api_version: 0,
            min_language_version: 2025,
            enable_glsl: true,
            reserved: [0; _],
        };
        // SAFETY: both pointers are to live values of the right types.
        let result = unsafe { (api.slang_createGlobalSession2)(&description, &mut session) };
        if result < 0 { Err(format!("Slang does not start: error {result:#x}")) } else { Ok(Slang { api, session }) }
    }
}

impl StandIn for Slang {
    fn run(&mut self, args: &[String]) -> Result<Exit, String> {
        let (api, words, mut printed) = (&self.api, CStrings::new(args)?, String::new());
        let count = c_int::try_from(args.len()).map_err(|error| error.to_string())?;
        // SAFETY: `printed` and `words` outlive the request, which is destroyed once, after its last use.
        let status = unsafe {
            let request = (api.spCreateCompileRequest)(self.session);
            if request.is_null() {
                return Err("Slang takes no request".into());
            }
            (api.spSetDiagnosticCallback)(request, append, (&raw mut printed).cast());
            (api._Z28spSetCommandLineCompilerModePN5slang15ICompileRequestE)(request);
            let status = if (api.spProcessCommandLineArguments)(request, words.pointers.as_ptr(), count) < 0 {
                BAD_ARGUMENTS
            } else if (api.spCompile)(request) < 0 {
                COMPILE_FAILED
            } else {
                0
            };
            (api.spDestroyCompileRequest)(request);
            status
        };
        Ok(Exit { status, printed })
    }
}
