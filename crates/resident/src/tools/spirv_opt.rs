//! `spirv-opt --target-env=ENV FLAGS... IN -o OUT`

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int};
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use super::spirv_tools::{Binary, Common, ValidatorOptions, read_module};
use super::{Exit, StandIn, set_once, unknown, write_words};
use crate::library::{CStrings, Handle, Libraries, c_api, text};

/// `spv_position_t`
#[repr(C)]
struct Position {
    line: usize,
    column: usize,
    index: usize,
}

type Consumer = unsafe extern "C" fn(c_int, *const c_char, *const Position, *const c_char);

type Register = unsafe extern "C" fn(Handle, *const *const c_char, usize) -> bool;

/// Some releases of the program, such as 2025.1, always preserve the interface, and others only if they are asked to.
const REGISTERS: [&str; 2] =
    ["spvOptimizerRegisterPassesFromFlags", "spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface"];

/// A vertex shader with an input that it does not use, which tells those releases apart.
#[rustfmt::skip]
const PROBE: &[u32] = &[
    0x0723_0203, 0x1_0000, 0, 8, 0,
    0x2_0011, 1,                // OpCapability Shader
    0x3_000e, 0, 1,             // OpMemoryModel Logical GLSL450
    0x5_000f, 0, 1, 0x6d, 2,    // OpEntryPoint Vertex %1 "m" %2
    0x4_0047, 2, 30, 0,         // OpDecorate %2 Location 0
    0x2_0013, 3,                // %3 = OpTypeVoid
    0x3_0021, 4, 3,             // %4 = OpTypeFunction %3
    0x3_0016, 5, 32,            // %5 = OpTypeFloat 32
    0x4_0020, 6, 1, 5,          // %6 = OpTypePointer Input %5
    0x4_003b, 6, 2, 1,          // %2 = OpVariable %6 Input
    0x5_0036, 3, 1, 0, 4,       // %1 = OpFunction %3 None %4
    0x2_00f8, 7,                // %7 = OpLabel
    0x1_00fd, 0x1_0038,         // OpReturn, OpFunctionEnd
];

c_api!(Api {
    fn spvOptimizerCreate(c_int) -> Handle;
    fn spvOptimizerDestroy(Handle);
    fn spvOptimizerSetMessageConsumer(Handle, Consumer);
    fn spvOptimizerRun(Handle, *const u32, usize, *mut *mut Binary, Handle) -> c_int;
    fn spvOptimizerOptionsCreate() -> Handle;
    fn spvOptimizerOptionsDestroy(Handle);
    fn spvOptimizerOptionsSetValidatorOptions(Handle, Handle);
    fn spvBinaryDestroy(*mut Binary);
});

/// The library knows these, but the program does more for the first, and the second sets a global variable. The
/// library itself refuses the flags that only the program knows.
const NOT_THE_SAME: [&str; 2] = ["--legalize-hlsl", "--loop-peeling-threshold"];

/// What the program would have printed. It is global because a consumer is given no pointer of ours.
static PRINTED: Mutex<Printed> = Mutex::new(Printed { stdout: String::new(), stderr: String::new() });

#[derive(Default)]
struct Printed {
    stdout: String,
    stderr: String,
}

unsafe extern "C" fn consume(level: c_int, _: *const c_char, position: *const Position, message: *const c_char) {
    let mut printed = PRINTED.lock().unwrap_or_else(PoisonError::into_inner);
    let (stream, word) = match level {
        0..=2 => (&mut printed.stderr, "error"),
        3 => (&mut printed.stdout, "warning"),
        4 => (&mut printed.stdout, "info"),
        _ => return,
    };
    // SAFETY: the library gives a position and a C string.
    let (index, message) = unsafe { (position.as_ref().map_or(0, |position| position.index), text(message)) };
    *stream += &format!("{word}: line {index}: {message}\n");
}

pub(super) struct SpirvOpt {
    api: Api,
    common: Common,
    register: Register,
}

impl SpirvOpt {
    /// It is an error if the library cannot be made to do to [`PROBE`] what `program` does.
    pub(super) fn new(program: &Path, libraries: &Libraries) -> Result<SpirvOpt, String> {
        let expected = probe(program).map_err(|error| error.to_string())?;
        for name in REGISTERS {
            // SAFETY: both have this type in `libspirv.h`.
            let register = unsafe { libraries.function(name) }?;
            let it = SpirvOpt { api: Api::load(libraries)?, common: Common::new(libraries)?, register };
            let (optimised, _) = it.optimise(Some("vulkan1.1"), &["-O"], &it.common.validator_options(), PROBE)?;
            if optimised.is_some_and(|words| bytemuck::cast_slice::<_, u8>(&words) == expected) {
                return Ok(it);
            }
        }
        Err("the library does not do what the program does".into())
    }

    /// Gives the module, unless the optimiser fails, and its messages.
    fn optimise(
        &self,
        env: Option<&str>,
        passes: &[&str],
        validator: &ValidatorOptions,
        words: &[u32],
    ) -> Result<(Option<Vec<u32>>, String), String> {
        let (api, env, passes) = (&self.api, self.common.env(env)?, CStrings::new(passes)?);
        // SAFETY: each object is destroyed once, after its last use, and the result is copied before that.
        let (are_passes, optimised) = unsafe {
            let (optimizer, options) = ((api.spvOptimizerCreate)(env), (api.spvOptimizerOptionsCreate)());
            (api.spvOptimizerSetMessageConsumer)(optimizer, consume);
            (api.spvOptimizerOptionsSetValidatorOptions)(options, validator.handle);
            let flags = &passes.pointers;
            let are_passes = (self.register)(optimizer, flags.as_ptr(), flags.len());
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
        let Printed { stdout, stderr } = std::mem::take(&mut *PRINTED.lock().unwrap_or_else(PoisonError::into_inner));
        let printed = stdout + &stderr;
        if are_passes { Ok((optimised, printed)) } else { Err(printed) }
    }
}

fn probe(program: &Path) -> io::Result<Vec<u8>> {
    let (input, mut feed) = io::pipe()?;
    // It is far shorter than a pipe's buffer.
    feed.write_all(bytemuck::cast_slice(PROBE))?;
    drop(feed);
    Ok(Command::new(program).args(["--target-env=vulkan1.1", "-O", "-", "-o", "-"]).stdin(input).output()?.stdout)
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
        let (words, output) = (read_module(input)?, output.ok_or("no output is given")?);
        let (optimised, printed) = self.optimise(env, &passes, &validator, &words)?;
        // When it fails, the program writes what it was given.
        write_words(output, optimised.as_ref().unwrap_or(&words))?;
        Ok(Exit { status: optimised.is_none().into(), printed })
    }
}
