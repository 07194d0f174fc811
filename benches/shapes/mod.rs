//! Compute shaders of any size, in the shapes that large real ones have.

use std::io::{self, Write};

type Body = fn(&mut dyn Write, usize) -> io::Result<()>;

/// Its text goes straight to a file, so that the benchmark stays smaller than what it measures.
pub struct Shape {
    pub name: &'static str,
    /// How many blocks one repeat of the pattern counts for.
    blocks: usize,
    has_variables: bool,
    /// Goes on in the open block, from `%v0` or the variable `%x0`, and defines `%result`.
    body: Body,
    functions: Option<Body>,
}

pub const SHAPES: [Shape; 13] = [
    Shape { name: "diamonds", blocks: 3, has_variables: true, body: diamonds, functions: None },
    Shape { name: "phis", blocks: 3, has_variables: false, body: phis, functions: None },
    Shape { name: "loops", blocks: 5, has_variables: true, body: loops, functions: None },
    Shape { name: "switch", blocks: 3, has_variables: false, body: switch, functions: None },
    Shape { name: "nests", blocks: 2 * DEPTH, has_variables: false, body: nests, functions: None },
    Shape { name: "functions", blocks: 4, has_variables: true, body: calls, functions: Some(functions) },
    Shape { name: "block", blocks: 1, has_variables: false, body: block, functions: None },
    Shape { name: "straight", blocks: 1, has_variables: false, body: straight, functions: None },
    Shape { name: "switches", blocks: 4, has_variables: false, body: switches, functions: None },
    Shape { name: "exits", blocks: 6, has_variables: false, body: exits, functions: None },
    Shape { name: "carried", blocks: 2, has_variables: false, body: carried, functions: None },
    Shape { name: "memory", blocks: 2, has_variables: true, body: memory, functions: None },
    Shape { name: "callee", blocks: 2, has_variables: true, body: two_calls, functions: Some(callee) },
];

const DEPTH: usize = 30;

impl Shape {
    pub fn write(&self, out: &mut dyn Write, blocks: usize) -> io::Result<()> {
        let repeats = blocks.div_ceil(self.blocks);
        let variables = if self.has_variables { 0..repeats + 1 } else { 0..0 };
        out.write_all(HEAD.as_bytes())?;
        variables.clone().try_for_each(|i| writeln!(out, "OpName %x{i} \"x{i}\""))?;
        out.write_all(TYPES.as_bytes())?;
        (0..repeats + DEPTH).try_for_each(|i| writeln!(out, "%c{i} = OpConstant %uint {i}"))?;
        writeln!(out, "%main = OpFunction %void None %action\n%entry = OpLabel")?;
        variables.clone().try_for_each(|i| writeln!(out, "%x{i} = OpVariable %local Function"))?;
        writeln!(out, "%cell = OpAccessChain %stored %buffer %c0 %c0\n%v0 = OpLoad %uint %cell")?;
        if self.has_variables {
            writeln!(out, "OpStore %x0 %v0")?;
        }
        (self.body)(out, repeats)?;
        writeln!(out, "OpStore %cell %result\nOpReturn\nOpFunctionEnd")?;
        self.functions.map_or(Ok(()), |functions| functions(out, repeats))
    }
}

const HEAD: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
"#;

const TYPES: &str = "OpDecorate %words ArrayStride 4
OpMemberDecorate %Buffer 0 Offset 0
OpDecorate %Buffer Block
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%local = OpTypePointer Function %uint
%stored = OpTypePointer StorageBuffer %uint
%helper = OpTypeFunction %uint %local
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%half = OpConstant %float 0.5
%four = OpConstant %uint 4
%Table = OpTypeArray %vec4 %four
%blank = OpConstantNull %Table
%private_table = OpTypePointer Private %Table
%private_row = OpTypePointer Private %vec4
%table = OpVariable %private_table Private %blank
%words = OpTypeRuntimeArray %uint
%Buffer = OpTypeStruct %words
%pointer = OpTypePointer StorageBuffer %Buffer
%buffer = OpVariable %pointer StorageBuffer
";

