//! The built-in naga. It runs in a child process like any other compiler, since it may panic or never end.

use std::error::Error;
use std::fmt;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use naga::back::{glsl, hlsl, msl, pipeline_constants, spv, wgsl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, front};

/// The hidden command under which `spirv-morph` must call [`compile`], with its arguments in the same order.
pub const COMMAND: &str = "naga";

/// naga has no combined image samplers, but only calls the id of a loaded one invalid. Its profile lists these words.
const COMBINED_SAMPLER: &str = "a combined image sampler";

/// How an error of its validator starts. Its profile has these words too.
const VALIDATING: &str = "validating what was read";

/// Reads SPIR-V, or WGSL from a file with that extension. The error's first line names the stage and the innermost
/// cause, and so tells one bug from another.
pub fn compile(language: &str, input: &Path, output: &Path) -> Result<(), String> {
    let is_wgsl = input.extension().is_some_and(|extension| extension == "wgsl");
    let module = if is_wgsl { read_wgsl(input)? } else { read_spirv(input)? };
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(|error| explain(VALIDATING, error.as_inner()))?;
    let (module, info) = pipeline_constants::process_overrides(&module, &info, None, &Default::default())
        .map_err(|error| explain("setting overrides", &error))?;
    let mut file = BufWriter::new(File::create(output).map_err(|error| format!("{}: {error}", output.display()))?);
    write(language, &module, &info, &mut file).map_err(|error| explain(&format!("writing {language}"), &*error))?;
    file.flush().map_err(|error| format!("{}: {error}", output.display()))
}

fn read_spirv(input: &Path) -> Result<Module, String> {
    let bytes = files::read(input).map_err(|error| error.to_string())?;
    let options = front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
    front::spv::parse_u8_slice(&bytes, &options).map_err(|error| match error {
        front::spv::Error::InvalidId(id) => {
            let words = ir::binary::words(&bytes).unwrap_or_default();
            format!("reading SPIR-V: InvalidId of {}\n  {error}", describe(&words, ir::Id(id)))
        }
        _ => explain("reading SPIR-V", &error),
    })
}

fn read_wgsl(input: &Path) -> Result<Module, String> {
    let text = files::read_text(input).map_err(|error| error.to_string())?;
    front::wgsl::parse_str(&text).map_err(|error| {
        format!(
            "reading WGSL: {}\n{}",
            error.message(),
            error.emit_to_string_with_path(&text, &input.to_string_lossy())
        )
    })
}

/// What naga's own command line has printed, after a line that gives the cause as [`compile`] does.
pub(crate) fn with_cause_first(printed: &str, module: &[u32]) -> String {
    let id = printed.lines().find_map(|line| line.strip_prefix("invalid id %")?.trim().parse().ok());
    let innermost = printed.lines().rfind(|line| line.starts_with('\t')).map(|line| line.trim().trim_end_matches(':'));
    let cause = match (id, innermost) {
        (Some(id), _) => format!("invalid id of {}", describe(module, ir::Id(id))),
        (_, Some(innermost)) if printed.contains(" is invalid: ") => format!("{VALIDATING}: {innermost}"),
        (_, Some(innermost)) => innermost.into(),
        _ => return printed.into(),
    };
    format!("error: {cause}\n{printed}")
}

/// Text goes to the file as it is made, so that text without end shows as that.
struct Text<'a>(&'a mut dyn Write);

impl fmt::Write for Text<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write_all(text.as_bytes()).map_err(|_| fmt::Error)
    }
}

fn write(language: &str, module: &Module, info: &ModuleInfo, file: &mut dyn Write) -> Result<(), Box<dyn Error>> {
    let mut text = Text(file);
    match language {
        "spv" => {
            // The default flags flip and clamp outputs, which would change results.
            let options = spv::Options { lang_version: (1, 3), flags: spv::WriterFlags::empty(), ..Default::default() };
            text.0.write_all(&ir::binary::bytes(&spv::write_vec(module, info, &options, None)?))?;
        }
        "wgsl" => wgsl::Writer::new(text, wgsl::WriterFlags::empty()).write(module, info)?,
        "hlsl" => {
            let immediates_target = Some(hlsl::BindTarget::default());
            let options =
                hlsl::Options { shader_model: hlsl::ShaderModel::V6_6, immediates_target, ..Default::default() };
            hlsl::Writer::new(&mut text, &options, &Default::default()).write(module, info, None)?;
        }
        "msl" => {
            let options = msl::Options { lang_version: (3, 1), ..Default::default() };
            msl::Writer::new(text).write(module, info, &options, &Default::default())?;
        }
        "glsl" => {
            // OpenGL has no sets, so only the first keeps its numbers.
            let bindings = module.global_variables.iter().filter_map(|(_, variable)| variable.binding);
            let kept = bindings.filter_map(|it| Some((it, it.binding.try_into().ok().filter(|_| it.group == 0)?)));
            let options = glsl::Options {
                version: glsl::Version::Desktop(460),
                writer_flags: glsl::WriterFlags::empty(),
                binding_map: kept.collect(),
                ..Default::default()
            };
            // A text has one entry point.
            let mut others = std::io::sink();
            for (position, entry) in module.entry_points.iter().enumerate() {
                let mut text = Text(if position == 0 { &mut *text.0 } else { &mut others });
                let pipeline = glsl::PipelineOptions {
                    shader_stage: entry.stage,
                    entry_point: entry.name.clone(),
                    multiview: None,
                };
                glsl::Writer::new(&mut text, module, info, &options, &pipeline, Default::default())?.write()?;
            }
        }
        _ => return Err("expected one of spv, wgsl, hlsl, msl, glsl".into()),
    }
    Ok(())
}

/// What defines an id, since naga calls one invalid for many reasons.
fn describe(words: &[u32], id: ir::Id) -> String {
    ir::Module::from_words(words).map_or("an id".into(), |module| {
        let is_combined = module.type_of(id).is_some_and(|ty| module.op_of(ty) == ir::Op::TypeSampledImage);
        match module.op_of(id) {
            // Of a copy of an `OpSampledImage`, naga names the operand, so that is not excused here.
            ir::Op::Load | ir::Op::FunctionParameter | ir::Op::CopyObject if is_combined => COMBINED_SAMPLER.into(),
            op => op.to_string(),
        }
    })
}

fn explain(stage: &str, error: &(dyn Error + 'static)) -> String {
    let causes: Vec<&dyn Error> = std::iter::successors(Some(error), |&error| error.source()).collect();
    let innermost = format!("{:?}", causes[causes.len() - 1]);
    // The name of the variant, and of those that it wraps, without the handles and types that they hold.
    let is_name = |part: &&str| part.starts_with(char::is_uppercase) && part.chars().all(char::is_alphanumeric);
    let parts = innermost.split(['(', ')', ',']).map(|part| part.trim().trim_matches('"'));
    let parts = parts.map(|part| part.split_once(" {").map_or(part, |(name, _)| name));
    let names = parts.take_while(is_name).take(2).collect::<Vec<_>>().join(" ");
    let is_bare = names.starts_with("Custom") || names.is_empty();
    let cause = if is_bare { causes[causes.len() - 1].to_string() } else { names };
    causes.iter().fold(format!("{stage}: {cause}"), |text, cause| format!("{text}\n  {cause}"))
}
