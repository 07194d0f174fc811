//! Written by scripts/generate-grammar from the grammar of SPIR-V 1.6, revision 7. Do not edit.

use super::Op;

/// The grammar's class of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Excluded,
    Miscellaneous,
    Debug,
    Annotation,
    Extension,
    ModeSetting,
    TypeDeclaration,
    ConstantCreation,
    Memory,
    Function,
    Image,
    Conversion,
    Composite,
    Arithmetic,
    Bit,
    RelationalAndLogical,
    Derivative,
    ControlFlow,
    Atomic,
    Primitive,
    Barrier,
    Group,
    DeviceSideEnqueue,
    Pipe,
    NonUniform,
    Tensor,
    Graph,
    Reserved,
    Unknown,
}

/// What an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandKind {
    ImageOperands,
    FPFastMathMode,
    SelectionControl,
    LoopControl,
    FunctionControl,
    MemorySemantics,
    MemoryAccess,
    KernelProfilingInfo,
    RayFlags,
    FragmentShadingRate,
    RawAccessChainOperands,
    SourceLanguage,
    ExecutionModel,
    AddressingModel,
    MemoryModel,
    ExecutionMode,
    StorageClass,
    Dim,
    SamplerAddressingMode,
    SamplerFilterMode,
    ImageFormat,
    ImageChannelOrder,
    ImageChannelDataType,
    FPRoundingMode,
    FPDenormMode,
    QuantizationModes,
    FPOperationMode,
    OverflowModes,
    LinkageType,
    AccessQualifier,
    HostAccessQualifier,
    FunctionParameterAttribute,
    Decoration,
    BuiltIn,
    Scope,
    GroupOperation,
    KernelEnqueueFlags,
    Capability,
    RayQueryIntersection,
    RayQueryCommittedIntersectionType,
    RayQueryCandidateIntersectionType,
    PackedVectorFormat,
    CooperativeMatrixOperands,
    CooperativeMatrixLayout,
    CooperativeMatrixUse,
    CooperativeMatrixReduce,
    TensorClampMode,
    TensorAddressingOperands,
    InitializationModeQualifier,
    LoadCacheControl,
    StoreCacheControl,
    NamedMaximumNumberOfRegisters,
    MatrixMultiplyAccumulateOperands,
    FPEncoding,
    CooperativeVectorMatrixLayout,
    ComponentType,
    GatherModes,
    IdMemorySemantics,
    IdScope,
    IdRef,
    LiteralInteger,
    LiteralString,
    LiteralFloat,
    LiteralContextDependentNumber,
    LiteralExtInstInteger,
    LiteralSpecConstantOpInteger,
    PairLiteralIntegerIdRef,
    PairIdRefLiteralInteger,
    PairIdRefIdRef,
    TensorOperands,
    DebugInfoFlags,
    DebugBaseTypeAttributeEncoding,
    DebugCompositeType,
    DebugTypeQualifier,
    DebugOperation,
    OpenClDebugInfoFlags,
    OpenClDebugBaseTypeAttributeEncoding,
    OpenClDebugCompositeType,
    OpenClDebugTypeQualifier,
    OpenClDebugOperation,
    OpenClDebugImportedEntity,
}