/// `if` and `else` over variables, as glslang writes them.
fn diamonds(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    for (i, next) in (0..repeats).zip(1..) {
        writeln!(
            out,
            "%a{i} = OpLoad %uint %x{i}
            %test{i} = OpULessThan %bool %a{i} %c{i}
            OpSelectionMerge %merge{i} None
            OpBranchConditional %test{i} %then{i} %else{i}
            %then{i} = OpLabel
            %b{i} = OpLoad %uint %x0
            %sum{i} = OpIAdd %uint %b{i} %c{i}
            OpStore %x{next} %sum{i}
            OpBranch %merge{i}
            %else{i} = OpLabel
            %d{i} = OpLoad %uint %x{i}
            %product{i} = OpIMul %uint %d{i} %c3
            OpStore %x{next} %product{i}
            OpStore %x0 %d{i}
            OpBranch %merge{i}
            %merge{i} = OpLabel"
        )?;
    }
    writeln!(out, "%result = OpLoad %uint %x{repeats}")
}

/// The same, as an optimiser leaves it.
fn phis(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    for (i, next) in (0..repeats).zip(1..) {
        writeln!(
            out,
            "%test{i} = OpULessThan %bool %v{i} %c{i}
            OpSelectionMerge %merge{i} None
            OpBranchConditional %test{i} %then{i} %else{i}
            %then{i} = OpLabel
            %sum{i} = OpIAdd %uint %v0 %c{i}
            OpBranch %merge{i}
            %else{i} = OpLabel
            %product{i} = OpIMul %uint %v{i} %c3
            OpBranch %merge{i}
            %merge{i} = OpLabel
            %v{next} = OpPhi %uint %sum{i} %then{i} %product{i} %else{i}"
        )?;
    }
    writeln!(out, "%result = OpCopyObject %uint %v{repeats}")
}

/// `for` loops, one after the other.
fn loops(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    for i in 1..=repeats {
        writeln!(
            out,
            "OpStore %x{i} %c0
            OpBranch %header{i}
            %header{i} = OpLabel
            OpLoopMerge %merge{i} %continue{i} None
            OpBranch %condition{i}
            %condition{i} = OpLabel
            %count{i} = OpLoad %uint %x{i}
            %test{i} = OpULessThan %bool %count{i} %c3
            OpBranchConditional %test{i} %body{i} %merge{i}
            %body{i} = OpLabel
            %a{i} = OpLoad %uint %x0
            %sum{i} = OpIAdd %uint %a{i} %c{i}
            OpStore %x0 %sum{i}
            OpBranch %continue{i}
            %continue{i} = OpLabel
            %old{i} = OpLoad %uint %x{i}
            %new{i} = OpIAdd %uint %old{i} %c1
            OpStore %x{i} %new{i}
            OpBranch %header{i}
            %merge{i} = OpLabel"
        )?;
    }
    writeln!(out, "%result = OpLoad %uint %x0")
}

/// One switch whose cases all meet in one phi, as in a shader that holds every material.
fn switch(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    write!(out, "OpSelectionMerge %merge None\nOpSwitch %v0 %merge")?;
    (0..repeats).try_for_each(|i| write!(out, " {i} %case{i}"))?;
    for i in 0..repeats {
        writeln!(
            out,
            "
            %case{i} = OpLabel
            %product{i} = OpIMul %uint %v0 %c{i}
            %test{i} = OpULessThan %bool %product{i} %c3
            OpSelectionMerge %end{i} None
            OpBranchConditional %test{i} %then{i} %end{i}
            %then{i} = OpLabel
            OpStore %cell %product{i}
            OpBranch %end{i}
            %end{i} = OpLabel
            %sum{i} = OpIAdd %uint %product{i} %c1
            OpBranch %merge"
        )?;
    }
    write!(out, "%merge = OpLabel\n%result = OpPhi %uint %v0 %entry")?;
    (0..repeats).try_for_each(|i| write!(out, " %sum{i} %end{i}"))?;
    writeln!(out)
}

/// Closes a loop whose `%header` has the phi `%count`.
const END_OF_TWO_TURNS: &str = "OpBranch %continue
    %continue = OpLabel
    %more = OpIAdd %uint %count %c1
    %again = OpULessThan %bool %more %c2
    OpBranchConditional %again %header %merge
    %merge = OpLabel";

