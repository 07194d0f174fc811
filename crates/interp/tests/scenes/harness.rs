//! Builds small scenes and runs them.

pub use crate::common::{exact, floats};
use pipeline::interface::Slot;
use pipeline::scene::*;
use pipeline::{Allowed, Inputs, Place, Selection};
use spirv_morph_interp::{Fault, Mode, Oracle, Outcome, Program, Results};
use std::collections::BTreeMap;
use std::sync::Mutex;

pub const FUEL: u64 = 20_000_000;
/// Two triangles that fill the view, as a strip.
pub const RECTANGLE: [[f32; 4]; 4] =
    [[-1.0, -1.0, 0.0, 1.0], [1.0, -1.0, 0.0, 1.0], [-1.0, 1.0, 0.0, 1.0], [1.0, 1.0, 0.0, 1.0]];
/// What each target of [`Picture`] starts with.
pub const BLANK: u32 = 7;

/// Many tests have the same shader, and glslang is slow to start.
pub fn glsl(stage: &str, declarations: &str, body: &str) -> Vec<u32> {
    static BUILT: Mutex<BTreeMap<String, Vec<u32>>> = Mutex::new(BTreeMap::new());
    let key = [stage, declarations, body].join("\0");
    let known = BUILT.lock().unwrap().get(&key).cloned();
    let words = known.unwrap_or_else(|| build(stage, declarations, body));
    BUILT.lock().unwrap().entry(key).or_insert(words).clone()
}

fn build(stage: &str, declarations: &str, body: &str) -> Vec<u32> {
    let extensions =
        ["EXT_buffer_reference", "KHR_shader_subgroup_ballot", "EXT_maximal_reconvergence", "EXT_mesh_shader"];
    let head: String = extensions.map(|name| format!("#extension GL_{name} : enable\n")).concat();
    let head = if matches!(stage, "comp" | "vert") {
        head.replace("#extension GL_EXT_mesh_shader : enable", "")
    } else {
        head
    };
    let (attributes, body) =
        body.split_once("]]").map_or((String::new(), body), |(head, body)| (format!("{head}]]"), body));
    crate::common::glslang(
        stage,
        &format!("#version 460\n{head}{declarations}\nvoid main() {attributes} {{\n{body}\n}}"),
    )
}

/// A compute shader with the buffers `a` and `b`.
pub fn compute(declarations: &str, body: &str) -> Vec<u32> {
    let buffers = "layout(binding = 0) buffer A { uint a[]; }; layout(binding = 1) buffer B { uint b[]; };";
    glsl("comp", &format!("{buffers}\n{declarations}"), body)
}

/// A vertex shader that passes on the position `p`.
pub fn vertex(declarations: &str, body: &str) -> Vec<u32> {
    glsl("vert", &format!("layout(location = 0) in vec4 p;\n{declarations}"), &format!("gl_Position = p; {body}"))
}

/// A fragment shader whose output is the word `o`, and which has a buffer `a` and knows its pixel as `X` and `Y`.
pub fn fragment(declarations: &str, body: &str) -> Vec<u32> {
    let head = "layout(location = 0) out uint o; layout(binding = 0) buffer A { uint a[]; };
        #define X uint(gl_FragCoord.x)\n#define Y uint(gl_FragCoord.y)";
    glsl("frag", &format!("{head}\n{declarations}"), body)
}

/// A scene whose shaders all have their words. The first is the one under test, unless another is named.
#[derive(Clone, Default)]
pub struct Setting {
    pub scene: Scene,
    pub subject: usize,
}

impl Setting {
    pub fn buffer(&mut self, words: &[u32]) -> ResourceId {
        let name = format!("buffer {}", self.scene.resources.len());
        self.scene.add_resource(Resource { name, words: words.to_vec(), ..Resource::default() })
    }

    pub fn image(&mut self, format: &str, [width, height]: [u32; 2], words: &[u32]) -> ResourceId {
        let texels = Some(Texels { shape: Shape::D2, format: format.parse().unwrap(), size: [width, height, 1] });
        self.scene.add_resource(Resource { name: "image".into(), words: words.to_vec(), texels, pointers: Vec::new() })
    }

    /// The resources are bound in order, each with a sampler.
    pub fn pipeline(&mut self, shaders: &[&[u32]], bound: &[ResourceId]) -> PipelineId {
        let attach = |words: &&[u32]| {
            let name = format!("shader {}", self.scene.shaders.len());
            let shader = self.scene.add_shader(Shader { name, words: Some(words.to_vec()) });
            Attached { shader, selection: Selection::default() }
        };
        let bind = |(binding, &id)| Binding {
            slot: Slot { set: 0, binding, element: 0 },
            resource: Some(id),
            sampler: Some(Sampling::default()),
        };
        let (stages, bindings) = (shaders.iter().map(attach).collect(), (0..).zip(bound).map(bind).collect());
        let name = format!("pipeline {}", self.scene.pipelines.len());
        self.scene.add_pipeline(Pipeline { name, stages, bindings, ..Pipeline::default() })
    }

    pub fn dispatch(&mut self, shader: &[u32], bound: &[ResourceId]) -> PipelineId {
        let pipeline = self.pipeline(&[shader], bound);
        self.scene.commands.push(Command::Dispatch { pipeline, groups: [1; 3] });
        pipeline
    }

    pub fn case(&self) -> (Vec<u32>, Inputs) {
        let (words, scene) = self.scene.clone().with_subject(ShaderId(self.subject));
        (words, Inputs::of_scene(scene))
    }

