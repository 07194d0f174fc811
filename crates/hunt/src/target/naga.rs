//! The built-in naga. It runs in a child process like any other compiler, since it may panic or never end.

use std::error::Error;
use std::path::Path;

use naga::back::{glsl, hlsl, msl, pipeline_constants, spv, wgsl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, front};

/// The hidden command under which `spirv-morph` must call [`compile`], with its arguments in the same order.
pub const COMMAND: &str = "naga";

pub(super) const VERSION: &str = "naga 31.0.1";

pub(super) const MODES: [&str; 5] = ["spv", "wgsl", "hlsl", "msl", "glsl"];

pub(super) const FEATURES: &str = "Int64,Float16,Float64,GroupNonUniformArithmetic,GroupNonUniformBallot,spv1.6";

/// naga has no combined image samplers, but only calls the id of a loaded one invalid.
const COMBINED_SAMPLER: &str = "a combined image sampler";

pub(super) const UNSUPPORTED: [&str; 23] = [
    "unknown instruction",
    "unknown capability",
    "only supports",
    "naga supports",
    "MissingCapabilit",
    "MissingFeatures",
    "doesn't support",
    "GLSL cannot",
    "GLSL has no",
    // Rules that its validator takes from WGSL, and that no reading of the SPIR-V could meet.
    "conflict with other resource",
    "Alignment requirements for address space",
    "MemberOverlap",
    "EmptyStruct",
    "Float literal is",
    "MissingVertexOutputPosition",
    "NotIOShareableType",
    "NonUniformControlFlow",
    "DivideByZero",
    "ShiftAmountTooLarge",
    "IndexOutOfBounds",
    "NegativeIndex",
    "UnknownOperation",
    COMBINED_SAMPLER,
];

/// The error's first line names the stage and the innermost cause, and so tells one bug from another.
pub fn compile(language: &str, input: &Path, output: &Path) -> Result<(), String> {
    let bytes = files::read(input).map_err(|error| error.to_string())?;
    let options = front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
    let module = front::spv::parse_u8_slice(&bytes, &options).map_err(|error| match error {
        front::spv::Error::InvalidId(id) => {
            format!("reading SPIR-V: InvalidId of {}\n  {error}", describe(&bytes, ir::Id(id)))
        }
        _ => explain("reading SPIR-V", &error),
    })?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(|error| explain("validating what was read", error.as_inner()))?;
    let (module, info) = pipeline_constants::process_overrides(&module, &info, None, &Default::default())
        .map_err(|error| explain("setting overrides", &error))?;
    let written = write(language, &module, &info).map_err(|error| explain(&format!("writing {language}"), &*error))?;
    std::fs::write(output, written).map_err(|error| format!("{}: {error}", output.display()))
}

fn write(language: &str, module: &Module, info: &ModuleInfo) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut text = String::new();
    match language {
        "spv" => {
            // The default flags flip and clamp outputs, which would change results.
            let options = spv::Options { lang_version: (1, 3), flags: spv::WriterFlags::empty(), ..Default::default() };
            return Ok(ir::binary::bytes(&spv::write_vec(module, info, &options, None)?));
        }
        "wgsl" => text = wgsl::write_string(module, info, wgsl::WriterFlags::empty())?,
        "hlsl" => {
            let immediates_target = Some(hlsl::BindTarget::default());
            let options =
                hlsl::Options { shader_model: hlsl::ShaderModel::V6_6, immediates_target, ..Default::default() };
            hlsl::Writer::new(&mut text, &options, &Default::default()).write(module, info, None)?;
        }
        "msl" => {
            let options = msl::Options { lang_version: (3, 1), ..Default::default() };
            text = msl::write_string(module, info, &options, &Default::default())?.0;
        }
        "glsl" => {
            let options = glsl::Options { version: glsl::Version::Desktop(460), ..Default::default() };
            for entry in &module.entry_points {
                let pipeline = glsl::PipelineOptions {
                    shader_stage: entry.stage,
                    entry_point: entry.name.clone(),
                    multiview: None,
                };
                glsl::Writer::new(&mut text, module, info, &options, &pipeline, Default::default())?.write()?;
            }
        }
        _ => return Err(format!("expected one of {}", MODES.join(", ")).into()),
    }
    Ok(text.into_bytes())
}

/// What defines an id, since naga calls one invalid for many reasons.
fn describe(bytes: &[u8], id: ir::Id) -> String {
    let module = ir::binary::words(bytes).ok().and_then(|words| ir::Module::from_words(&words).ok());
    module.map_or("an id".into(), |module| {
        let is_combined = module.type_of(id).is_some_and(|ty| module.op_of(ty) == ir::Op::TypeSampledImage);
        match module.op_of(id) {
            ir::Op::Load | ir::Op::FunctionParameter if is_combined => COMBINED_SAMPLER.into(),
            op => op.to_string(),
        }
    })
}

fn explain(stage: &str, error: &(dyn Error + 'static)) -> String {
    let causes: Vec<&dyn Error> = std::iter::successors(Some(error), |&error| error.source()).collect();
    let innermost = format!("{:?}", causes[causes.len() - 1]);
    // The name of the variant, and of those that it wraps, without the handles and types that they hold.
    let is_name = |part: &&str| part.starts_with(char::is_uppercase) && part.chars().all(char::is_alphanumeric);
    let names = innermost.split(['(', ')', ',', ' ']).take_while(is_name).take(2).collect::<Vec<_>>().join(" ");
    let cause = if names == "Custom" || names.is_empty() { causes[causes.len() - 1].to_string() } else { names };
    causes.iter().fold(format!("{stage}: {cause}"), |text, cause| format!("{text}\n  {cause}"))
}