/// Nests of `if`, all in one loop, as in a ray marcher.
fn nests(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    writeln!(
        out,
        "OpBranch %header
        %header = OpLabel
        %count = OpPhi %uint %c0 %entry %more %continue
        OpLoopMerge %merge %continue None
        OpBranch %body
        %body = OpLabel"
    )?;
    for i in 0..repeats {
        for depth in 0..DEPTH {
            writeln!(
                out,
                "%a{i}_{depth} = OpLoad %uint %cell
                %test{i}_{depth} = OpINotEqual %bool %a{i}_{depth} %c{i}
                OpSelectionMerge %merge{i}_{depth} None
                OpBranchConditional %test{i}_{depth} %then{i}_{depth} %merge{i}_{depth}
                %then{i}_{depth} = OpLabel"
            )?;
        }
        for depth in (0..DEPTH).rev() {
            writeln!(
                out,
                "%sum{i}_{depth} = OpIAdd %uint %a{i}_{depth} %c{depth}
                OpStore %cell %sum{i}_{depth}
                OpBranch %merge{i}_{depth}
                %merge{i}_{depth} = OpLabel"
            )?;
        }
    }
    writeln!(out, "{END_OF_TWO_TURNS}\n%result = OpLoad %uint %cell")
}

fn calls(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    for (i, next) in (0..repeats).zip(1..) {
        writeln!(out, "%call{i} = OpFunctionCall %uint %f{i} %x{i}\nOpStore %x{next} %call{i}")?;
    }
    writeln!(out, "%result = OpLoad %uint %x{repeats}")
}

/// Small functions with an early return.
fn functions(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    (0..repeats).try_for_each(|i| {
        writeln!(
            out,
            "%f{i} = OpFunction %uint None %helper
            %parameter{i} = OpFunctionParameter %local
            %entry{i} = OpLabel
            %a{i} = OpLoad %uint %parameter{i}
            %test{i} = OpULessThan %bool %a{i} %c{i}
            OpSelectionMerge %merge{i} None
            OpBranchConditional %test{i} %then{i} %else{i}
            %then{i} = OpLabel
            OpReturnValue %c{i}
            %else{i} = OpLabel
            %product{i} = OpIMul %uint %a{i} %c3
            OpBranch %merge{i}
            %merge{i} = OpLabel
            OpReturnValue %product{i}
            OpFunctionEnd"
        )
    })
}

/// One block, as full unrolling leaves it. Four instructions count for a block.
fn block(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    for (i, next) in (0..repeats).zip(1..) {
        writeln!(
            out,
            "%a{i} = OpLoad %uint %cell
            %product{i} = OpIMul %uint %v{i} %c{i}
            %v{next} = OpIAdd %uint %product{i} %a{i}
            OpStore %cell %v{next}"
        )?;
    }
    writeln!(out, "%result = OpCopyObject %uint %v{repeats}")
}

/// Blocks that follow each other without a choice, as inlining leaves them.
fn straight(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    for (i, next) in (0..repeats).zip(1..) {
        writeln!(out, "%v{next} = OpIAdd %uint %v{i} %c{i}\nOpBranch %block{i}\n%block{i} = OpLabel")?;
    }
    writeln!(out, "%result = OpCopyObject %uint %v{repeats}")
}

/// Small switches, one after the other.
fn switches(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    for (i, next) in (0..repeats).zip(1..) {
        writeln!(
            out,
            "OpSelectionMerge %merge{i} None
            OpSwitch %v{i} %default{i} 1 %first{i} 2 %second{i}
            %default{i} = OpLabel
            %sum{i} = OpIAdd %uint %v{i} %c{i}
            OpBranch %merge{i}
            %first{i} = OpLabel
            OpStore %cell %c{i}
            OpBranch %second{i}
            %second{i} = OpLabel
            OpBranch %merge{i}
            %merge{i} = OpLabel
            %v{next} = OpPhi %uint %sum{i} %default{i} %c3 %second{i}"
        )?;
    }
    writeln!(out, "%result = OpCopyObject %uint %v{repeats}")
}

