//! A task or mesh shader by itself, between the same neighbours that a driver gives it.

use crate::{Mode, Outcome, Program, Run, Stop};
use pipeline::{Inputs, Outputs, Place, StageError, TestCase, Word};

/// For inputs that have been checked.
pub fn run_alone(program: &Program, inputs: &Inputs, mode: Mode, fuel: u64) -> Run {
    let case = TestCase::new(program.stage().clone(), inputs.clone()).map_err(|error| error.to_string());
    let lowered = case.and_then(|case| {
        case.scene()
            .map_err(|error| if let StageError::Unsupported(feature) = error { feature } else { error.to_string() })
    });
    let lowered = match lowered {
        Ok(lowered) => lowered,
        Err(feature) => return Run::stopped(Stop::Unsupported(feature)),
    };
    let mut run = super::run_with(program, &lowered.scene, mode, fuel, true);
    if let Outcome::UndefinedBehaviour(fault) = &mut run.outcome {
        fault.site = None;
    }
    let Outcome::Finished(results) = &mut run.outcome else { return run };
    fn raise<W: Word>(lowered: &pipeline::Lowered, outputs: &mut Outputs<W>) {
        let mut raised = lowered.to_case(outputs);
        raised.words.extend(outputs.words.extract_if(.., |place, _| place.is_mesh_output()));
        *outputs = raised;
    }
    raise(&lowered, &mut results.outputs);
    raise(&lowered, &mut results.allowed);
    raise(&lowered, &mut results.written);
    results.with_other_subgroups.iter_mut().for_each(|(_, outputs)| raise(&lowered, outputs));
    // Which outputs have a target depends on which others a module declares.
    let places = lowered.places().filter(|(place, _)| !matches!(place, Place::Target(_)));
    let changed: Vec<_> = places.filter(|(_, id)| results.changed.contains(&Place::Resource(*id))).collect();
    results.changed.retain(|place| place.is_mesh_output());
    results.changed.extend(changed.into_iter().map(|(place, _)| place));
    run
}
