//! `glslang -V --target-env vulkan1.N -S STAGE IN -o OUT`. The library keeps its tables of built-in symbols, which
//! take far longer to make than a shader does to compile.

#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr::null;

use super::{Exit, StandIn, read, set_once, unknown, write_words};
use crate::library::{Handle, Libraries, c_api, text};

/// `glslang_input_t`
#[repr(C)]
struct Input {
    language: c_int,
    stage: c_int,
    client: c_int,
    client_version: c_int,
    target_language: c_int,
    target_language_version: c_int,
    code: *const c_char,
    default_version: c_int,
    default_profile: c_int,
    force_default_version_and_profile: c_int,
    forward_compatible: c_int,
    messages: c_int,
    resource: *const c_void,
    callbacks_and_their_context: [*const c_void; 4],
}

/// `glslang_spv_options_t` differs between releases, but in all of them zeros ask for nothing.
type SpvOptions = [usize; 32];

c_api!(Api {
    fn glslang_initialize_process() -> c_int;
    fn glslang_default_resource() -> *const c_void;
    fn glslang_shader_create(*const Input) -> Handle;
    fn glslang_shader_delete(Handle);
    fn glslang_shader_set_options(Handle, c_int);
    fn glslang_shader_set_preamble(Handle, *const c_char);
    fn glslang_shader_set_preprocessed_code(Handle, *const c_char);
    fn glslang_shader_parse(Handle, *const Input) -> c_int;
    fn glslang_shader_get_info_log(Handle) -> *const c_char;
    fn glslang_program_create() -> Handle;
    fn glslang_program_delete(Handle);
    fn glslang_program_add_shader(Handle, Handle);
    fn glslang_program_link(Handle, c_int) -> c_int;
    fn glslang_program_map_io(Handle) -> c_int;
    fn glslang_program_get_info_log(Handle) -> *const c_char;
    fn glslang_program_SPIRV_generate_with_options(Handle, c_int, *mut SpvOptions);
    fn glslang_program_SPIRV_get_size(Handle) -> usize;
    fn glslang_program_SPIRV_get(Handle, *mut u32);
    fn glslang_program_SPIRV_get_messages(Handle) -> *const c_char;
});

/// In the order of `glslang_stage_t`.
const STAGES: [&str; 14] = [
    "vert", "tesc", "tese", "geom", "frag", "comp", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall", "task", "mesh",
];
/// Each with its minor version of SPIR-V.
const ENVIRONMENTS: [(&str, c_int); 4] = [("vulkan1.0", 0), ("vulkan1.1", 3), ("vulkan1.2", 5), ("vulkan1.3", 6)];

const SOURCE_GLSL: c_int = 1;
const CLIENT_VULKAN: c_int = 1;
const TARGET_SPV: c_int = 1;
const NO_PROFILE: c_int = 1;
const SPV_AND_VULKAN_RULES: c_int = 1 << 3 | 1 << 4;
const AUTO_MAP_BINDINGS: c_int = 1 << 0;
const AUTO_MAP_LOCATIONS: c_int = 1 << 1;
const VULKAN_RULES_RELAXED: c_int = 1 << 2;

const COMPILE_FAILED: u8 = 2;
const LINK_FAILED: u8 = 3;

/// With these a source depends on its file's name, which the C interface does not take.
const NAMING_FILES: [&str; 4] = ["GL_GOOGLE_", "GL_ARB_shading_language_include", "__FILE__", "#line"];

struct Job<'a> {
    input: &'a str,
    output: &'a str,
    stage: c_int,
    vulkan_minor: c_int,
    spirv_minor: c_int,
    options: c_int,
    /// Lines that come before the source.
    preamble: CString,
}

impl Job<'_> {
    fn parse(args: &[String]) -> Result<Job<'_>, String> {
        let (mut input, mut output, mut stage, mut env, mut options) = (None, None, None, None, 0);
        let mut preamble = String::new();
        let mut args = args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            match arg {
                // An environment of Vulkan implies it.
                "-V" => {}
                "-o" => set_once(&mut output, args.next())?,
                "-S" => set_once(&mut stage, args.next())?,
                "--target-env" => set_once(&mut env, args.next())?,
                "--auto-map-bindings" | "--amb" => options |= AUTO_MAP_BINDINGS,
                "--auto-map-locations" | "--aml" => options |= AUTO_MAP_LOCATIONS,
                "-R" => options |= VULKAN_RULES_RELAXED,
                _ if let Some(name) = arg.strip_prefix("-U").filter(|name| !name.is_empty()) => {
                    preamble += &format!("#undef {name}\n");
                }
                // By these endings the program reads another language, or its limits.
                _ if arg.ends_with(".hlsl") || arg.ends_with(".conf") => return Err(unknown(arg)),
                _ => set_once(&mut input, Some(arg))?,
            }
        }
        let (input, output) = input.zip(output).ok_or("no input or no output is given")?;
        let (stage, _) = (0..).zip(STAGES).find(|(_, name)| Some(*name) == stage).ok_or_else(|| unknown("-S"))?;
        let env = (0..).zip(ENVIRONMENTS).find(|(_, (name, _))| Some(*name) == env);
        let (vulkan_minor, (_, spirv_minor)) = env.ok_or_else(|| unknown("--target-env"))?;
        let preamble = CString::new(preamble).map_err(|error| error.to_string())?;
        Ok(Job { input, output, stage, vulkan_minor, spirv_minor, options, preamble })
    }

    /// The program names the file where the library says "0".
    fn with_file_name(&self, log: &str) -> String {
        let renamed = |line: &str| match line.split_once(" 0:") {
            Some((level @ ("ERROR:" | "WARNING:"), rest)) => format!("{level} {}:{rest}", self.input),
            _ => line.to_owned(),
        };
        log.split_inclusive('\n').map(renamed).collect()
    }
}

