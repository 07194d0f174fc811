//! Tests of the donation pass.

use super::*;
use crate::steps::declarations::AddSpecConstantOp;
use crate::testing::*;
use crate::{Donors, Settings, Variant};

impl Donors for Module {
    fn count(&self) -> usize {
        1
    }

    fn module(&self, _: usize) -> Option<&Module> {
        Some(self)
    }
}

fn donate(recipient: &Case, donor: &Module, seed: u64) -> Variant {
    let settings = Settings { seed, donors: Some(donor), ..Settings::default() };
    let mut fz = Fuzzer::new(recipient.cx.clone(), &settings);
    fz.run_pass(&PASS, 100);
    fz.finish()
}

fn functions(variant: &Variant) -> impl Iterator<Item = &AddFunction> {
    variant.steps.iter().filter_map(|step| step.as_kind())
}

fn has_op(variant: &Variant, op: Op) -> bool {
    functions(variant).flat_map(|step| &step.instruction).any(|given| given.opcode.op() == op)
}

fn recipient(stage: Stage, version: Version) -> Case {
    Case::with(stage, version, &format!("%19 = OpExtInstImport \"GLSL.std.450\"{STORE}"))
}

/// Calls every livesafe function from the entry point, with this in each scalar argument, and runs the result.
#[track_caller]
fn assert_calls_finish(variant: &Variant, bits: u32) {
    let mut module = variant.context.module.clone();
    let entry = module.entry_block(module.function(MAIN).unwrap()).unwrap();
    let callees = functions(variant).filter(|step| step.is_livesafe).map(|step| step.instruction[0].result_id.0);
    for callee in callees {
        let mut operands = vec![callee];
        for parameter in variant.context.parameters(module.function(callee).unwrap()) {
            let (ty, value) = (module.result_type(parameter).unwrap(), Id(module.bound()));
            let pointee = if let Type::Pointer { pointee, .. } = module.ty(ty) { pointee } else { ty };
            module.append_global(match module.ty(pointee).width() {
                Some(32) => Instruction::value(Op::Constant, pointee, value, bits),
                _ => Instruction::value(Op::ConstantNull, pointee, value, ()),
            });
            if pointee != ty {
                let variable = Instruction::value(Op::Variable, ty, Id(value.0 + 1), (StorageClass::Function, value));
                module.insert(Place::BlockFront(entry), variable);
            }
            operands.push(Id(module.bound() - 1));
        }
        let call = Instruction::value(Op::FunctionCall, module.type_of(callee).unwrap(), Id(module.bound()), &operands);
        module.insert_before(module.terminator(entry), call);
    }
    assert_eq!(ir::verify::module(&module), Ok(()));
    assert_finishes(&Context::new(module, variant.context.env));
}

#[test]
fn every_bundled_shader_gives_functions_that_live_code_can_call() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../shaders")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension() == Some("spv".as_ref()));
    let (case, mut count) = (recipient(Stage::Compute, Version::V1_3), 0);
    for path in paths {
        let donor = Module::from_words(&ir::binary::words(&std::fs::read(&path).unwrap()).unwrap()).unwrap();
        let variants: Vec<_> = (0..6).map(|seed| donate(&case, &donor, seed)).collect();
        assert!(variants.iter().all(|variant| functions(variant).count() > 0), "{path:?}");
        assert!(variants.iter().flat_map(functions).any(|step| step.is_livesafe), "{path:?}");
        for (variant, bits) in variants.iter().zip([0, u32::MAX, 1 << 31].into_iter().cycle()) {
            assert_calls_finish(variant, bits);
        }
        count += 1;
    }
    assert!(count >= 32);
}

#[test]
fn partial_operations_are_guarded() {
    let uses = [
        "OpSDiv %5 %41 %41",
        "OpSMod %5 %41 %41",
        "OpShiftLeftLogical %5 %11 %41",
        "OpBitFieldSExtract %5 %41 %41 %41",
        "OpVectorExtractDynamic %5 %23 %41",
        "OpConvertFToS %5 %43",
        "OpExtInst %5 %19 SClamp %11 %41 %10",
        "OpUndef %5",
        "OpLoad %5 %44",
    ];
    let case = recipient(Stage::Compute, Version::V1_3);
    for computed in uses {
        let donor = Case::new(&format!(
            "%19 = OpExtInstImport \"GLSL.std.450\"\n%21 = OpTypeFunction %2 %5
             %22 = OpTypeVector %5 3\n%23 = OpConstantComposite %22 %10 %11 %12\n%20 = OpLabel\nOpReturn
             %40 = OpFunction %2 None %21\n%41 = OpFunctionParameter %5\n%42 = OpLabel\n%44 = OpVariable %13 Function
             %43 = OpBitcast %7 %41\n%45 = {computed}\nOpSelectionMerge %46 None\nOpSwitch %45 %46\n%46 = OpLabel\nOpReturn"
        ));
        let is_livesafe =
            |variant: &Variant| functions(variant).any(|step| step.is_livesafe && step.instruction.len() > 4);
        let variant = (0..50).map(|seed| donate(&case, &donor.cx, seed)).find(is_livesafe).expect(computed);
        [0, 33, u32::MAX, 1 << 31].into_iter().for_each(|bits| assert_calls_finish(&variant, bits));
    }
}

