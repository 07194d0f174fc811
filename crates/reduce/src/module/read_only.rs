//! Writes to buffers that are `NonWritable`. A driver may rely on there being none, but no validator sees them all.

use ir::grammar::Class;
use ir::{Id, Module, Op, Type};
use spirv::{Decoration, StorageClass};

/// In a block that nothing reaches, a chain may be its own base.
const MOST_CHAINS: usize = 64;

/// Whether a store, a copy or an atomic writes such memory, through a pointer that access chains lead to.
pub(super) fn is_written(module: &Module) -> bool {
    let mut found = false;
    module.for_each_inst(|inst| {
        let op = module.op(inst);
        if matches!(op, Op::Store | Op::CopyMemory) || (op.class() == Class::Atomic && op != Op::AtomicLoad) {
            found |= module.ids(inst).first().is_some_and(|&pointer| is_read_only(module, pointer));
        }
    });
    found
}

fn is_read_only(module: &Module, mut pointer: Id) -> bool {
    use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform};
    if !matches!(module.ty_of(pointer), Type::Pointer { class: Uniform | StorageBuffer | PhysicalStorageBuffer, .. }) {
        return false;
    }
    for _ in 0..MOST_CHAINS {
        if module.has_decoration(pointer, Decoration::NonWritable) {
            return true;
        }
        let is_chain = matches!(module.op_of(pointer), Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject);
        let Some(chain) = module.def(pointer).filter(|_| is_chain) else { break };
        let Some((&base, indices)) = module.ids(chain).split_first() else { break };
        let Type::Pointer { pointee: mut ty, .. } = module.ty_of(base) else { break };
        for &index in indices {
            let is_marked =
                |member: u64| module.member_decoration(ty, member as u32, Decoration::NonWritable).is_some();
            if module.constant_bits(index).is_some_and(is_marked) {
                return true;
            }
            ty = module.indexed_type(ty, index).unwrap_or_default();
        }
        pointer = base;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHADER: &str = r#"
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        DECORATION
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %Data = OpTypeStruct %uint %uint
        %to_Data = OpTypePointer StorageBuffer %Data
        %to_word = OpTypePointer StorageBuffer %uint
        %data = OpVariable %to_Data StorageBuffer
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %word = OpAccessChain %to_word %data %zero
        %same = OpCopyObject %to_word %word
        OpStore %same %zero
        OpReturn
        OpFunctionEnd"#;

    #[test]
    fn a_write_counts_if_its_variable_or_its_member_is_marked() {
        for (decoration, expected) in [
            ("OpDecorate %data NonWritable", true),
            ("OpMemberDecorate %Data 0 NonWritable", true),
            ("OpMemberDecorate %Data 1 NonWritable", false),
        ] {
            let words = ir::text::assemble(&SHADER.replace("DECORATION", decoration), ir::Version::V1_3).unwrap();
            assert_eq!(is_written(&Module::from_words(&words).unwrap()), expected, "{decoration}");
        }
    }
}
