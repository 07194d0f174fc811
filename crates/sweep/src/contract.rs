//! What the rest of a pipeline relies on, and no run need show. Steps keep the original's ids, so the two modules are
//! compared id by id.

use std::collections::BTreeSet;

use ir::{EntryPoint, Id, Module, Op, Section};
use spirv::{Decoration, ExecutionMode, ExecutionModel, StorageClass};

/// Checks that the variant can stand in any pipeline that was made for the original.
pub fn check(original: &Module, variant: &Module) -> Result<(), String> {
    for old in original.entry_points() {
        let same = |new: &EntryPoint| new.model == old.model && name(variant, *new) == name(original, old);
        let new = variant.entry_points().find(same).ok_or_else(|| format!("it has no {:?}", name(original, old)))?;
        if modes(variant, new) != modes(original, old) {
            return Err(format!("{:?} has other execution modes", name(original, old)));
        }
        if let Some(id) = used(variant, new).difference(&used(original, old)).next() {
            return Err(format!("{:?} comes to use {id}", name(original, old)));
        }
        if old.model == Some(ExecutionModel::MeshEXT) && reads_output(variant, new) && !reads_output(original, old) {
            return Err("the mesh shader reads an output".into());
        }
    }
    let ids = |module: &Module| Vec::from_iter(module.globals().filter_map(|inst| module.result(inst)));
    let is_changed = |&id: &Id| linking_decorations(variant, id) != linking_decorations(original, id);
    let changed = ids(original).into_iter().chain(ids(variant)).find(is_changed);
    changed.map_or(Ok(()), |id| Err(format!("{id} has other decorations")))
}

fn name(module: &Module, entry: EntryPoint) -> String {
    let [_model, _function, name @ ..] = module.operands(entry.inst) else { return String::new() };
    ir::literal_string(name).0
}

/// A step may state the workgroup size in another way, which any run shows.
fn modes(module: &Module, entry: EntryPoint) -> BTreeSet<Vec<u32>> {
    let own = |inst| match module.operands(inst) {
        [_, mode, ..] if *mode == ExecutionMode::LocalSize as u32 => None,
        [function, mode @ ..] if *function == entry.function.0 => Some(mode.to_vec()),
        _ => None,
    };
    module.section(Section::ExecutionModes).filter_map(own).collect()
}

fn class_of(module: &Module, pointer: Id) -> Option<StorageClass> {
    module.pointer_class(module.type_of(pointer)?)
}

fn code<'a>(module: &'a Module, entry: EntryPoint) -> impl Iterator<Item = ir::Inst> + 'a {
    let functions = module.function(entry.function).map(|function| module.call_tree(function));
    let code = functions.into_iter().flatten().flat_map(|function| module.function_body(function));
    code.filter(|&inst| !module.is_non_semantic(inst))
}

/// The variables that the entry point statically uses, and that something outside the shader must provide or take.
fn used(module: &Module, entry: EntryPoint) -> BTreeSet<Id> {
    let is_own = |id| matches!(class_of(module, id), Some(StorageClass::Private | StorageClass::Workgroup));
    let mentioned = code(module, entry).flat_map(|inst| module.id_operands(inst)).map(|(_, id)| id);
    mentioned.filter(|&id| module.is_global_variable(id) && !is_own(id)).collect()
}

fn reads_output(module: &Module, entry: EntryPoint) -> bool {
    code(module, entry).any(|inst| {
        let ((Op::Load, &[source, ..]) | (Op::CopyMemory, &[_, source, ..])) = (module.op(inst), module.ids(inst))
        else {
            return false;
        };
        class_of(module, source) == Some(StorageClass::Output)
    })
}

/// The decorations that tie a declaration to another stage, a resource or a specialisation.
fn linking_decorations(module: &Module, id: Id) -> BTreeSet<(Option<u32>, u32, Vec<u32>)> {
    use Decoration::*;
    let is_linking = |kind, arguments: &[u32]| match kind {
        BuiltIn => arguments != [spirv::BuiltIn::WorkgroupSize as u32],
        Location | Component | Index | Flat | NoPerspective | Centroid | Sample | Patch | Invariant => true,
        PerPrimitiveEXT | PerVertexKHR | DescriptorSet | Binding | InputAttachmentIndex | SpecId => true,
        Offset | ArrayStride | MatrixStride | RowMajor | Block | BufferBlock | Aliased | Coherent => true,
        _ => false,
    };
    let found = module.decorations(id).filter(|it| it.kind().is_some_and(|kind| is_linking(kind, it.arguments)));
    found.map(|it| (it.member, it.number, it.arguments.to_vec())).collect()
}
