//! The grammar of an instruction, and the capabilities, extensions and version that it needs.

use super::shape::INT32;
use super::{Site, Verdict};
use crate::grammar::{Category, Class, Entry, ExtSet, Fit, OperandKind, walk_known};
use crate::{Id, Op, Version, literal_string};
use spirv::{BuiltIn, Capability, MemorySemantics, Scope};

impl Site<'_> {
    #[inline(never)]
    pub fn check_grammar(&self) -> Verdict<Fit> {
        if let Some(entry) = self.op.entry().filter(|entry| !entry.is_always_enabled()) {
            self.unless_lifted(self.check_opcode(entry))?;
        }
        let words = self.module.operands(self.inst);
        let mut verdict = Ok(());
        let walked = walk_known(self.op, words, self.module.hints(self.op, self.ty, words), |kind, range| {
            if !matches!(kind, OperandKind::IdRef | OperandKind::LiteralInteger) && verdict.is_ok() {
                verdict = self.check_special_operand(kind, words[range.start]);
            }
        });
        match walked {
            Ok(fit) => self.unless_lifted(verdict).map(|()| fit),
            Err(malformed) => refuse!("{malformed}"),
        }
    }

    fn check_opcode(&self, entry: &Entry) -> Verdict {
        let is_amd_group = (Op::GroupIAddNonUniformAMD..=Op::GroupSMaxNonUniformAMD).contains(&self.op);
        if is_amd_group && self.verifier.has_extension("SPV_AMD_shader_ballot") {
            return Ok(());
        }
        self.check_capabilities(entry)?;
        // Declaring a capability has already called for its version or extension.
        if entry.capabilities().is_empty() || self.op == Op::TerminateInvocation {
            self.check_version(entry)?;
        }
        Ok(())
    }

    fn check_special_operand(&self, kind: OperandKind, word: u32) -> Verdict {
        match kind.category() {
            Category::Id => self.check_scope_or_semantics(kind, Id(word)),
            Category::Literal | Category::Composite => Ok(()),
            Category::BitEnum if word == 0 => Ok(()),
            _ => kind.values_in(word).try_for_each(|value| self.check_enumerant(kind, value)),
        }
    }

    fn check_enumerant(&self, kind: OperandKind, value: u32) -> Verdict {
        let Some(entry) = kind.enumerant(value) else { return Ok(()) };
        let needs_no_capability = match kind {
            _ if entry.is_always_enabled() => return Ok(()),
            OperandKind::Capability => true,
            // Front ends declare these whether or not the shader uses them.
            OperandKind::BuiltIn => {
                matches!(
                    BuiltIn::from_u32(value),
                    Some(BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance)
                )
            }
            OperandKind::GroupOperation => self.verifier.has_extension("SPV_AMD_shader_ballot"),
            _ => false,
        };
        if !needs_no_capability {
            self.check_capabilities(entry)?;
        }
        self.check_version(entry)
    }

    fn check_capabilities(&self, entry: &Entry) -> Verdict {
        let wanted = entry.capabilities();
        if !wanted.is_empty() && !wanted.iter().any(|capability| self.module.capabilities().contains(capability)) {
            let names = wanted.iter().filter_map(|&capability| OperandKind::Capability.enumerant(capability));
            refuse!(
                "{} needs the capability {}",
                entry.name(),
                names.map(Entry::name).collect::<Vec<_>>().join(" or ")
            );
        }
        Ok(())
    }

    fn check_version(&self, entry: &Entry) -> Verdict {
        let version = self.module.version();
        if let Some(last) = entry.last_version() {
            require!(version <= last, "{} was removed after SPIR-V {last}", entry.name());
        }
        let is_provided = match entry.first_version() {
            Some(first) => first <= version,
            None => entry.extensions().len() == 0,
        };
        if !is_provided && !entry.extensions().any(|name| self.verifier.has_extension(name)) {
            let first = entry.first_version().map(|first| format!("SPIR-V {first}"));
            let ways: Vec<_> = first.into_iter().chain(entry.extensions().map(String::from)).collect();
            refuse!("{} needs {}", entry.name(), ways.join(" or "));
        }
        Ok(())
    }

    fn check_scope_or_semantics(&self, kind: OperandKind, id: Id) -> Verdict {
        if self.verifier.is_opaque(id) {
            return Ok(());
        }
        self.value(id, INT32)?;
        let Some(value) = self.module.constant_bits(id).map(|bits| bits as u32) else {
            let may_be_specialised =
                self.has(Capability::CooperativeMatrixNV) || self.has(Capability::CooperativeMatrixKHR);
            let is_allowed = !self.has(Capability::Shader) || may_be_specialised && self.module.op_of(id).is_constant();
            require!(is_allowed, "{id}, a scope or memory semantics, must be an OpConstant");
            return Ok(());
        };
        if kind == OperandKind::IdScope {
            require!(OperandKind::Scope.enumerant(value).is_some(), "{id} is {value}, which is not a scope");
            let may_be_queue_family = self.has(Capability::VulkanMemoryModel) || self.op.class() == Class::Reserved;
            require!(
                value != Scope::QueueFamily as u32 || may_be_queue_family,
                "the scope {id} needs the Vulkan memory model"
            );
        } else {
            use MemorySemantics as S;
            let orders = S::ACQUIRE | S::RELEASE | S::ACQUIRE_RELEASE | S::SEQUENTIALLY_CONSISTENT;
            require!((value & orders.bits()).count_ones() <= 1, "the memory semantics {id} names two orders");
        }
        Ok(())
    }

    pub fn check_extension(&self) -> Verdict {
        let version = self.module.version();
        let name = || literal_string(self.module.operands(self.inst)).0;
        match self.op {
            Op::Extension if version < Version::V1_4 => {
                const FROM_1_4: [&str; 3] = [
                    "SPV_KHR_workgroup_memory_explicit_layout",
                    "SPV_EXT_mesh_shader",
                    "SPV_NV_shader_invocation_reorder",
                ];
                require!(!FROM_1_4.contains(&name().as_str()), "it needs SPIR-V 1.4");
            }
            Op::ExtInstImport if version < Version::V1_6 && ExtSet::named(&name()).is_non_semantic() => {
                const EXTENSION: &str = "SPV_KHR_non_semantic_info";
                require!(self.verifier.has_extension(EXTENSION), "it needs SPIR-V 1.6 or {EXTENSION}");
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                let ([set, Id(number)], arguments) = self.operands_and_rest()?;
                self.defined_by(set, Op::ExtInstImport)?;
                if self.module.ext_set(set) == ExtSet::GlslStd450 {
                    Site { ids: arguments, ..*self }.check_glsl(number)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