/// One loop that is left in many places: by `break`, `continue` and `return`.
fn exits(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    writeln!(out, "OpBranch %header\n%header = OpLabel\nOpLoopMerge %merge %continue None")?;
    writeln!(out, "OpBranch %body\n%body = OpLabel")?;
    let ways = ["OpBranch %merge", "OpBranch %continue", "OpReturn"];
    for (i, way) in (0..3 * repeats).zip(ways.iter().cycle()) {
        writeln!(
            out,
            "%v{next} = OpIAdd %uint %v{i} %c1
            %test{i} = OpIEqual %bool %v{next} %c0
            OpSelectionMerge %merge{i} None
            OpBranchConditional %test{i} %then{i} %merge{i}
            %then{i} = OpLabel
            {way}
            %merge{i} = OpLabel",
            next = i + 1
        )?;
    }
    writeln!(
        out,
        "OpBranch %continue
        %continue = OpLabel
        %again = OpULessThan %bool %v0 %c0
        OpBranchConditional %again %header %merge
        %merge = OpLabel
        %result = OpLoad %uint %cell"
    )
}

/// One loop whose header has a phi for each selection in it.
fn carried(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    writeln!(out, "OpBranch %header\n%header = OpLabel\n%count = OpPhi %uint %c0 %entry %more %continue")?;
    (0..repeats).try_for_each(|i| writeln!(out, "%old{i} = OpPhi %uint %v0 %entry %new{i} %continue"))?;
    writeln!(out, "OpLoopMerge %merge %continue None\nOpBranch %block0\n%block0 = OpLabel")?;
    for (i, next) in (0..repeats).zip(1..) {
        writeln!(
            out,
            "%test{i} = OpULessThan %bool %old{i} %c{i}
            OpSelectionMerge %block{next} None
            OpBranchConditional %test{i} %then{i} %block{next}
            %then{i} = OpLabel
            %sum{i} = OpIAdd %uint %old{i} %count
            OpBranch %block{next}
            %block{next} = OpLabel
            %new{i} = OpPhi %uint %old{i} %block{i} %sum{i} %then{i}"
        )?;
    }
    writeln!(out, "{END_OF_TWO_TURNS}\n%result = OpCopyObject %uint %new0")
}

/// Floats and vectors, with every load and store on the same scalar and the same array.
fn memory(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    for i in 0..repeats {
        writeln!(
            out,
            "%a{i} = OpLoad %uint %x0
            %test{i} = OpULessThan %bool %a{i} %c{i}
            OpSelectionMerge %merge{i} None
            OpBranchConditional %test{i} %then{i} %merge{i}
            %then{i} = OpLabel
            %row{i} = OpAccessChain %private_row %table %c{index}
            %old{i} = OpLoad %vec4 %row{i}
            %lane{i} = OpCompositeExtract %float %old{i} {index}
            %scaled{i} = OpFMul %float %lane{i} %half
            %new{i} = OpCompositeInsert %vec4 %scaled{i} %old{i} 0
            OpStore %row{i} %new{i}
            %sum{i} = OpIAdd %uint %a{i} %c1
            OpStore %x0 %sum{i}
            OpBranch %merge{i}
            %merge{i} = OpLabel",
            index = i % 4
        )?;
    }
    writeln!(out, "%result = OpLoad %uint %x0")
}

fn two_calls(out: &mut dyn Write, _repeats: usize) -> io::Result<()> {
    writeln!(out, "%first = OpFunctionCall %uint %large %x0\nOpStore %x1 %first")?;
    writeln!(out, "%result = OpFunctionCall %uint %large %x1")
}

/// The large function is not the entry point, and calls a small one all along.
fn callee(out: &mut dyn Write, repeats: usize) -> io::Result<()> {
    writeln!(out, "%large = OpFunction %uint None %helper\n%given = OpFunctionParameter %local")?;
    writeln!(out, "%start = OpLabel\n%own = OpVariable %local Function")?;
    for i in 0..repeats {
        writeln!(
            out,
            "%b{i} = OpLoad %uint %given
            %small{i} = OpULessThan %bool %b{i} %c{i}
            OpSelectionMerge %end{i} None
            OpBranchConditional %small{i} %body{i} %end{i}
            %body{i} = OpLabel
            OpStore %own %b{i}
            %call{i} = OpFunctionCall %uint %f0 %own
            OpStore %given %call{i}
            OpBranch %end{i}
            %end{i} = OpLabel"
        )?;
    }
    writeln!(out, "%last = OpLoad %uint %given\nOpReturnValue %last\nOpFunctionEnd")?;
    functions(out, 1)
}