#[allow(non_upper_case_globals)]
impl Op {
    pub const Nop: Op = Op(0);
    pub const Undef: Op = Op(1);
    pub const SourceContinued: Op = Op(2);
    pub const Source: Op = Op(3);
    pub const SourceExtension: Op = Op(4);
    pub const Name: Op = Op(5);
    pub const MemberName: Op = Op(6);
    pub const String: Op = Op(7);
    pub const Line: Op = Op(8);
    pub const Extension: Op = Op(10);
    pub const ExtInstImport: Op = Op(11);
    pub const ExtInst: Op = Op(12);
    pub const MemoryModel: Op = Op(14);
    pub const EntryPoint: Op = Op(15);
    pub const ExecutionMode: Op = Op(16);
    pub const Capability: Op = Op(17);
    pub const TypeVoid: Op = Op(19);
    pub const TypeBool: Op = Op(20);
    pub const TypeInt: Op = Op(21);
    pub const TypeFloat: Op = Op(22);
    pub const TypeVector: Op = Op(23);
    pub const TypeMatrix: Op = Op(24);
    pub const TypeImage: Op = Op(25);
    pub const TypeSampler: Op = Op(26);
    pub const TypeSampledImage: Op = Op(27);
    pub const TypeArray: Op = Op(28);
    pub const TypeRuntimeArray: Op = Op(29);
    pub const TypeStruct: Op = Op(30);
    pub const TypeOpaque: Op = Op(31);
    pub const TypePointer: Op = Op(32);
    pub const TypeFunction: Op = Op(33);
    pub const TypeEvent: Op = Op(34);
    pub const TypeDeviceEvent: Op = Op(35);
    pub const TypeReserveId: Op = Op(36);
    pub const TypeQueue: Op = Op(37);
    pub const TypePipe: Op = Op(38);
    pub const TypeForwardPointer: Op = Op(39);
    pub const ConstantTrue: Op = Op(41);
    pub const ConstantFalse: Op = Op(42);
    pub const Constant: Op = Op(43);
    pub const ConstantComposite: Op = Op(44);
    pub const ConstantSampler: Op = Op(45);
    pub const ConstantNull: Op = Op(46);
    pub const SpecConstantTrue: Op = Op(48);
    pub const SpecConstantFalse: Op = Op(49);
    pub const SpecConstant: Op = Op(50);
    pub const SpecConstantComposite: Op = Op(51);
    pub const SpecConstantOp: Op = Op(52);
    pub const Function: Op = Op(54);
    pub const FunctionParameter: Op = Op(55);
    pub const FunctionEnd: Op = Op(56);
    pub const FunctionCall: Op = Op(57);
    pub const Variable: Op = Op(59);
    pub const ImageTexelPointer: Op = Op(60);
    pub const Load: Op = Op(61);
    pub const Store: Op = Op(62);
    pub const CopyMemory: Op = Op(63);
    pub const CopyMemorySized: Op = Op(64);
    pub const AccessChain: Op = Op(65);
    pub const InBoundsAccessChain: Op = Op(66);
    pub const PtrAccessChain: Op = Op(67);
    pub const ArrayLength: Op = Op(68);
    pub const GenericPtrMemSemantics: Op = Op(69);
    pub const InBoundsPtrAccessChain: Op = Op(70);
    pub const Decorate: Op = Op(71);
    pub const MemberDecorate: Op = Op(72);
    pub const DecorationGroup: Op = Op(73);
    pub const GroupDecorate: Op = Op(74);
    pub const GroupMemberDecorate: Op = Op(75);
    pub const VectorExtractDynamic: Op = Op(77);
    pub const VectorInsertDynamic: Op = Op(78);
    pub const VectorShuffle: Op = Op(79);
    pub const CompositeConstruct: Op = Op(80);
    pub const CompositeExtract: Op = Op(81);
    pub const CompositeInsert: Op = Op(82);
    pub const CopyObject: Op = Op(83);
    pub const Transpose: Op = Op(84);
    pub const SampledImage: Op = Op(86);
    pub const ImageSampleImplicitLod: Op = Op(87);
    pub const ImageSampleExplicitLod: Op = Op(88);
    pub const ImageSampleDrefImplicitLod: Op = Op(89);
    pub const ImageSampleDrefExplicitLod: Op = Op(90);
    pub const ImageSampleProjImplicitLod: Op = Op(91);
    pub const ImageSampleProjExplicitLod: Op = Op(92);
    pub const ImageSampleProjDrefImplicitLod: Op = Op(93);
    pub const ImageSampleProjDrefExplicitLod: Op = Op(94);
    pub const ImageFetch: Op = Op(95);
    pub const ImageGather: Op = Op(96);
    pub const ImageDrefGather: Op = Op(97);
    pub const ImageRead: Op = Op(98);
    pub const ImageWrite: Op = Op(99);
    pub const Image: Op = Op(100);
    pub const ImageQueryFormat: Op = Op(101);
    pub const ImageQueryOrder: Op = Op(102);
    pub const ImageQuerySizeLod: Op = Op(103);
    pub const ImageQuerySize: Op = Op(104);
    pub const ImageQueryLod: Op = Op(105);
    pub const ImageQueryLevels: Op = Op(106);
    pub const ImageQuerySamples: Op = Op(107);
    pub const ConvertFToU: Op = Op(109);
    pub const ConvertFToS: Op = Op(110);
    pub const ConvertSToF: Op = Op(111);
    pub const ConvertUToF: Op = Op(112);
    pub const UConvert: Op = Op(113);
    pub const SConvert: Op = Op(114);
    pub const FConvert: Op = Op(115);
    pub const QuantizeToF16: Op = Op(116);
    pub const ConvertPtrToU: Op = Op(117);
    pub const SatConvertSToU: Op = Op(118);
    pub const SatConvertUToS: Op = Op(119);
    pub const ConvertUToPtr: Op = Op(120);
    pub const PtrCastToGeneric: Op = Op(121);
    pub const GenericCastToPtr: Op = Op(122);
    pub const GenericCastToPtrExplicit: Op = Op(123);
    pub const Bitcast: Op = Op(124);
    pub const SNegate: Op = Op(126);
    pub const FNegate: Op = Op(127);
    pub const IAdd: Op = Op(128);
    pub const FAdd: Op = Op(129);
    pub const ISub: Op = Op(130);
    pub const FSub: Op = Op(131);
    pub const IMul: Op = Op(132);
    pub const FMul: Op = Op(133);
    pub const UDiv: Op = Op(134);
    pub const SDiv: Op = Op(135);
    pub const FDiv: Op = Op(136);
    pub const UMod: Op = Op(137);
    pub const SRem: Op = Op(138);
    pub const SMod: Op = Op(139);
    pub const FRem: Op = Op(140);
    pub const FMod: Op = Op(141);
    pub const VectorTimesScalar: Op = Op(142);
    pub const MatrixTimesScalar: Op = Op(143);
    pub const VectorTimesMatrix: Op = Op(144);
    pub const MatrixTimesVector: Op = Op(145);
    pub const MatrixTimesMatrix: Op = Op(146);
    pub const OuterProduct: Op = Op(147);
    pub const Dot: Op = Op(148);
    pub const IAddCarry: Op = Op(149);
    pub const ISubBorrow: Op = Op(150);
    pub const UMulExtended: Op = Op(151);
    pub const SMulExtended: Op = Op(152);
    pub const Any: Op = Op(154);
    pub const All: Op = Op(155);
    pub const IsNan: Op = Op(156);
    pub const IsInf: Op = Op(157);
    pub const IsFinite: Op = Op(158);
    pub const IsNormal: Op = Op(159);
    pub const SignBitSet: Op = Op(160);
    pub const LessOrGreater: Op = Op(161);
    pub const Ordered: Op = Op(162);
    pub const Unordered: Op = Op(163);
    pub const LogicalEqual: Op = Op(164);
    pub const LogicalNotEqual: Op = Op(165);
    pub const LogicalOr: Op = Op(166);
    pub const LogicalAnd: Op = Op(167);
    pub const LogicalNot: Op = Op(168);
    pub const Select: Op = Op(169);
    pub const IEqual: Op = Op(170);
    pub const INotEqual: Op = Op(171);
    pub const UGreaterThan: Op = Op(172);
    pub const SGreaterThan: Op = Op(173);
    pub const UGreaterThanEqual: Op = Op(174);
    pub const SGreaterThanEqual: Op = Op(175);
    pub const ULessThan: Op = Op(176);
    pub const SLessThan: Op = Op(177);
    pub const ULessThanEqual: Op = Op(178);
    pub const SLessThanEqual: Op = Op(179);
    pub const FOrdEqual: Op = Op(180);
    pub const FUnordEqual: Op = Op(181);
    pub const FOrdNotEqual: Op = Op(182);
    pub const FUnordNotEqual: Op = Op(183);
    pub const FOrdLessThan: Op = Op(184);
    pub const FUnordLessThan: Op = Op(185);
    pub const FOrdGreaterThan: Op = Op(186);
    pub const FUnordGreaterThan: Op = Op(187);
    pub const FOrdLessThanEqual: Op = Op(188);
    pub const FUnordLessThanEqual: Op = Op(189);
    pub const FOrdGreaterThanEqual: Op = Op(190);
    pub const FUnordGreaterThanEqual: Op = Op(191);
    pub const ShiftRightLogical: Op = Op(194);
    pub const ShiftRightArithmetic: Op = Op(195);
    pub const ShiftLeftLogical: Op = Op(196);
    pub const BitwiseOr: Op = Op(197);
    pub const BitwiseXor: Op = Op(198);
    pub const BitwiseAnd: Op = Op(199);
    pub const Not: Op = Op(200);
    pub const BitFieldInsert: Op = Op(201);
    pub const BitFieldSExtract: Op = Op(202);
    pub const BitFieldUExtract: Op = Op(203);
    pub const BitReverse: Op = Op(204);
    pub const BitCount: Op = Op(205);
    pub const DPdx: Op = Op(207);
    pub const DPdy: Op = Op(208);
    pub const Fwidth: Op = Op(209);
    pub const DPdxFine: Op = Op(210);
    pub const DPdyFine: Op = Op(211);
    pub const FwidthFine: Op = Op(212);
    pub const DPdxCoarse: Op = Op(213);
    pub const DPdyCoarse: Op = Op(214);
    pub const FwidthCoarse: Op = Op(215);
    pub const EmitVertex: Op = Op(218);
    pub const EndPrimitive: Op = Op(219);
    pub const EmitStreamVertex: Op = Op(220);
    pub const EndStreamPrimitive: Op = Op(221);
    pub const ControlBarrier: Op = Op(224);
    pub const MemoryBarrier: Op = Op(225);
    pub const AtomicLoad: Op = Op(227);
    pub const AtomicStore: Op = Op(228);
    pub const AtomicExchange: Op = Op(229);
    pub const AtomicCompareExchange: Op = Op(230);
    pub const AtomicCompareExchangeWeak: Op = Op(231);
    pub const AtomicIIncrement: Op = Op(232);
    pub const AtomicIDecrement: Op = Op(233);
    pub const AtomicIAdd: Op = Op(234);
    pub const AtomicISub: Op = Op(235);
    pub const AtomicSMin: Op = Op(236);
    pub const AtomicUMin: Op = Op(237);
    pub const AtomicSMax: Op = Op(238);
    pub const AtomicUMax: Op = Op(239);
    pub const AtomicAnd: Op = Op(240);
    pub const AtomicOr: Op = Op(241);
    pub const AtomicXor: Op = Op(242);
    pub const Phi: Op = Op(245);
    pub const LoopMerge: Op = Op(246);
    pub const SelectionMerge: Op = Op(247);
    pub const Label: Op = Op(248);
    pub const Branch: Op = Op(249);
    pub const BranchConditional: Op = Op(250);
    pub const Switch: Op = Op(251);
    pub const Kill: Op = Op(252);
    pub const Return: Op = Op(253);
    pub const ReturnValue: Op = Op(254);
    pub const Unreachable: Op = Op(255);
    pub const LifetimeStart: Op = Op(256);
    pub const LifetimeStop: Op = Op(257);
    pub const GroupAsyncCopy: Op = Op(259);
    pub const GroupWaitEvents: Op = Op(260);
    pub const GroupAll: Op = Op(261);
    pub const GroupAny: Op = Op(262);
    pub const GroupBroadcast: Op = Op(263);
    pub const GroupIAdd: Op = Op(264);
    pub const GroupFAdd: Op = Op(265);
    pub const GroupFMin: Op = Op(266);
    pub const GroupUMin: Op = Op(267);
    pub const GroupSMin: Op = Op(268);
    pub const GroupFMax: Op = Op(269);
    pub const GroupUMax: Op = Op(270);
    pub const GroupSMax: Op = Op(271);
    pub const ReadPipe: Op = Op(274);
    pub const WritePipe: Op = Op(275);
    pub const ReservedReadPipe: Op = Op(276);
    pub const ReservedWritePipe: Op = Op(277);
    pub const ReserveReadPipePackets: Op = Op(278);
    pub const ReserveWritePipePackets: Op = Op(279);
    pub const CommitReadPipe: Op = Op(280);
    pub const CommitWritePipe: Op = Op(281);
    pub const IsValidReserveId: Op = Op(282);
    pub const GetNumPipePackets: Op = Op(283);
    pub const GetMaxPipePackets: Op = Op(284);
    pub const GroupReserveReadPipePackets: Op = Op(285);
    pub const GroupReserveWritePipePackets: Op = Op(286);
    pub const GroupCommitReadPipe: Op = Op(287);
    pub const GroupCommitWritePipe: Op = Op(288);
    pub const EnqueueMarker: Op = Op(291);
    pub const EnqueueKernel: Op = Op(292);
    pub const GetKernelNDrangeSubGroupCount: Op = Op(293);
    pub const GetKernelNDrangeMaxSubGroupSize: Op = Op(294);
    pub const GetKernelWorkGroupSize: Op = Op(295);
    pub const GetKernelPreferredWorkGroupSizeMultiple: Op = Op(296);
    pub const RetainEvent: Op = Op(297);
    pub const ReleaseEvent: Op = Op(298);
    pub const CreateUserEvent: Op = Op(299);
    pub const IsValidEvent: Op = Op(300);
    pub const SetUserEventStatus: Op = Op(301);
    pub const CaptureEventProfilingInfo: Op = Op(302);
    pub const GetDefaultQueue: Op = Op(303);
    pub const BuildNDRange: Op = Op(304);
    pub const ImageSparseSampleImplicitLod: Op = Op(305);
    pub const ImageSparseSampleExplicitLod: Op = Op(306);
    pub const ImageSparseSampleDrefImplicitLod: Op = Op(307);
    pub const ImageSparseSampleDrefExplicitLod: Op = Op(308);
    pub const ImageSparseSampleProjImplicitLod: Op = Op(309);
    pub const ImageSparseSampleProjExplicitLod: Op = Op(310);
    pub const ImageSparseSampleProjDrefImplicitLod: Op = Op(311);
    pub const ImageSparseSampleProjDrefExplicitLod: Op = Op(312);
    pub const ImageSparseFetch: Op = Op(313);
    pub const ImageSparseGather: Op = Op(314);
    pub const ImageSparseDrefGather: Op = Op(315);
    pub const ImageSparseTexelsResident: Op = Op(316);
    pub const NoLine: Op = Op(317);
    pub const AtomicFlagTestAndSet: Op = Op(318);
    pub const AtomicFlagClear: Op = Op(319);
    pub const ImageSparseRead: Op = Op(320);
    pub const SizeOf: Op = Op(321);
    pub const TypePipeStorage: Op = Op(322);
    pub const ConstantPipeStorage: Op = Op(323);
    pub const CreatePipeFromPipeStorage: Op = Op(324);
    pub const GetKernelLocalSizeForSubgroupCount: Op = Op(325);
    pub const GetKernelMaxNumSubgroups: Op = Op(326);
    pub const TypeNamedBarrier: Op = Op(327);
    pub const NamedBarrierInitialize: Op = Op(328);
    pub const MemoryNamedBarrier: Op = Op(329);
    pub const ModuleProcessed: Op = Op(330);
    pub const ExecutionModeId: Op = Op(331);
    pub const DecorateId: Op = Op(332);
    pub const GroupNonUniformElect: Op = Op(333);
    pub const GroupNonUniformAll: Op = Op(334);
    pub const GroupNonUniformAny: Op = Op(335);
    pub const GroupNonUniformAllEqual: Op = Op(336);
    pub const GroupNonUniformBroadcast: Op = Op(337);
    pub const GroupNonUniformBroadcastFirst: Op = Op(338);
    pub const GroupNonUniformBallot: Op = Op(339);
    pub const GroupNonUniformInverseBallot: Op = Op(340);
    pub const GroupNonUniformBallotBitExtract: Op = Op(341);
    pub const GroupNonUniformBallotBitCount: Op = Op(342);
    pub const GroupNonUniformBallotFindLSB: Op = Op(343);
    pub const GroupNonUniformBallotFindMSB: Op = Op(344);
    pub const GroupNonUniformShuffle: Op = Op(345);
    pub const GroupNonUniformShuffleXor: Op = Op(346);
    pub const GroupNonUniformShuffleUp: Op = Op(347);
    pub const GroupNonUniformShuffleDown: Op = Op(348);
    pub const GroupNonUniformIAdd: Op = Op(349);
    pub const GroupNonUniformFAdd: Op = Op(350);
    pub const GroupNonUniformIMul: Op = Op(351);
    pub const GroupNonUniformFMul: Op = Op(352);
    pub const GroupNonUniformSMin: Op = Op(353);
    pub const GroupNonUniformUMin: Op = Op(354);
    pub const GroupNonUniformFMin: Op = Op(355);
    pub const GroupNonUniformSMax: Op = Op(356);
    pub const GroupNonUniformUMax: Op = Op(357);
    pub const GroupNonUniformFMax: Op = Op(358);
    pub const GroupNonUniformBitwiseAnd: Op = Op(359);
    pub const GroupNonUniformBitwiseOr: Op = Op(360);
    pub const GroupNonUniformBitwiseXor: Op = Op(361);
    pub const GroupNonUniformLogicalAnd: Op = Op(362);
    pub const GroupNonUniformLogicalOr: Op = Op(363);
    pub const GroupNonUniformLogicalXor: Op = Op(364);
    pub const GroupNonUniformQuadBroadcast: Op = Op(365);
    pub const GroupNonUniformQuadSwap: Op = Op(366);
    pub const CopyLogical: Op = Op(400);
    pub const PtrEqual: Op = Op(401);
    pub const PtrNotEqual: Op = Op(402);
    pub const PtrDiff: Op = Op(403);
    pub const ColorAttachmentReadEXT: Op = Op(4160);
    pub const DepthAttachmentReadEXT: Op = Op(4161);
    pub const StencilAttachmentReadEXT: Op = Op(4162);
    pub const TypeTensorARM: Op = Op(4163);
    pub const TensorReadARM: Op = Op(4164);
    pub const TensorWriteARM: Op = Op(4165);
    pub const TensorQuerySizeARM: Op = Op(4166);
    pub const GraphConstantARM: Op = Op(4181);
    pub const GraphEntryPointARM: Op = Op(4182);
    pub const GraphARM: Op = Op(4183);
    pub const GraphInputARM: Op = Op(4184);
    pub const GraphSetOutputARM: Op = Op(4185);
    pub const GraphEndARM: Op = Op(4186);
    pub const TypeGraphARM: Op = Op(4190);
    pub const BitcastExtractEXT: Op = Op(4195);
    pub const TerminateInvocation: Op = Op(4416);
    pub const TypeUntypedPointerKHR: Op = Op(4417);
    pub const UntypedVariableKHR: Op = Op(4418);
    pub const UntypedAccessChainKHR: Op = Op(4419);
    pub const UntypedInBoundsAccessChainKHR: Op = Op(4420);
    pub const SubgroupBallotKHR: Op = Op(4421);
    pub const SubgroupFirstInvocationKHR: Op = Op(4422);
    pub const UntypedPtrAccessChainKHR: Op = Op(4423);
    pub const UntypedInBoundsPtrAccessChainKHR: Op = Op(4424);
    pub const UntypedArrayLengthKHR: Op = Op(4425);
    pub const UntypedPrefetchKHR: Op = Op(4426);
    pub const FmaKHR: Op = Op(4427);
    pub const SubgroupAllKHR: Op = Op(4428);
    pub const SubgroupAnyKHR: Op = Op(4429);
    pub const SubgroupAllEqualKHR: Op = Op(4430);
    pub const GroupNonUniformRotateKHR: Op = Op(4431);
    pub const SubgroupReadInvocationKHR: Op = Op(4432);
    pub const ExtInstWithForwardRefsKHR: Op = Op(4433);
    pub const UntypedGroupAsyncCopyKHR: Op = Op(4434);
    pub const TraceRayKHR: Op = Op(4445);
    pub const ExecuteCallableKHR: Op = Op(4446);
    pub const ConvertUToAccelerationStructureKHR: Op = Op(4447);
    pub const IgnoreIntersectionKHR: Op = Op(4448);
    pub const TerminateRayKHR: Op = Op(4449);
    pub const SDot: Op = Op(4450);
    pub const SDotKHR: Op = Op(4450);
    pub const UDot: Op = Op(4451);
    pub const UDotKHR: Op = Op(4451);
    pub const SUDot: Op = Op(4452);
    pub const SUDotKHR: Op = Op(4452);
    pub const SDotAccSat: Op = Op(4453);
    pub const SDotAccSatKHR: Op = Op(4453);
    pub const UDotAccSat: Op = Op(4454);
    pub const UDotAccSatKHR: Op = Op(4454);
    pub const SUDotAccSat: Op = Op(4455);
    pub const SUDotAccSatKHR: Op = Op(4455);
    pub const TypeCooperativeMatrixKHR: Op = Op(4456);
    pub const CooperativeMatrixLoadKHR: Op = Op(4457);
    pub const CooperativeMatrixStoreKHR: Op = Op(4458);
    pub const CooperativeMatrixMulAddKHR: Op = Op(4459);
    pub const CooperativeMatrixLengthKHR: Op = Op(4460);
    pub const ConstantCompositeReplicateEXT: Op = Op(4461);
    pub const SpecConstantCompositeReplicateEXT: Op = Op(4462);
    pub const CompositeConstructReplicateEXT: Op = Op(4463);
    pub const TypeRayQueryKHR: Op = Op(4472);
    pub const RayQueryInitializeKHR: Op = Op(4473);
    pub const RayQueryTerminateKHR: Op = Op(4474);
    pub const RayQueryGenerateIntersectionKHR: Op = Op(4475);
    pub const RayQueryConfirmIntersectionKHR: Op = Op(4476);
    pub const RayQueryProceedKHR: Op = Op(4477);
    pub const RayQueryGetIntersectionTypeKHR: Op = Op(4479);
    pub const ImageSampleWeightedQCOM: Op = Op(4480);
    pub const ImageBoxFilterQCOM: Op = Op(4481);
    pub const ImageBlockMatchSSDQCOM: Op = Op(4482);
    pub const ImageBlockMatchSADQCOM: Op = Op(4483);
    pub const BitCastArrayQCOM: Op = Op(4497);
    pub const ImageBlockMatchWindowSSDQCOM: Op = Op(4500);
    pub const ImageBlockMatchWindowSADQCOM: Op = Op(4501);
    pub const ImageBlockMatchGatherSSDQCOM: Op = Op(4502);
    pub const ImageBlockMatchGatherSADQCOM: Op = Op(4503);
    pub const BFloat16MulAddQCOM: Op = Op(4505);
    pub const CompositeConstructCoopMatQCOM: Op = Op(4540);
    pub const CompositeExtractCoopMatQCOM: Op = Op(4541);
    pub const ExtractSubArrayQCOM: Op = Op(4542);
    pub const ImageGatherQCOM: Op = Op(4545);
    pub const GroupIAddNonUniformAMD: Op = Op(5000);
    pub const GroupFAddNonUniformAMD: Op = Op(5001);
    pub const GroupFMinNonUniformAMD: Op = Op(5002);
    pub const GroupUMinNonUniformAMD: Op = Op(5003);
    pub const GroupSMinNonUniformAMD: Op = Op(5004);
    pub const GroupFMaxNonUniformAMD: Op = Op(5005);
    pub const GroupUMaxNonUniformAMD: Op = Op(5006);
    pub const GroupSMaxNonUniformAMD: Op = Op(5007);
    pub const FragmentMaskFetchAMD: Op = Op(5011);
    pub const FragmentFetchAMD: Op = Op(5012);
    pub const ReadClockKHR: Op = Op(5056);
    pub const AllocateNodePayloadsAMDX: Op = Op(5074);
    pub const EnqueueNodePayloadsAMDX: Op = Op(5075);
    pub const TypeNodePayloadArrayAMDX: Op = Op(5076);
    pub const FinishWritingNodePayloadAMDX: Op = Op(5078);
    pub const NodePayloadArrayLengthAMDX: Op = Op(5090);
    pub const IsNodePayloadValidAMDX: Op = Op(5101);
    pub const ConstantStringAMDX: Op = Op(5103);
    pub const SpecConstantStringAMDX: Op = Op(5104);
    pub const GroupNonUniformQuadAllKHR: Op = Op(5110);
    pub const GroupNonUniformQuadAnyKHR: Op = Op(5111);
    pub const TypeBufferEXT: Op = Op(5115);
    pub const BufferPointerEXT: Op = Op(5119);
    pub const AbortKHR: Op = Op(5121);
    pub const UntypedImageTexelPointerEXT: Op = Op(5126);
    pub const MemberDecorateIdEXT: Op = Op(5127);
    pub const ConstantSizeOfEXT: Op = Op(5129);
    pub const ConstantDataKHR: Op = Op(5147);
    pub const SpecConstantDataKHR: Op = Op(5148);
    pub const PoisonKHR: Op = Op(5158);
    pub const FreezeKHR: Op = Op(5159);
    pub const HitObjectRecordHitMotionNV: Op = Op(5249);
    pub const HitObjectRecordHitWithIndexMotionNV: Op = Op(5250);
    pub const HitObjectRecordMissMotionNV: Op = Op(5251);
    pub const HitObjectGetWorldToObjectNV: Op = Op(5252);
    pub const HitObjectGetObjectToWorldNV: Op = Op(5253);
    pub const HitObjectGetObjectRayDirectionNV: Op = Op(5254);
    pub const HitObjectGetObjectRayOriginNV: Op = Op(5255);
    pub const HitObjectTraceRayMotionNV: Op = Op(5256);
    pub const HitObjectGetShaderRecordBufferHandleNV: Op = Op(5257);
    pub const HitObjectGetShaderBindingTableRecordIndexNV: Op = Op(5258);
    pub const HitObjectRecordEmptyNV: Op = Op(5259);
    pub const HitObjectTraceRayNV: Op = Op(5260);
    pub const HitObjectRecordHitNV: Op = Op(5261);
    pub const HitObjectRecordHitWithIndexNV: Op = Op(5262);
    pub const HitObjectRecordMissNV: Op = Op(5263);
    pub const HitObjectExecuteShaderNV: Op = Op(5264);
    pub const HitObjectGetCurrentTimeNV: Op = Op(5265);
    pub const HitObjectGetAttributesNV: Op = Op(5266);
    pub const HitObjectGetHitKindNV: Op = Op(5267);
    pub const HitObjectGetPrimitiveIndexNV: Op = Op(5268);
    pub const HitObjectGetGeometryIndexNV: Op = Op(5269);
    pub const HitObjectGetInstanceIdNV: Op = Op(5270);
    pub const HitObjectGetInstanceCustomIndexNV: Op = Op(5271);
    pub const HitObjectGetWorldRayDirectionNV: Op = Op(5272);
    pub const HitObjectGetWorldRayOriginNV: Op = Op(5273);
    pub const HitObjectGetRayTMaxNV: Op = Op(5274);
    pub const HitObjectGetRayTMinNV: Op = Op(5275);
    pub const HitObjectIsEmptyNV: Op = Op(5276);
    pub const HitObjectIsHitNV: Op = Op(5277);
    pub const HitObjectIsMissNV: Op = Op(5278);
    pub const ReorderThreadWithHitObjectNV: Op = Op(5279);
    pub const ReorderThreadWithHintNV: Op = Op(5280);
    pub const TypeHitObjectNV: Op = Op(5281);
    pub const ImageSampleFootprintNV: Op = Op(5283);
    pub const TypeVectorIdEXT: Op = Op(5288);
    pub const TypeCooperativeVectorNV: Op = Op(5288);
    pub const CooperativeVectorMatrixMulNV: Op = Op(5289);
    pub const CooperativeVectorOuterProductAccumulateNV: Op = Op(5290);
    pub const CooperativeVectorReduceSumAccumulateNV: Op = Op(5291);
    pub const CooperativeVectorMatrixMulAddNV: Op = Op(5292);
    pub const CooperativeMatrixConvertUseEXT: Op = Op(5293);
    pub const CooperativeMatrixConvertNV: Op = Op(5293);
    pub const EmitMeshTasksEXT: Op = Op(5294);
    pub const SetMeshOutputsEXT: Op = Op(5295);
    pub const GroupNonUniformPartitionEXT: Op = Op(5296);
    pub const GroupNonUniformPartitionNV: Op = Op(5296);
    pub const WritePackedPrimitiveIndices4x8NV: Op = Op(5299);
    pub const FetchMicroTriangleVertexPositionNV: Op = Op(5300);
    pub const FetchMicroTriangleVertexBarycentricNV: Op = Op(5301);
    pub const CooperativeVectorLoadNV: Op = Op(5302);
    pub const CooperativeVectorStoreNV: Op = Op(5303);
    pub const HitObjectRecordFromQueryEXT: Op = Op(5304);
    pub const HitObjectRecordMissEXT: Op = Op(5305);
    pub const HitObjectRecordMissMotionEXT: Op = Op(5306);
    pub const HitObjectGetIntersectionTriangleVertexPositionsEXT: Op = Op(5307);
    pub const HitObjectGetRayFlagsEXT: Op = Op(5308);
    pub const HitObjectSetShaderBindingTableRecordIndexEXT: Op = Op(5309);
    pub const HitObjectReorderExecuteShaderEXT: Op = Op(5310);
    pub const HitObjectTraceReorderExecuteEXT: Op = Op(5311);
    pub const HitObjectTraceMotionReorderExecuteEXT: Op = Op(5312);
    pub const TypeHitObjectEXT: Op = Op(5313);
    pub const ReorderThreadWithHintEXT: Op = Op(5314);
    pub const ReorderThreadWithHitObjectEXT: Op = Op(5315);
    pub const HitObjectTraceRayEXT: Op = Op(5316);
    pub const HitObjectTraceRayMotionEXT: Op = Op(5317);
    pub const HitObjectRecordEmptyEXT: Op = Op(5318);
    pub const HitObjectExecuteShaderEXT: Op = Op(5319);
    pub const HitObjectGetCurrentTimeEXT: Op = Op(5320);
    pub const HitObjectGetAttributesEXT: Op = Op(5321);
    pub const HitObjectGetHitKindEXT: Op = Op(5322);
    pub const HitObjectGetPrimitiveIndexEXT: Op = Op(5323);
    pub const HitObjectGetGeometryIndexEXT: Op = Op(5324);
    pub const HitObjectGetInstanceIdEXT: Op = Op(5325);
    pub const HitObjectGetInstanceCustomIndexEXT: Op = Op(5326);
    pub const HitObjectGetObjectRayOriginEXT: Op = Op(5327);
    pub const HitObjectGetObjectRayDirectionEXT: Op = Op(5328);
    pub const HitObjectGetWorldRayDirectionEXT: Op = Op(5329);
    pub const HitObjectGetWorldRayOriginEXT: Op = Op(5330);
    pub const HitObjectGetObjectToWorldEXT: Op = Op(5331);
    pub const HitObjectGetWorldToObjectEXT: Op = Op(5332);
    pub const HitObjectGetRayTMaxEXT: Op = Op(5333);
    pub const ReportIntersectionKHR: Op = Op(5334);
    pub const ReportIntersectionNV: Op = Op(5334);
    pub const IgnoreIntersectionNV: Op = Op(5335);
    pub const TerminateRayNV: Op = Op(5336);
    pub const TraceNV: Op = Op(5337);
    pub const TraceMotionNV: Op = Op(5338);
    pub const TraceRayMotionNV: Op = Op(5339);
    pub const RayQueryGetIntersectionTriangleVertexPositionsKHR: Op = Op(5340);
    pub const TypeAccelerationStructureKHR: Op = Op(5341);
    pub const TypeAccelerationStructureNV: Op = Op(5341);
    pub const ExecuteCallableNV: Op = Op(5344);
    pub const RayQueryGetIntersectionClusterIdNV: Op = Op(5345);
    pub const RayQueryGetClusterIdNV: Op = Op(5345);
    pub const HitObjectGetClusterIdNV: Op = Op(5346);
    pub const HitObjectGetRayTMinEXT: Op = Op(5347);
    pub const HitObjectGetShaderBindingTableRecordIndexEXT: Op = Op(5348);
    pub const HitObjectGetShaderRecordBufferHandleEXT: Op = Op(5349);
    pub const HitObjectIsEmptyEXT: Op = Op(5350);
    pub const HitObjectIsHitEXT: Op = Op(5351);
    pub const HitObjectIsMissEXT: Op = Op(5352);
    pub const TypeCooperativeMatrixNV: Op = Op(5358);
    pub const CooperativeMatrixLoadNV: Op = Op(5359);
    pub const CooperativeMatrixStoreNV: Op = Op(5360);
    pub const CooperativeMatrixMulAddNV: Op = Op(5361);
    pub const CooperativeMatrixLengthNV: Op = Op(5362);
    pub const CooperativeMatrixGetCoordinateEXT: Op = Op(5363);
    pub const BeginInvocationInterlockEXT: Op = Op(5364);
    pub const EndInvocationInterlockEXT: Op = Op(5365);
    pub const CooperativeMatrixReduceEXT: Op = Op(5366);
    pub const CooperativeMatrixReduceNV: Op = Op(5366);
    pub const CooperativeMatrixLoadTensorNV: Op = Op(5367);
    pub const CooperativeMatrixStoreTensorNV: Op = Op(5368);
    pub const CooperativeMatrixPerElementOpEXT: Op = Op(5369);
    pub const CooperativeMatrixPerElementOpNV: Op = Op(5369);
    pub const TypeTensorLayoutNV: Op = Op(5370);
    pub const TypeTensorViewNV: Op = Op(5371);
    pub const CreateTensorLayoutNV: Op = Op(5372);
    pub const TensorLayoutSetDimensionNV: Op = Op(5373);
    pub const TensorLayoutSetStrideNV: Op = Op(5374);
    pub const TensorLayoutSliceNV: Op = Op(5375);
    pub const TensorLayoutSetClampValueNV: Op = Op(5376);
    pub const CreateTensorViewNV: Op = Op(5377);
    pub const TensorViewSetDimensionNV: Op = Op(5378);
    pub const TensorViewSetStrideNV: Op = Op(5379);
    pub const DemoteToHelperInvocation: Op = Op(5380);
    pub const DemoteToHelperInvocationEXT: Op = Op(5380);
    pub const IsHelperInvocationEXT: Op = Op(5381);
    pub const TensorViewSetClipNV: Op = Op(5382);
    pub const TensorLayoutSetBlockSizeNV: Op = Op(5384);
    pub const CooperativeMatrixTransposeNV: Op = Op(5390);
    pub const ConvertUToImageNV: Op = Op(5391);
    pub const ConvertUToSamplerNV: Op = Op(5392);
    pub const ConvertImageToUNV: Op = Op(5393);
    pub const ConvertSamplerToUNV: Op = Op(5394);
    pub const ConvertUToSampledImageNV: Op = Op(5395);
    pub const ConvertSampledImageToUNV: Op = Op(5396);
    pub const SamplerImageAddressingModeNV: Op = Op(5397);
    pub const RawAccessChainNV: Op = Op(5398);
    pub const RayQueryGetIntersectionSpherePositionNV: Op = Op(5427);
    pub const RayQueryGetIntersectionSphereRadiusNV: Op = Op(5428);
    pub const RayQueryGetIntersectionLSSPositionsNV: Op = Op(5429);
    pub const RayQueryGetIntersectionLSSRadiiNV: Op = Op(5430);
    pub const RayQueryGetIntersectionLSSHitValueNV: Op = Op(5431);
    pub const HitObjectGetSpherePositionNV: Op = Op(5432);
    pub const HitObjectGetSphereRadiusNV: Op = Op(5433);
    pub const HitObjectGetLSSPositionsNV: Op = Op(5434);
    pub const HitObjectGetLSSRadiiNV: Op = Op(5435);
    pub const HitObjectIsSphereHitNV: Op = Op(5436);
    pub const HitObjectIsLSSHitNV: Op = Op(5437);
    pub const RayQueryIsSphereHitNV: Op = Op(5438);
    pub const RayQueryIsLSSHitNV: Op = Op(5439);
    pub const SubgroupShuffleINTEL: Op = Op(5571);
    pub const SubgroupShuffleDownINTEL: Op = Op(5572);
    pub const SubgroupShuffleUpINTEL: Op = Op(5573);
    pub const SubgroupShuffleXorINTEL: Op = Op(5574);
    pub const SubgroupBlockReadINTEL: Op = Op(5575);
    pub const SubgroupBlockWriteINTEL: Op = Op(5576);
    pub const SubgroupImageBlockReadINTEL: Op = Op(5577);
    pub const SubgroupImageBlockWriteINTEL: Op = Op(5578);
    pub const SubgroupImageMediaBlockReadINTEL: Op = Op(5580);
    pub const SubgroupImageMediaBlockWriteINTEL: Op = Op(5581);
    pub const UCountLeadingZerosINTEL: Op = Op(5585);
    pub const UCountTrailingZerosINTEL: Op = Op(5586);
    pub const AbsISubINTEL: Op = Op(5587);
    pub const AbsUSubINTEL: Op = Op(5588);
    pub const IAddSatINTEL: Op = Op(5589);
    pub const UAddSatINTEL: Op = Op(5590);
    pub const IAverageINTEL: Op = Op(5591);
    pub const UAverageINTEL: Op = Op(5592);
    pub const IAverageRoundedINTEL: Op = Op(5593);
    pub const UAverageRoundedINTEL: Op = Op(5594);
    pub const ISubSatINTEL: Op = Op(5595);
    pub const USubSatINTEL: Op = Op(5596);
    pub const IMul32x16INTEL: Op = Op(5597);
    pub const UMul32x16INTEL: Op = Op(5598);
    pub const ConstantFunctionPointerINTEL: Op = Op(5600);
    pub const FunctionPointerCallINTEL: Op = Op(5601);
    pub const AsmTargetINTEL: Op = Op(5609);
    pub const AsmINTEL: Op = Op(5610);
    pub const AsmCallINTEL: Op = Op(5611);
    pub const AtomicFMinEXT: Op = Op(5614);
    pub const AtomicFMaxEXT: Op = Op(5615);
    pub const AssumeTrueKHR: Op = Op(5630);
    pub const ExpectKHR: Op = Op(5631);
    pub const DecorateString: Op = Op(5632);
    pub const DecorateStringGOOGLE: Op = Op(5632);
    pub const MemberDecorateString: Op = Op(5633);
    pub const MemberDecorateStringGOOGLE: Op = Op(5633);
    pub const VmeImageINTEL: Op = Op(5699);
    pub const TypeVmeImageINTEL: Op = Op(5700);
    pub const TypeAvcImePayloadINTEL: Op = Op(5701);
    pub const TypeAvcRefPayloadINTEL: Op = Op(5702);
    pub const TypeAvcSicPayloadINTEL: Op = Op(5703);
    pub const TypeAvcMcePayloadINTEL: Op = Op(5704);
    pub const TypeAvcMceResultINTEL: Op = Op(5705);
    pub const TypeAvcImeResultINTEL: Op = Op(5706);
    pub const TypeAvcImeResultSingleReferenceStreamoutINTEL: Op = Op(5707);
    pub const TypeAvcImeResultDualReferenceStreamoutINTEL: Op = Op(5708);
    pub const TypeAvcImeSingleReferenceStreaminINTEL: Op = Op(5709);
    pub const TypeAvcImeDualReferenceStreaminINTEL: Op = Op(5710);
    pub const TypeAvcRefResultINTEL: Op = Op(5711);
    pub const TypeAvcSicResultINTEL: Op = Op(5712);
    pub const SubgroupAvcMceGetDefaultInterBaseMultiReferencePenaltyINTEL: Op = Op(5713);
    pub const SubgroupAvcMceSetInterBaseMultiReferencePenaltyINTEL: Op = Op(5714);
    pub const SubgroupAvcMceGetDefaultInterShapePenaltyINTEL: Op = Op(5715);
    pub const SubgroupAvcMceSetInterShapePenaltyINTEL: Op = Op(5716);
    pub const SubgroupAvcMceGetDefaultInterDirectionPenaltyINTEL: Op = Op(5717);
    pub const SubgroupAvcMceSetInterDirectionPenaltyINTEL: Op = Op(5718);
    pub const SubgroupAvcMceGetDefaultIntraLumaShapePenaltyINTEL: Op = Op(5719);
    pub const SubgroupAvcMceGetDefaultInterMotionVectorCostTableINTEL: Op = Op(5720);
    pub const SubgroupAvcMceGetDefaultHighPenaltyCostTableINTEL: Op = Op(5721);
    pub const SubgroupAvcMceGetDefaultMediumPenaltyCostTableINTEL: Op = Op(5722);
    pub const SubgroupAvcMceGetDefaultLowPenaltyCostTableINTEL: Op = Op(5723);
    pub const SubgroupAvcMceSetMotionVectorCostFunctionINTEL: Op = Op(5724);
    pub const SubgroupAvcMceGetDefaultIntraLumaModePenaltyINTEL: Op = Op(5725);
    pub const SubgroupAvcMceGetDefaultNonDcLumaIntraPenaltyINTEL: Op = Op(5726);
    pub const SubgroupAvcMceGetDefaultIntraChromaModeBasePenaltyINTEL: Op = Op(5727);
    pub const SubgroupAvcMceSetAcOnlyHaarINTEL: Op = Op(5728);
    pub const SubgroupAvcMceSetSourceInterlacedFieldPolarityINTEL: Op = Op(5729);
    pub const SubgroupAvcMceSetSingleReferenceInterlacedFieldPolarityINTEL: Op = Op(5730);
    pub const SubgroupAvcMceSetDualReferenceInterlacedFieldPolaritiesINTEL: Op = Op(5731);
    pub const SubgroupAvcMceConvertToImePayloadINTEL: Op = Op(5732);
    pub const SubgroupAvcMceConvertToImeResultINTEL: Op = Op(5733);
    pub const SubgroupAvcMceConvertToRefPayloadINTEL: Op = Op(5734);
    pub const SubgroupAvcMceConvertToRefResultINTEL: Op = Op(5735);
    pub const SubgroupAvcMceConvertToSicPayloadINTEL: Op = Op(5736);
    pub const SubgroupAvcMceConvertToSicResultINTEL: Op = Op(5737);
    pub const SubgroupAvcMceGetMotionVectorsINTEL: Op = Op(5738);
    pub const SubgroupAvcMceGetInterDistortionsINTEL: Op = Op(5739);
    pub const SubgroupAvcMceGetBestInterDistortionsINTEL: Op = Op(5740);
    pub const SubgroupAvcMceGetInterMajorShapeINTEL: Op = Op(5741);
    pub const SubgroupAvcMceGetInterMinorShapeINTEL: Op = Op(5742);
    pub const SubgroupAvcMceGetInterDirectionsINTEL: Op = Op(5743);
    pub const SubgroupAvcMceGetInterMotionVectorCountINTEL: Op = Op(5744);
    pub const SubgroupAvcMceGetInterReferenceIdsINTEL: Op = Op(5745);
    pub const SubgroupAvcMceGetInterReferenceInterlacedFieldPolaritiesINTEL: Op = Op(5746);
    pub const SubgroupAvcImeInitializeINTEL: Op = Op(5747);
    pub const SubgroupAvcImeSetSingleReferenceINTEL: Op = Op(5748);
    pub const SubgroupAvcImeSetDualReferenceINTEL: Op = Op(5749);
    pub const SubgroupAvcImeRefWindowSizeINTEL: Op = Op(5750);
    pub const SubgroupAvcImeAdjustRefOffsetINTEL: Op = Op(5751);
    pub const SubgroupAvcImeConvertToMcePayloadINTEL: Op = Op(5752);
    pub const SubgroupAvcImeSetMaxMotionVectorCountINTEL: Op = Op(5753);
    pub const SubgroupAvcImeSetUnidirectionalMixDisableINTEL: Op = Op(5754);
    pub const SubgroupAvcImeSetEarlySearchTerminationThresholdINTEL: Op = Op(5755);
    pub const SubgroupAvcImeSetWeightedSadINTEL: Op = Op(5756);
    pub const SubgroupAvcImeEvaluateWithSingleReferenceINTEL: Op = Op(5757);
    pub const SubgroupAvcImeEvaluateWithDualReferenceINTEL: Op = Op(5758);
    pub const SubgroupAvcImeEvaluateWithSingleReferenceStreaminINTEL: Op = Op(5759);
    pub const SubgroupAvcImeEvaluateWithDualReferenceStreaminINTEL: Op = Op(5760);
    pub const SubgroupAvcImeEvaluateWithSingleReferenceStreamoutINTEL: Op = Op(5761);
    pub const SubgroupAvcImeEvaluateWithDualReferenceStreamoutINTEL: Op = Op(5762);
    pub const SubgroupAvcImeEvaluateWithSingleReferenceStreaminoutINTEL: Op = Op(5763);
    pub const SubgroupAvcImeEvaluateWithDualReferenceStreaminoutINTEL: Op = Op(5764);
    pub const SubgroupAvcImeConvertToMceResultINTEL: Op = Op(5765);
    pub const SubgroupAvcImeGetSingleReferenceStreaminINTEL: Op = Op(5766);
    pub const SubgroupAvcImeGetDualReferenceStreaminINTEL: Op = Op(5767);
    pub const SubgroupAvcImeStripSingleReferenceStreamoutINTEL: Op = Op(5768);
    pub const SubgroupAvcImeStripDualReferenceStreamoutINTEL: Op = Op(5769);
    pub const SubgroupAvcImeGetStreamoutSingleReferenceMajorShapeMotionVectorsINTEL: Op = Op(5770);
    pub const SubgroupAvcImeGetStreamoutSingleReferenceMajorShapeDistortionsINTEL: Op = Op(5771);
    pub const SubgroupAvcImeGetStreamoutSingleReferenceMajorShapeReferenceIdsINTEL: Op = Op(5772);
    pub const SubgroupAvcImeGetStreamoutDualReferenceMajorShapeMotionVectorsINTEL: Op = Op(5773);
    pub const SubgroupAvcImeGetStreamoutDualReferenceMajorShapeDistortionsINTEL: Op = Op(5774);
    pub const SubgroupAvcImeGetStreamoutDualReferenceMajorShapeReferenceIdsINTEL: Op = Op(5775);
    pub const SubgroupAvcImeGetBorderReachedINTEL: Op = Op(5776);
    pub const SubgroupAvcImeGetTruncatedSearchIndicationINTEL: Op = Op(5777);
    pub const SubgroupAvcImeGetUnidirectionalEarlySearchTerminationINTEL: Op = Op(5778);
    pub const SubgroupAvcImeGetWeightingPatternMinimumMotionVectorINTEL: Op = Op(5779);
    pub const SubgroupAvcImeGetWeightingPatternMinimumDistortionINTEL: Op = Op(5780);
    pub const SubgroupAvcFmeInitializeINTEL: Op = Op(5781);
    pub const SubgroupAvcBmeInitializeINTEL: Op = Op(5782);
    pub const SubgroupAvcRefConvertToMcePayloadINTEL: Op = Op(5783);
    pub const SubgroupAvcRefSetBidirectionalMixDisableINTEL: Op = Op(5784);
    pub const SubgroupAvcRefSetBilinearFilterEnableINTEL: Op = Op(5785);
    pub const SubgroupAvcRefEvaluateWithSingleReferenceINTEL: Op = Op(5786);
    pub const SubgroupAvcRefEvaluateWithDualReferenceINTEL: Op = Op(5787);
    pub const SubgroupAvcRefEvaluateWithMultiReferenceINTEL: Op = Op(5788);
    pub const SubgroupAvcRefEvaluateWithMultiReferenceInterlacedINTEL: Op = Op(5789);
    pub const SubgroupAvcRefConvertToMceResultINTEL: Op = Op(5790);
    pub const SubgroupAvcSicInitializeINTEL: Op = Op(5791);
    pub const SubgroupAvcSicConfigureSkcINTEL: Op = Op(5792);
    pub const SubgroupAvcSicConfigureIpeLumaINTEL: Op = Op(5793);
    pub const SubgroupAvcSicConfigureIpeLumaChromaINTEL: Op = Op(5794);
    pub const SubgroupAvcSicGetMotionVectorMaskINTEL: Op = Op(5795);
    pub const SubgroupAvcSicConvertToMcePayloadINTEL: Op = Op(5796);
    pub const SubgroupAvcSicSetIntraLumaShapePenaltyINTEL: Op = Op(5797);
    pub const SubgroupAvcSicSetIntraLumaModeCostFunctionINTEL: Op = Op(5798);
    pub const SubgroupAvcSicSetIntraChromaModeCostFunctionINTEL: Op = Op(5799);
    pub const SubgroupAvcSicSetBilinearFilterEnableINTEL: Op = Op(5800);
    pub const SubgroupAvcSicSetSkcForwardTransformEnableINTEL: Op = Op(5801);
    pub const SubgroupAvcSicSetBlockBasedRawSkipSadINTEL: Op = Op(5802);
    pub const SubgroupAvcSicEvaluateIpeINTEL: Op = Op(5803);
    pub const SubgroupAvcSicEvaluateWithSingleReferenceINTEL: Op = Op(5804);
    pub const SubgroupAvcSicEvaluateWithDualReferenceINTEL: Op = Op(5805);
    pub const SubgroupAvcSicEvaluateWithMultiReferenceINTEL: Op = Op(5806);
    pub const SubgroupAvcSicEvaluateWithMultiReferenceInterlacedINTEL: Op = Op(5807);
    pub const SubgroupAvcSicConvertToMceResultINTEL: Op = Op(5808);
    pub const SubgroupAvcSicGetIpeLumaShapeINTEL: Op = Op(5809);
    pub const SubgroupAvcSicGetBestIpeLumaDistortionINTEL: Op = Op(5810);
    pub const SubgroupAvcSicGetBestIpeChromaDistortionINTEL: Op = Op(5811);
    pub const SubgroupAvcSicGetPackedIpeLumaModesINTEL: Op = Op(5812);
    pub const SubgroupAvcSicGetIpeChromaModeINTEL: Op = Op(5813);
    pub const SubgroupAvcSicGetPackedSkcLumaCountThresholdINTEL: Op = Op(5814);
    pub const SubgroupAvcSicGetPackedSkcLumaSumThresholdINTEL: Op = Op(5815);
    pub const SubgroupAvcSicGetInterRawSadsINTEL: Op = Op(5816);
    pub const VariableLengthArrayINTEL: Op = Op(5818);
    pub const SaveMemoryINTEL: Op = Op(5819);
    pub const RestoreMemoryINTEL: Op = Op(5820);
    pub const ArbitraryFloatSinCosPiALTERA: Op = Op(5840);
    pub const ArbitraryFloatSinCosPiINTEL: Op = Op(5840);
    pub const ArbitraryFloatCastALTERA: Op = Op(5841);
    pub const ArbitraryFloatCastINTEL: Op = Op(5841);
    pub const ArbitraryFloatCastFromIntALTERA: Op = Op(5842);
    pub const ArbitraryFloatCastFromIntINTEL: Op = Op(5842);
    pub const ArbitraryFloatCastToIntALTERA: Op = Op(5843);
    pub const ArbitraryFloatCastToIntINTEL: Op = Op(5843);
    pub const ArbitraryFloatAddALTERA: Op = Op(5846);
    pub const ArbitraryFloatAddINTEL: Op = Op(5846);
    pub const ArbitraryFloatSubALTERA: Op = Op(5847);
    pub const ArbitraryFloatSubINTEL: Op = Op(5847);
    pub const ArbitraryFloatMulALTERA: Op = Op(5848);
    pub const ArbitraryFloatMulINTEL: Op = Op(5848);
    pub const ArbitraryFloatDivALTERA: Op = Op(5849);
    pub const ArbitraryFloatDivINTEL: Op = Op(5849);
    pub const ArbitraryFloatGTALTERA: Op = Op(5850);
    pub const ArbitraryFloatGTINTEL: Op = Op(5850);
    pub const ArbitraryFloatGEALTERA: Op = Op(5851);
    pub const ArbitraryFloatGEINTEL: Op = Op(5851);
    pub const ArbitraryFloatLTALTERA: Op = Op(5852);
    pub const ArbitraryFloatLTINTEL: Op = Op(5852);
    pub const ArbitraryFloatLEALTERA: Op = Op(5853);
    pub const ArbitraryFloatLEINTEL: Op = Op(5853);
    pub const ArbitraryFloatEQALTERA: Op = Op(5854);
    pub const ArbitraryFloatEQINTEL: Op = Op(5854);
    pub const ArbitraryFloatRecipALTERA: Op = Op(5855);
    pub const ArbitraryFloatRecipINTEL: Op = Op(5855);
    pub const ArbitraryFloatRSqrtALTERA: Op = Op(5856);
    pub const ArbitraryFloatRSqrtINTEL: Op = Op(5856);
    pub const ArbitraryFloatCbrtALTERA: Op = Op(5857);
    pub const ArbitraryFloatCbrtINTEL: Op = Op(5857);
    pub const ArbitraryFloatHypotALTERA: Op = Op(5858);
    pub const ArbitraryFloatHypotINTEL: Op = Op(5858);
    pub const ArbitraryFloatSqrtALTERA: Op = Op(5859);
    pub const ArbitraryFloatSqrtINTEL: Op = Op(5859);
    pub const ArbitraryFloatLogINTEL: Op = Op(5860);
    pub const ArbitraryFloatLog2INTEL: Op = Op(5861);
    pub const ArbitraryFloatLog10INTEL: Op = Op(5862);
    pub const ArbitraryFloatLog1pINTEL: Op = Op(5863);
    pub const ArbitraryFloatExpINTEL: Op = Op(5864);
    pub const ArbitraryFloatExp2INTEL: Op = Op(5865);
    pub const ArbitraryFloatExp10INTEL: Op = Op(5866);
    pub const ArbitraryFloatExpm1INTEL: Op = Op(5867);
    pub const ArbitraryFloatSinINTEL: Op = Op(5868);
    pub const ArbitraryFloatCosINTEL: Op = Op(5869);
    pub const ArbitraryFloatSinCosINTEL: Op = Op(5870);
    pub const ArbitraryFloatSinPiINTEL: Op = Op(5871);
    pub const ArbitraryFloatCosPiINTEL: Op = Op(5872);
    pub const ArbitraryFloatASinINTEL: Op = Op(5873);
    pub const ArbitraryFloatASinPiINTEL: Op = Op(5874);
    pub const ArbitraryFloatACosINTEL: Op = Op(5875);
    pub const ArbitraryFloatACosPiINTEL: Op = Op(5876);
    pub const ArbitraryFloatATanINTEL: Op = Op(5877);
    pub const ArbitraryFloatATanPiINTEL: Op = Op(5878);
    pub const ArbitraryFloatATan2INTEL: Op = Op(5879);
    pub const ArbitraryFloatPowINTEL: Op = Op(5880);
    pub const ArbitraryFloatPowRINTEL: Op = Op(5881);
    pub const ArbitraryFloatPowNINTEL: Op = Op(5882);
    pub const LoopControlINTEL: Op = Op(5887);
    pub const AliasDomainDeclINTEL: Op = Op(5911);
    pub const AliasScopeDeclINTEL: Op = Op(5912);
    pub const AliasScopeListDeclINTEL: Op = Op(5913);
    pub const FixedSqrtALTERA: Op = Op(5923);
    pub const FixedSqrtINTEL: Op = Op(5923);
    pub const FixedRecipALTERA: Op = Op(5924);
    pub const FixedRecipINTEL: Op = Op(5924);
    pub const FixedRsqrtALTERA: Op = Op(5925);
    pub const FixedRsqrtINTEL: Op = Op(5925);
    pub const FixedSinALTERA: Op = Op(5926);
    pub const FixedSinINTEL: Op = Op(5926);
    pub const FixedCosALTERA: Op = Op(5927);
    pub const FixedCosINTEL: Op = Op(5927);
    pub const FixedSinCosALTERA: Op = Op(5928);
    pub const FixedSinCosINTEL: Op = Op(5928);
    pub const FixedSinPiALTERA: Op = Op(5929);
    pub const FixedSinPiINTEL: Op = Op(5929);
    pub const FixedCosPiALTERA: Op = Op(5930);
    pub const FixedCosPiINTEL: Op = Op(5930);
    pub const FixedSinCosPiALTERA: Op = Op(5931);
    pub const FixedSinCosPiINTEL: Op = Op(5931);
    pub const FixedLogALTERA: Op = Op(5932);
    pub const FixedLogINTEL: Op = Op(5932);
    pub const FixedExpALTERA: Op = Op(5933);
    pub const FixedExpINTEL: Op = Op(5933);
    pub const PtrCastToCrossWorkgroupALTERA: Op = Op(5934);
    pub const PtrCastToCrossWorkgroupINTEL: Op = Op(5934);
    pub const CrossWorkgroupCastToPtrALTERA: Op = Op(5938);
    pub const CrossWorkgroupCastToPtrINTEL: Op = Op(5938);
    pub const ReadPipeBlockingALTERA: Op = Op(5946);
    pub const ReadPipeBlockingINTEL: Op = Op(5946);
    pub const WritePipeBlockingALTERA: Op = Op(5947);
    pub const WritePipeBlockingINTEL: Op = Op(5947);
    pub const FPGARegALTERA: Op = Op(5949);
    pub const FPGARegINTEL: Op = Op(5949);
    pub const RayQueryGetRayTMinKHR: Op = Op(6016);
    pub const RayQueryGetRayFlagsKHR: Op = Op(6017);
    pub const RayQueryGetIntersectionTKHR: Op = Op(6018);
    pub const RayQueryGetIntersectionInstanceCustomIndexKHR: Op = Op(6019);
    pub const RayQueryGetIntersectionInstanceIdKHR: Op = Op(6020);
    pub const RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR: Op = Op(6021);
    pub const RayQueryGetIntersectionGeometryIndexKHR: Op = Op(6022);
    pub const RayQueryGetIntersectionPrimitiveIndexKHR: Op = Op(6023);
    pub const RayQueryGetIntersectionBarycentricsKHR: Op = Op(6024);
    pub const RayQueryGetIntersectionFrontFaceKHR: Op = Op(6025);
    pub const RayQueryGetIntersectionCandidateAABBOpaqueKHR: Op = Op(6026);
    pub const RayQueryGetIntersectionObjectRayDirectionKHR: Op = Op(6027);
    pub const RayQueryGetIntersectionObjectRayOriginKHR: Op = Op(6028);
    pub const RayQueryGetWorldRayDirectionKHR: Op = Op(6029);
    pub const RayQueryGetWorldRayOriginKHR: Op = Op(6030);
    pub const RayQueryGetIntersectionObjectToWorldKHR: Op = Op(6031);
    pub const RayQueryGetIntersectionWorldToObjectKHR: Op = Op(6032);
    pub const AtomicFAddEXT: Op = Op(6035);
    pub const TypeBufferSurfaceINTEL: Op = Op(6086);
    pub const TypeStructContinuedINTEL: Op = Op(6090);
    pub const ConstantCompositeContinuedINTEL: Op = Op(6091);
    pub const SpecConstantCompositeContinuedINTEL: Op = Op(6092);
    pub const CompositeConstructContinuedINTEL: Op = Op(6096);
    pub const ConvertFToBF16INTEL: Op = Op(6116);
    pub const ConvertBF16ToFINTEL: Op = Op(6117);
    pub const ControlBarrierArriveEXT: Op = Op(6142);
    pub const ControlBarrierArriveINTEL: Op = Op(6142);
    pub const ControlBarrierWaitEXT: Op = Op(6143);
    pub const ControlBarrierWaitINTEL: Op = Op(6143);
    pub const ArithmeticFenceEXT: Op = Op(6145);
    pub const TaskSequenceCreateALTERA: Op = Op(6163);
    pub const TaskSequenceCreateINTEL: Op = Op(6163);
    pub const TaskSequenceAsyncALTERA: Op = Op(6164);
    pub const TaskSequenceAsyncINTEL: Op = Op(6164);
    pub const TaskSequenceGetALTERA: Op = Op(6165);
    pub const TaskSequenceGetINTEL: Op = Op(6165);
    pub const TaskSequenceReleaseALTERA: Op = Op(6166);
    pub const TaskSequenceReleaseINTEL: Op = Op(6166);
    pub const TypeTaskSequenceALTERA: Op = Op(6199);
    pub const TypeTaskSequenceINTEL: Op = Op(6199);
    pub const SubgroupBlockPrefetchINTEL: Op = Op(6221);
    pub const Subgroup2DBlockLoadINTEL: Op = Op(6231);
    pub const Subgroup2DBlockLoadTransformINTEL: Op = Op(6232);
    pub const Subgroup2DBlockLoadTransposeINTEL: Op = Op(6233);
    pub const Subgroup2DBlockPrefetchINTEL: Op = Op(6234);
    pub const Subgroup2DBlockStoreINTEL: Op = Op(6235);
    pub const SubgroupMatrixMultiplyAccumulateINTEL: Op = Op(6237);
    pub const BitwiseFunctionINTEL: Op = Op(6242);
    pub const UntypedVariableLengthArrayINTEL: Op = Op(6244);
    pub const ConditionalExtensionINTEL: Op = Op(6248);
    pub const ConditionalEntryPointINTEL: Op = Op(6249);
    pub const ConditionalCapabilityINTEL: Op = Op(6250);
    pub const SpecConstantTargetINTEL: Op = Op(6251);
    pub const SpecConstantArchitectureINTEL: Op = Op(6252);
    pub const SpecConstantCapabilitiesINTEL: Op = Op(6253);
    pub const ConditionalCopyObjectINTEL: Op = Op(6254);
    pub const PredicatedLoadINTEL: Op = Op(6258);
    pub const PredicatedStoreINTEL: Op = Op(6259);
    pub const GroupIMulKHR: Op = Op(6401);
    pub const GroupFMulKHR: Op = Op(6402);
    pub const GroupBitwiseAndKHR: Op = Op(6403);
    pub const GroupBitwiseOrKHR: Op = Op(6404);
    pub const GroupBitwiseXorKHR: Op = Op(6405);
    pub const GroupLogicalAndKHR: Op = Op(6406);
    pub const GroupLogicalOrKHR: Op = Op(6407);
    pub const GroupLogicalXorKHR: Op = Op(6408);
    pub const RoundFToTF32INTEL: Op = Op(6426);
    pub const MaskedGatherINTEL: Op = Op(6428);
    pub const MaskedScatterINTEL: Op = Op(6429);
    pub const ConvertHandleToImageINTEL: Op = Op(6529);
    pub const ConvertHandleToSamplerINTEL: Op = Op(6530);
    pub const ConvertHandleToSampledImageINTEL: Op = Op(6531);
    pub const FDot2MixAcc32VALVE: Op = Op(6916);
    pub const FDot2MixAcc16VALVE: Op = Op(6917);
    pub const FDot4MixAcc32VALVE: Op = Op(6918);
}