#[test]
fn only_dead_code_in_a_fragment_shader_kills_or_takes_derivatives() {
    let text = "%21 = OpConstant %7 1\n%20 = OpLabel\n%22 = OpDPdx %7 %21\nOpTerminateInvocation";
    let donor = Case::with(Stage::Fragment, Version::V1_6, text).cx.module;
    let (compute, fragment) = (Case::bare(), recipient(Stage::Fragment, Version::V1_3));
    for seed in 0..10 {
        let variant = donate(&compute, &donor, seed);
        assert!(has_op(&variant, Op::Return) && !has_op(&variant, Op::Kill) && !has_op(&variant, Op::DPdx));
        let variant = donate(&fragment, &donor, seed);
        let is_dead = functions(&variant).any(|step| !step.is_livesafe);
        assert_eq!([has_op(&variant, Op::Kill), has_op(&variant, Op::DPdx)], [is_dead; 2]);
    }
}

#[test]
fn a_newer_donor_with_other_capabilities_fits_an_older_recipient() {
    let donor = Case::with(
        Stage::Compute,
        Version::V1_6,
        "OpCapability Int64\nOpCapability GroupNonUniformArithmetic
         %21 = OpTypeInt 64 1\n%22 = OpTypeVector %5 2\n%23 = OpConstantComposite %22 %11 %12
         %24 = OpTypeStruct %21 %22\n%25 = OpTypePointer Workgroup %24\n%26 = OpVariable %25 Workgroup
         %27 = OpTypePointer Workgroup %22\n%28 = OpConstant %5 3\n%29 = OpSpecConstant %5 7
         %30 = OpSpecConstantOp %5 IAdd %29 %11\n%20 = OpLabel
         %31 = OpAccessChain %18 %17 %10 %30\n%32 = OpAtomicIAdd %5 %31 %11 %10 %12\n%33 = OpSConvert %21 %32
         %34 = OpCompositeConstruct %24 %33 %23\n%35 = OpSelect %24 %8 %34 %34\nOpStore %26 %35
         OpControlBarrier %12 %12 %10\n%36 = OpAccessChain %27 %26 %11\n%37 = OpLoad %22 %36
         %38 = OpSelect %22 %9 %37 %23\n%39 = OpGroupNonUniformIAdd %22 %28 Reduce %38
         %40 = OpIMul %5 %30 %32\nOpReturn",
    );
    let pass = Pass { makes: &[&AddFunction::KIND, &AddSpecConstantOp::KIND], ..PASS };
    let settings = Settings { donors: Some(&donor.cx.module), ..Settings::default() };
    for case in [Case::bare(), recipient(Stage::Fragment, Version::V1_3), recipient(Stage::Fragment, Version::V1_5)] {
        case.is_fuzzed_with(&pass, &settings);
        let variant = donate(&case, &donor.cx, 0);
        assert!(has_op(&variant, Op::Select) && !has_op(&variant, Op::ControlBarrier));
        let cx = &variant.context;
        let mut variables = cx.made_since(case.cx.age()).filter_map(|inst| cx.pointer(cx.result(inst)?));
        assert!(variables.all(Pointer::is_invocation_private));
    }
}

#[test]
fn calls_do_not_multiply() {
    let level = |id: u32| {
        let calls: String = (2..8).map(|n| format!("%{} = OpFunctionCall %2 %{}\n", id + n, id + 10)).collect();
        format!(
            "%{id} = OpFunction %2 None %3\n%{} = OpLabel\n{}OpReturn\n",
            id + 1,
            if id < 160 { &calls } else { "" }
        )
    };
    let levels: String = (100..=160).step_by(10).map(level).collect();
    let donor = Case::new(&format!("%20 = OpLabel\n%21 = OpFunctionCall %2 %100\nOpReturn\n{levels}"));
    fn inlined(module: &Module, function: Function) -> usize {
        let summary = module.summary(function);
        summary.size + summary.calls.iter().map(|&callee| inlined(module, callee)).sum::<usize>()
    }
    let case = Case::bare();
    let largest = |seed| {
        let cx = donate(&case, &donor.cx, seed).context;
        cx.functions().iter().map(|&function| inlined(&cx, function)).max().unwrap()
    };
    let largest = (0..8).map(largest).max().unwrap();
    assert!((100..1100).contains(&largest), "{largest}");
}

#[test]
fn a_function_that_a_limiter_would_break_is_added_as_dead_code() {
    // A new edge from the back-edge block would reach the use of %25 without passing its definition.
    let donor = Case::new(
        "%20 = OpLabel\nOpBranch %21\n%21 = OpLabel\nOpLoopMerge %24 %23 None\nOpBranchConditional %8 %22 %23
         %22 = OpLabel\n%25 = OpIAdd %5 %11 %11\nOpBranch %24\n%23 = OpLabel\nOpBranch %21
         %24 = OpLabel\n%26 = OpIAdd %5 %25 %25\nOpReturn",
    );
    let case = Case::bare();
    for variant in (0..8).map(|seed| donate(&case, &donor.cx, seed)) {
        assert!(has_op(&variant, Op::LoopMerge) && functions(&variant).all(|step| !step.is_livesafe));
    }
}
