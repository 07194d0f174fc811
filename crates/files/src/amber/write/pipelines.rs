//! A script's shaders and pipelines.

use std::collections::BTreeMap;

use ir::binary::{RawInstruction, instructions};
use pipeline::scene::{Attribute, Command, Cull, Depth, Graphics, PipelineId, Topology};
use pipeline::{Scalar, Specialised, Stage, Subgroups, is_ray};
use spirv::{Decoration, ExecutionModel};

use super::{Expressed, Writer};
use crate::amber::names::{COMPARES, STAGES, SWITCH, name, stage_index};
use crate::amber::statements;

/// Amber takes no graphics pipeline without a fragment shader.
const IDLE_FRAGMENT: &str = r#"SPIRV-ASM TARGET_ENV spv1.0
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main"
OpExecutionMode %main OriginUpperLeft
%void = OpTypeVoid
%signature = OpTypeFunction %void
%main = OpFunction %void None %signature
%entry = OpLabel
OpReturn
OpFunctionEnd
END"#;

fn kind(stage: &Stage) -> Expressed<&'static str> {
    Ok(name(&STAGES, stage.interface().stage).ok_or("task and mesh shaders")?)
}

/// The bits of each specialisation constant, by its `SpecId`.
fn constant_widths(stage: &Stage) -> BTreeMap<u32, u32> {
    let declarations = stage.declarations();
    let width = |inst: RawInstruction| {
        let id = declarations.decorations.get(inst.result, None, Decoration::SpecId)?;
        Some((id, Scalar::of(declarations.ty(inst.ty).ok()?)?.bits))
    };
    instructions(stage.words()).filter(|inst| inst.op.is_spec_constant()).filter_map(width).collect()
}

