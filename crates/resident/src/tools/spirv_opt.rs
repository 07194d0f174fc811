//! `spirv-opt --target-env=ENV FLAGS... IN -o OUT`

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int};
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use super::spirv_tools::{Binary, Common, Handle, read_module};
use super::{Exit, StandIn, set_once, unknown, write_words};
use crate::library::{CStrings, Libraries, c_api, text};

/// `spv_position_t`
#[repr(C)]
struct Position {
    line: usize,
    column: usize,
    index: usize,
}

type Consumer = unsafe extern "C" fn(c_int, *const c_char, *const Position, *const c_char);

c_api!(Api {
    fn spvOptimizerCreate(c_int) -> Handle;
    fn spvOptimizerDestroy(Handle);
    fn spvOptimizerSetMessageConsumer(Handle, Consumer);
    fn spvOptimizerRegisterPassesFromFlags(Handle, *const *const c_char, usize) -> bool;
    fn spvOptimizerRun(Handle, *const u32, usize, *mut *mut Binary, Handle) -> c_int;
    fn spvOptimizerOptionsCreate() -> Handle;
    fn spvOptimizerOptionsDestroy(Handle);
    fn spvOptimizerOptionsSetValidatorOptions(Handle, Handle);
    fn spvBinaryDestroy(*mut Binary);
});

/// The library knows these, but the program does more for the first, and the second sets a global variable. The
/// library itself refuses the flags that only the program knows.
const NOT_THE_SAME: [&str; 2] = ["--legalize-hlsl", "--loop-peeling-threshold"];

/// What the program would have on its standard output and error. A consumer is given no pointer of ours.
static PRINTED: Mutex<[String; 2]> = Mutex::new([String::new(), String::new()]);

unsafe extern "C" fn consume(level: c_int, _: *const c_char, position: *const Position, message: *const c_char) {
    let (stream, word) = match level {
        0..=2 => (1, "error"),
        3 => (0, "warning"),
        4 => (0, "info"),
        _ => return,
    };
    // SAFETY: the library gives a position and a C string.
    let (index, message) = unsafe { (position.as_ref().map_or(0, |position| position.index), text(message)) };
    PRINTED.lock().unwrap_or_else(PoisonError::into_inner)[stream] += &format!("{word}: line {index}: {message}\n");
}

pub(super) struct SpirvOpt {
    api: Api,
    common: Common,
}

impl SpirvOpt {
    pub(super) fn new(libraries: &Libraries) -> Result<SpirvOpt, String> {
        Ok(SpirvOpt { api: Api::load(libraries)?, common: Common::new(libraries)? })
    }
}

impl StandIn for SpirvOpt {
    fn run(&mut self, args: &[String]) -> Result<Exit, String> {
        let (mut env, mut input, mut output, mut passes) = (None, None, None, Vec::new());
        let mut validator = self.common.validator_options();
        let mut args = args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            match arg.split_once('=').unwrap_or((arg, "")) {
                ("--target-env", name) => set_once(&mut env, Some(name))?,
                (flag, _) if NOT_THE_SAME.contains(&flag) => return Err(unknown(arg)),
                _ if arg == "-o" => set_once(&mut output, args.next())?,
                _ if validator.take(arg) => {}
                _ if arg.starts_with('-') => passes.push(arg),
                _ => set_once(&mut input, Some(arg))?,
            }
        }
        let (env, words, passes) = (self.common.env(env)?, read_module(input)?, CStrings::new(&passes)?);
        let output = output.ok_or("no output is given")?;

        let api = &self.api;
        // SAFETY: each object is destroyed once, after its last use, and the result is copied before that.
        let (are_passes, optimised) = unsafe {
            let (optimizer, options) = ((api.spvOptimizerCreate)(env), (api.spvOptimizerOptionsCreate)());
            (api.spvOptimizerSetMessageConsumer)(optimizer, consume);
            (api.spvOptimizerOptionsSetValidatorOptions)(options, validator.handle);
            let flags = &passes.pointers;
            let are_passes = (api.spvOptimizerRegisterPassesFromFlags)(optimizer, flags.as_ptr(), flags.len());
            let mut result = null_mut();
            if are_passes {
                (api.spvOptimizerRun)(optimizer, words.as_ptr(), words.len(), &mut result, options);
            }
            let optimised = result.as_ref().map(|it| std::slice::from_raw_parts(it.code, it.word_count).to_vec());
            (api.spvBinaryDestroy)(result);
            (api.spvOptimizerOptionsDestroy)(options);
            (api.spvOptimizerDestroy)(optimizer);
            (are_passes, optimised)
        };
        let printed = std::mem::take(&mut *PRINTED.lock().unwrap_or_else(PoisonError::into_inner)).concat();
        if !are_passes {
            return Err(printed);
        }
        // When it fails, the program writes what it was given.
        write_words(output, optimised.as_ref().unwrap_or(&words))?;
        Ok(Exit { status: optimised.is_none().into(), printed })
    }
}