pub(super) struct Glslang(Api);

impl Glslang {
    pub(super) fn new(libraries: &Libraries) -> Result<Glslang, String> {
        let api = Api::load(libraries)?;
        // SAFETY: it takes nothing.
        let is_ready = unsafe { (api.glslang_initialize_process)() } != 0;
        if is_ready { Ok(Glslang(api)) } else { Err("glslang does not start".into()) }
    }

    /// Gives the module too, unless it fails.
    fn compile(&self, job: &Job, source: &CString) -> (Exit, Option<Vec<u32>>) {
        let api = &self.0;
        // SAFETY: `input`, `job` and `source` outlive the shader, which outlives the program. Logs are copied at once, and
        // the module's buffer has the size that the library asks for.
        unsafe {
            let input = Input {
                language: SOURCE_GLSL,
                stage: job.stage,
                client: CLIENT_VULKAN,
                client_version: 1 << 22 | job.vulkan_minor << 12,
                target_language: TARGET_SPV,
                target_language_version: 1 << 16 | job.spirv_minor << 8,
                code: source.as_ptr(),
                default_version: 100,
                default_profile: NO_PROFILE,
                force_default_version_and_profile: 0,
                forward_compatible: 0,
                messages: SPV_AND_VULKAN_RULES,
                resource: (api.glslang_default_resource)(),
                callbacks_and_their_context: [null(); 4],
            };
            let (shader, program) = ((api.glslang_shader_create)(&input), (api.glslang_program_create)());
            (api.glslang_shader_set_options)(shader, job.options);
            (api.glslang_shader_set_preamble)(shader, job.preamble.as_ptr());
            // Parsing preprocesses too, and the program does no more.
            (api.glslang_shader_set_preprocessed_code)(shader, source.as_ptr());
            let is_compiled = (api.glslang_shader_parse)(shader, &input) != 0;
            (api.glslang_program_add_shader)(program, shader);
            let is_linked = (api.glslang_program_link)(program, SPV_AND_VULKAN_RULES) != 0;
            let is_mapped = (api.glslang_program_map_io)(program) != 0;

            let mut printed = format!("{}\n", job.input);
            for log in [(api.glslang_shader_get_info_log)(shader), (api.glslang_program_get_info_log)(program)] {
                let log = text(log);
                if !log.is_empty() {
                    printed += &(job.with_file_name(&log) + "\n");
                }
            }
            let (status, module) = if is_compiled && is_linked && is_mapped {
                (api.glslang_program_SPIRV_generate_with_options)(program, job.stage, &mut [0; _]);
                let mut words = vec![0; (api.glslang_program_SPIRV_get_size)(program)];
                (api.glslang_program_SPIRV_get)(program, words.as_mut_ptr());
                printed.insert_str(0, &text((api.glslang_program_SPIRV_get_messages)(program)));
                (0, Some(words))
            } else {
                printed.insert_str(0, "SPIR-V is not generated for failed compile or link\n");
                (if is_compiled { LINK_FAILED } else { COMPILE_FAILED }, None)
            };
            (api.glslang_program_delete)(program);
            (api.glslang_shader_delete)(shader);
            (Exit { status, printed }, module)
        }
    }
}

impl StandIn for Glslang {
    fn run(&mut self, args: &[String]) -> Result<Exit, String> {
        let job = Job::parse(args)?;
        let source = String::from_utf8(read(job.input)?).map_err(|error| error.to_string())?;
        if source.starts_with('\u{feff}') || NAMING_FILES.iter().any(|word| source.contains(word)) {
            return Err("the source needs the program's way of reading files".into());
        }
        let (exit, module) = self.compile(&job, &CString::new(source).map_err(|error| error.to_string())?);
        module.map(|words| write_words(job.output, &words)).transpose()?;
        Ok(exit)
    }
}
