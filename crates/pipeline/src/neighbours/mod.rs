//! The stages that a pipeline lacks, made from the interfaces of those that it has.
//!
//! A driver links the stages: it folds an input that is constant, and drops an output that nothing reads, with all the
//! code behind it. So a stage before writes values that vary, and a stage after reads everything.

mod after;
mod before;
pub(crate) mod capture;
mod mirror;
mod rays;
mod scalars;
mod scenes;
pub(crate) mod state;

use spirv::{ExecutionMode, ExecutionModel};

use crate::interface::Rate;
use crate::{Inputs, Interface, Stage, StageError, stage_name};

type StageResult<T = Stage> = Result<T, StageError>;

/// The pipeline that runs a fragment or mesh shader on these inputs.
pub(crate) fn around(subject: &Stage, inputs: &Inputs) -> StageResult<Vec<Stage>> {
    with_fragment(fed(std::slice::from_ref(subject), Some(inputs))?, capture::fragment)
}

fn find(stages: &[Stage], model: ExecutionModel) -> Option<&Stage> {
    stages.iter().find(|stage| stage.interface().stage == model)
}

fn is_graphics(stage: &Stage) -> bool {
    use ExecutionModel::*;
    let model = stage.interface().stage;
    matches!(model, Vertex | TessellationControl | TessellationEvaluation | Geometry | TaskEXT | MeshEXT | Fragment)
}

/// The stages in the order of their pipeline, with all others that Vulkan demands, which a fragment shader is not. With
/// `inputs`, a fragment shader gets the triangle that covers their framebuffer. Without, it gets one of no area.
fn fed(real: &[Stage], inputs: Option<&Inputs>) -> StageResult<Vec<Stage>> {
    use ExecutionModel::*;
    match real {
        [only] if only.interface().stage == GLCompute => return Ok(real.to_vec()),
        [first, ..] if real.iter().all(|stage| crate::is_ray(stage.interface().stage)) => {
            let generation = find(real, RayGenerationKHR).is_none().then(|| rays::generation(first)).transpose()?;
            return Ok(generation.into_iter().chain(real.iter().cloned()).collect());
        }
        _ => {}
    }
    let own = |model| find(real, model).cloned();
    let (classic, meshes) =
        ([Vertex, TessellationControl, TessellationEvaluation, Geometry].map(own), [TaskEXT, MeshEXT].map(own));
    let (fragment, count) = (own(Fragment), |stages: &[Option<Stage>]| stages.iter().flatten().count());
    // Any other is of another kind of pipeline, or is there twice.
    if real.is_empty() || count(&classic).max(count(&meshes)) + fragment.iter().count() != real.len() {
        let names: Vec<_> = real.iter().map(|stage| stage_name(stage.interface().stage)).collect();
        return Err(StageError::Unsupported(format!("a pipeline of these stages: {}", names.join(", "))));
    }
    let wants_mesh = fragment.as_ref().is_some_and(|fragment| takes_primitives(fragment.interface()));
    let mut all = match count(&meshes) > 0 || (count(&classic) == 0 && wants_mesh) {
        true => mesh_stages(meshes, fragment.as_ref(), inputs)?,
        false => vertex_stages(classic, fragment.as_ref(), inputs)?,
    };
    all.extend(fragment);
    all.array_windows().try_for_each(|[before, after]| after.interface().follows(before.interface()))?;
    Ok(all)
}

fn mesh_stages(
    [task, mesh]: [Option<Stage>; 2],
    fragment: Option<&Stage>,
    inputs: Option<&Inputs>,
) -> StageResult<Vec<Stage>> {
    let mesh = match (mesh, fragment) {
        (Some(mesh), _) => mesh,
        (None, Some(fragment)) => before::mesh(fragment)?,
        (None, None) => after::mesh()?,
    };
    let groups = inputs.and_then(|inputs| inputs.dispatch);
    let task = match task {
        None if mesh.interface().payload.is_some() => Some(before::task(&mesh, groups.unwrap_or([1; 3]))?),
        task => task,
    };
    Ok(task.into_iter().chain([mesh]).collect())
}

fn vertex_stages(
    real: [Option<Stage>; 4],
    fragment: Option<&Stage>,
    inputs: Option<&Inputs>,
) -> StageResult<Vec<Stage>> {
    let [vertex, control, evaluation, geometry] = real;
    let vertex = match vertex {
        Some(vertex) => vertex,
        None if control.is_none() && evaluation.is_some() => before::vertex(None, inputs)?,
        None => before::vertex(control.as_ref().or(geometry.as_ref()).or(fragment), inputs)?,
    };
    let tessellation = match (control, evaluation) {
        (None, None) => Vec::new(),
        (Some(control), Some(evaluation)) => vec![control, evaluation],
        (None, Some(evaluation)) => vec![before::control(&evaluation)?, evaluation],
        (Some(control), None) => {
            let evaluation = after::evaluation(&control)?;
            vec![control, evaluation]
        }
    };
    check_tessellation(&tessellation, geometry.as_ref())?;
    Ok([vertex].into_iter().chain(tessellation).chain(geometry).collect())
}

/// The two stages must make each of their choices once, or alike, and give what a geometry shader takes.
fn check_tessellation(stages: &[Stage], geometry: Option<&Stage>) -> StageResult<()> {
    use ExecutionMode::*;
    let has = |mode: &ExecutionMode| stages.iter().any(|stage| has_mode(stage, *mode));
    let [domains, spacings, orders] =
        after::TESSELLATION_CHOICES.map(|modes| modes.iter().filter(|it| has(it)).count());
    let mut sizes: Vec<u32> = stages.iter().filter_map(|stage| stage.interface().mode_number(OutputVertices)).collect();
    sizes.dedup();
    let given = [(PointMode, InputPoints), (Isolines, InputLines)].into_iter().find(|(mode, _)| has(mode));
    let is_taken = geometry.is_none_or(|geometry| has_mode(geometry, given.map_or(Triangles, |(_, taken)| taken)));
    match stages.is_empty() || (domains == 1 && spacings <= 1 && orders <= 1 && sizes.len() == 1 && is_taken) {
        true => Ok(()),
        false => Err(StageError::Unsupported("stages whose modes of tessellation do not fit together".into())),
    }
}

/// Ends a graphics pipeline with a fragment shader.
fn with_fragment(mut stages: Vec<Stage>, fragment: fn(&Stage) -> StageResult) -> StageResult<Vec<Stage>> {
    let lacks_one = |last: &&Stage| is_graphics(last) && last.interface().stage != ExecutionModel::Fragment;
    if let Some(last) = stages.last().filter(lacks_one) {
        stages.push(fragment(last)?);
    }
    Ok(stages)
}

/// Whether a fragment shader has inputs that only a mesh shader can give.
pub(crate) fn takes_primitives(fragment: &Interface) -> bool {
    fragment.input_variables.iter().any(|input| input.rate == Rate::Primitive && input.built_ins.is_empty())
}

/// As many control points as a tessellation shader's inputs have room for.
fn patch_size(interface: &Interface) -> u32 {
    interface.input_variables.iter().filter_map(|input| input.count).min().unwrap_or(3)
}

fn has_mode(stage: &Stage, mode: ExecutionMode) -> bool {
    stage.interface().modes.contains(&mode)
}