    pub fn outcome(&self, mode: Mode) -> Outcome {
        let (words, inputs) = self.case();
        Program::new(&words).unwrap().run(&inputs, mode, FUEL).unwrap().outcome
    }

    /// The tracked results. Both modes must give the same strict words, and the bounds must allow them.
    #[track_caller]
    pub fn results(&self) -> Results {
        let [strict, tracked] = [Mode::Strict, Mode::Tracked].map(|mode| self.outcome(mode));
        let (Outcome::Finished(strict), Outcome::Finished(tracked)) = (&strict, &tracked) else {
            panic!("{strict}; {tracked}")
        };
        assert_eq!(strict.outputs, tracked.outputs);
        for (allowed, &word) in tracked.allowed.words.values().flatten().zip(strict.outputs.words.values().flatten()) {
            assert!(allowed.admits(word), "{allowed} leaves out {word}");
        }
        tracked.clone()
    }

    #[track_caller]
    pub fn allowed(&self, id: ResourceId) -> Vec<Allowed> {
        self.results().allowed.words[&Place::Resource(id)].clone()
    }

    #[track_caller]
    pub fn words(&self, id: ResourceId) -> Vec<u32> {
        self.results().outputs.words[&Place::Resource(id)].clone()
    }

    #[track_caller]
    pub fn fault(&self) -> Fault {
        match self.outcome(Mode::Tracked) {
            Outcome::UndefinedBehaviour(fault) => fault,
            other => panic!("{other}"),
        }
    }

    #[track_caller]
    pub fn unsupported(&self) -> String {
        match self.outcome(Mode::Tracked) {
            Outcome::Unsupported(feature) => feature,
            other => panic!("{other}"),
        }
    }

    #[track_caller]
    pub fn oracle(&self) -> Oracle {
        let (words, inputs) = self.case();
        Oracle::of_words(&words, inputs, FUEL).unwrap()
    }
}

/// One draw into a target of one word a pixel, with a buffer that has a word for each.
#[derive(Clone)]
pub struct Picture {
    pub setting: Setting,
    pub target: ResourceId,
    pub buffer: ResourceId,
    pub positions: ResourceId,
}

impl Picture {
    pub fn new(shaders: &[&[u32]], size: [u32; 2], topology: Topology, positions: &[[f32; 4]]) -> Picture {
        let (mut setting, count) = (Setting::default(), positions.len() as u32);
        let target = setting.image("R32_UINT", size, &[BLANK]);
        let buffer = setting.buffer(&vec![0; (size[0] * size[1]) as usize]);
        let positions = setting.buffer(&floats(positions.as_flattened()));
        let pipeline = setting.pipeline(shaders, &[buffer]);
        let format = "R32G32B32A32_SFLOAT".parse().unwrap();
        setting.scene[pipeline].graphics = Some(Graphics {
            framebuffer: size,
            colours: vec![Colour { location: 0, resource: target }],
            topology,
            attributes: vec![Attribute {
                location: 0,
                resource: positions,
                format,
                offset: 0,
                stride: 16,
                per_instance: false,
            }],
            ..Graphics::default()
        });
        let draw = Draw { pipeline, first: 0, count, first_instance: 0, instances: 1, indices: None };
        setting.scene.commands.push(Command::Draw(draw));
        Picture { setting, target, buffer, positions }
    }

    pub fn rectangle(shaders: &[&[u32]], size: [u32; 2]) -> Picture {
        Picture::new(shaders, size, Topology::TriangleStrip, &RECTANGLE)
    }

    pub fn triangles(shaders: &[&[u32]], size: [u32; 2], positions: &[[f32; 4]]) -> Picture {
        Picture::new(shaders, size, Topology::TriangleList, positions)
    }

    pub fn graphics(&mut self) -> &mut Graphics {
        self.setting.scene.pipelines[0].graphics.as_mut().unwrap()
    }

    pub fn draw(&mut self) -> &mut Draw {
        let Command::Draw(draw) = &mut self.setting.scene.commands[0] else { panic!("it has no draw") };
        draw
    }

    /// Makes the target one of floats.
    pub fn of_floats(mut self) -> Picture {
        self.setting.scene[self.target].texels.as_mut().unwrap().format = "R32_SFLOAT".parse().unwrap();
        self
    }

    #[track_caller]
    pub fn allowed(&self) -> Vec<Allowed> {
        self.setting.allowed(self.target)
    }

    /// The rows, with a digit for a known word, `.` for a blank, `~` for a bounded one, `?` and `!` for unknown and
    /// undefined ones.
    #[track_caller]
    pub fn rows(&self) -> Vec<String> {
        let sign = |word: &Allowed| match *word {
            Allowed::Exact(BLANK) => '.',
            Allowed::Exact(word) => char::from_digit(word, 36).unwrap_or('#'),
            Allowed::Unknown => '?',
            Allowed::Undefined => '!',
            _ => '~',
        };
        let width = self.setting.scene[self.target].texels.unwrap().size[0];
        self.allowed().chunks(width as usize).map(|row| row.iter().map(sign).collect()).collect()
    }
}

/// Positions from pixels of a square framebuffer.
pub fn at(side: u32, points: &[[f32; 2]]) -> Vec<[f32; 4]> {
    let half = side as f32 / 2.0;
    points.iter().map(|[x, y]| [x / half - 1.0, y / half - 1.0, 0.0, 1.0]).collect()
}