impl Writer<'_> {
    pub(super) fn declare_shaders(&mut self, requirements: fn(&Stage) -> Vec<Result<String, String>>) -> Expressed {
        let mut uses = BTreeMap::<_, Vec<Stage>>::new();
        for (pipeline, stages) in self.scene.pipelines.iter().zip(&self.stages) {
            for (attached, stage) in pipeline.stages.iter().zip(stages) {
                uses.entry(attached.shader).or_default().push(stage.clone());
            }
        }
        let mut uses = Vec::from_iter(uses);
        uses.sort_by_key(|(_, stages)| stage_index(stages[0].interface().stage));
        for (id, stages) in uses {
            let kinds = stages.iter().map(kind).collect::<Expressed<Vec<_>>>()?;
            let kind = if kinds.iter().all(|&kind| kind == kinds[0]) { kinds[0] } else { "multi" };
            let name = self.name(&self.scene[id].name);
            let declared = statements::shader(&format!("SHADER {kind} {name}"), stages[0].words());
            self.text.shaders.push(declared.map_err(|error| error.to_string())?);
            self.text.version = self.text.version.max(Some(stages[0].interface().version));
            self.shaders[id.0] = Some(name);
            for requirement in stages.iter().flat_map(requirements) {
                match requirement {
                    Ok(line) => self.text.requirements.insert(line),
                    Err(gap) => self.text.gaps.insert(gap),
                };
            }
        }
        Ok(())
    }

    /// The name of the pipeline with these indices, which is declared if this is its first use.
    pub(super) fn pipeline(&mut self, id: PipelineId, indices: Option<String>) -> String {
        if let Some(name) = self.pipelines.get(&(id, indices.clone())) {
            return name.clone();
        }
        let (pipeline, stages) = (&self.scene[id], self.stages[id.0].clone());
        let (name, traces) = (self.name(&pipeline.name), is_ray(stages[0].interface().stage));
        let mut lines = Vec::new();
        for (index, (attached, stage)) in pipeline.stages.iter().zip(&stages).enumerate() {
            let shader = self.shaders[attached.shader.0].clone().unwrap_or_default();
            if traces {
                lines.push(format!("SHADER_GROUP group_{index} {shader}"));
                if stage.interface().entry_name != "main" || !attached.selection.specialisation.is_empty() {
                    self.text.gaps.insert("the entry point's name or the specialisation of a ray stage".into());
                }
            } else {
                let is_multi = self.text.shaders.iter().any(|it| it.starts_with(&format!("SHADER multi {shader} ")));
                lines.push(self.attach(&shader, stage, is_multi));
                lines.extend(self.subgroups(&shader, stage));
            }
        }
        let kind = match &pipeline.graphics {
            _ if traces => {
                lines.push("SHADER_BINDING_TABLE generation\n    group_0\n  END".into());
                "raytracing"
            }
            Some(graphics) => {
                if stages.iter().all(|stage| stage.interface().stage != ExecutionModel::Fragment) {
                    let idle = self.name("idle_fragment");
                    self.text.shaders.push(format!("SHADER fragment {idle} {IDLE_FRAGMENT}"));
                    lines.push(format!("ATTACH {idle}"));
                }
                self.vertices(id, graphics, &mut lines);
                lines.extend(indices.iter().map(|indices| format!("INDEX_DATA {indices}")));
                self.targets(graphics, &mut lines);
                "graphics"
            }
            None => "compute",
        };
        lines.extend(self.bind(pipeline, &stages));
        let body: String = lines.iter().map(|line| format!("  {line}\n")).collect();
        self.text.pipelines.push(format!("PIPELINE {kind} {name}\n{body}END"));
        self.pipelines.insert((id, indices), name.clone());
        name
    }

    fn attach(&mut self, shader: &str, stage: &Stage, is_multi: bool) -> String {
        let (mut line, entry) = (format!("ATTACH {shader}"), &stage.interface().entry_name);
        let is_name = entry.starts_with(|first: char| !first.is_ascii_digit())
            && entry.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if is_multi {
            line += &format!(" TYPE {}", kind(stage).unwrap_or_default());
        }
        if !is_name {
            self.text.gaps.insert(format!("the name of the entry point, {entry:?}"));
        } else if is_multi || entry != "main" {
            line += &format!(" ENTRY_POINT {entry}");
        }
        let widths = constant_widths(stage);
        for &Specialised { id, bits } in &stage.selection().specialisation {
            match widths.get(&id) {
                Some(32) => line += &format!(" SPECIALIZE {id} AS uint32 {}", bits as u32),
                Some(width) => self.cannot_run(format!("the specialisation of constant {id}, which has {width} bits")),
                None => {}
            }
        }
        line
    }

    fn subgroups(&mut self, shader: &str, stage: &Stage) -> Option<String> {
        let subgroups @ Subgroups { size, full } = stage.selection().subgroups;
        if subgroups.is_any() {
            return None;
        }
        if stage.interface().stage != ExecutionModel::GLCompute {
            self.cannot_run("a request for subgroups outside a compute shader");
        }
        let full = full.then(|| ("computeFullSubgroups", "FULLY_POPULATED on".to_owned()));
        let mut block = format!("SUBGROUP {shader}\n");
        for (feature, line) in
            full.into_iter().chain(size.map(|it| ("subgroupSizeControl", format!("REQUIRED_SIZE {it}"))))
        {
            self.text.requirements.insert(format!("DEVICE_FEATURE SubgroupSizeControl.{feature}"));
            block += &format!("    {line}\n");
        }
        self.text.requirements.insert("DEVICE_EXTENSION VK_EXT_subgroup_size_control".into());
        Some(block + "  END")
    }

    fn vertices(&mut self, id: PipelineId, graphics: &Graphics, lines: &mut Vec<String>) {
        let ends = self.scene.commands.iter().filter_map(|command| match command {
            Command::Draw(draw) if draw.pipeline == id => Some(draw.first.saturating_add(draw.count) as usize),
            _ => None,
        });
        // Amber takes no draw that goes past the elements of the first buffer, nor one without a buffer.
        let needed = ends.max().unwrap_or(3);
        if graphics.attributes.first().is_none_or(|first| self.scene[first.resource].words.len() < needed) {
            let is_free = |&location: &u32| graphics.attributes.iter().all(|each| each.location != location);
            self.text.data.push("# No shader reads this. It only counts vertices.".into());
            let name = self.words("vertices", vec![0; needed.min(pipeline::inputs::MAX_WORDS as usize)]);
            lines.push(format!("VERTEX_DATA {name} LOCATION {}", (0..).find(is_free).unwrap_or_default()));
        }
        for &Attribute { location, resource, format, offset, stride, per_instance } in &graphics.attributes {
            if stride == 0 {
                self.cannot_run("an attribute that is the same for every vertex");
            }
            let Some(name) = self.needed(resource) else { continue };
            let (rate, stride) = (if per_instance { " RATE instance" } else { "" }, stride.max(1));
            lines.push(format!(
                "VERTEX_DATA {name} LOCATION {location}{rate} FORMAT {format} OFFSET {offset} STRIDE {stride}"
            ));
        }
        if let Topology::PatchList(points) = graphics.topology {
            lines.push(format!("PATCH_CONTROL_POINTS {points}"));
        }
        if graphics.cull != Cull::None {
            self.cannot_run("culling");
        }
    }

    fn targets(&mut self, graphics: &Graphics, lines: &mut Vec<String>) {
        let [width, height] = graphics.framebuffer;
        lines.push(format!("FRAMEBUFFER_SIZE {width} {height}"));
        // Amber allows no gap between locations, and its default target is shared by pipelines of any size.
        for location in 0..=graphics.colours.iter().map(|colour| colour.location).max().unwrap_or(0) {
            let name = match graphics.colours.iter().find(|colour| colour.location == location) {
                Some(colour) => self.needed(colour.resource),
                None => {
                    let name = self.name(&format!("unused_{location}"));
                    self.text.data.push(format!("BUFFER {name} FORMAT R8G8B8A8_UNORM"));
                    Some(name)
                }
            };
            lines.extend(name.map(|name| format!("BIND BUFFER {name} AS color LOCATION {location}")));
        }
        if let Some(Depth { resource, compare, write }) = graphics.depth {
            lines.extend(self.needed(resource).map(|name| format!("BIND BUFFER {name} AS depth_stencil")));
            let [write, compare] = [name(&SWITCH, write), name(&COMPARES, compare)].map(Option::unwrap_or_default);
            lines.push(format!("DEPTH\n    TEST on\n    WRITE {write}\n    COMPARE_OP {compare}\n  END"));
        }
    }
}
