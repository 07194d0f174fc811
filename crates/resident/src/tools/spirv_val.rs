//! `spirv-val --target-env ENV [RELAXATIONS] IN`, for a module that it accepts. An objection is left to the program.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::ptr::null_mut;

use super::spirv_tools::{Binary, Common, read_module};
use super::{Exit, StandIn, set_once};
use crate::library::{Handle, Libraries, c_api};

c_api!(Api {
    fn spvContextCreate(c_int) -> Handle;
    fn spvContextDestroy(Handle);
    fn spvValidateWithOptions(Handle, Handle, *const Binary, *mut Handle) -> c_int;
    fn spvDiagnosticDestroy(Handle);
});

pub(super) struct SpirvVal {
    api: Api,
    common: Common,
}

impl SpirvVal {
    pub(super) fn new(libraries: &Libraries) -> Result<SpirvVal, String> {
        Ok(SpirvVal { api: Api::load(libraries)?, common: Common::new(libraries)? })
    }
}

impl StandIn for SpirvVal {
    fn run(&mut self, args: &[String]) -> Result<Exit, String> {
        let (mut env, mut input, mut options) = (None, None, self.common.validator_options());
        let mut args = args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            match arg {
                "--target-env" => set_once(&mut env, args.next())?,
                _ if options.take(arg) => {}
                _ => set_once(&mut input, Some(arg))?,
            }
        }
        let (env, words) = (self.common.env(env)?, read_module(input)?);
        let binary = Binary { code: words.as_ptr(), word_count: words.len() };
        // SAFETY: the context and the diagnostic are destroyed once, after their last use, and `words` outlives them.
        let has_nothing_to_say = unsafe {
            let context = (self.api.spvContextCreate)(env);
            if context.is_null() {
                return Err("the environment is no longer supported".into());
            }
            let mut diagnostic = null_mut();
            let result = (self.api.spvValidateWithOptions)(context, options.handle, &binary, &mut diagnostic);
            (self.api.spvDiagnosticDestroy)(diagnostic);
            (self.api.spvContextDestroy)(context);
            result == 0 && diagnostic.is_null()
        };
        if has_nothing_to_say { Ok(Exit { status: 0, printed: String::new() }) } else { Err("it objects".into()) }
    }
}
