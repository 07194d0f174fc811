//! What a shader leaves behind.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[cfg(doc)]
use crate::inputs::{Image, StageInput};
use crate::interface::Slot;
#[cfg(doc)]
use crate::interface::{ColourTarget, Interface};

/// A run of output words. Pixels go in rows from the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Place {
    /// A storage buffer, whole. Every one that the module declares is an output, used or not.
    Buffer(Slot),
    /// The target that [`ColourTarget::is_pixels`]: one word a pixel, with R in the low byte.
    Pixels,
    /// Another colour target, by location: four words a pixel.
    Target(u32),
    /// The bits of one float a pixel, if [`Interface::replaces_depth`].
    Depth,
    /// A storage image or storage texel buffer, laid out as [`Image::words`].
    Image(Slot),
    /// A vertex shader's output, by location: four words a vertex, laid out as [`StageInput::words`]. Components
    /// that the shader does not declare are zero.
    VertexOutput(u32),
    /// A vertex shader's built-in output, by its number: all its words, vertex by vertex.
    VertexBuiltIn(u32),
    /// The numbers of vertices and of primitives of each mesh workgroup.
    MeshCounts,
    /// A mesh shader's output, as a vertex shader's. Each workgroup has room for the most vertices, or primitives,
    /// that the shader declares, and is zero past its own.
    MeshOutput(u32),
    MeshBuiltIn(u32),
    /// One of [`Inputs::memory`](crate::Inputs::memory), whole.
    Memory(u32),
    /// A resource of a scene, with all its words.
    Resource(crate::scene::ResourceId),
}

impl Place {
    /// Only the interpreter sees these. A driver shows what is drawn with them.
    pub fn is_mesh_output(self) -> bool {
        matches!(self, Place::MeshCounts | Place::MeshOutput(_) | Place::MeshBuiltIn(_))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Place::Buffer(slot) => write!(f, "the buffer at {slot}"),
            Place::Memory(index) => write!(f, "memory {index}"),
            Place::Resource(id) => write!(f, "resource {}", id.0),
            Place::Pixels => write!(f, "the pixels"),
            Place::Target(location) => write!(f, "the colour target at location {location}"),
            Place::Depth => write!(f, "the depth target"),
            Place::Image(slot) => write!(f, "the image at {slot}"),
            Place::MeshCounts => write!(f, "the counts of vertices and primitives"),
            Place::VertexOutput(location) | Place::MeshOutput(location) => {
                write!(f, "the output at location {location}")
            }
            Place::VertexBuiltIn(number) | Place::MeshBuiltIn(number) => {
                write!(f, "the built-in {}", built_in_name(*number))
            }
        }
    }
}

fn built_in_name(number: u32) -> String {
    spirv::BuiltIn::from_u32(number).map_or_else(|| number.to_string(), |built_in| format!("{built_in:?}"))
}

/// The result of a run. `W` is a word, or what is known about one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outputs<W = u32> {
    pub words: BTreeMap<Place, Vec<W>>,
}

impl<W> Default for Outputs<W> {
    fn default() -> Self {
        Outputs { words: BTreeMap::new() }
    }
}

impl<W> FromIterator<(Place, Vec<W>)> for Outputs<W> {
    fn from_iter<I: IntoIterator<Item = (Place, Vec<W>)>>(places: I) -> Self {
        Outputs { words: places.into_iter().collect() }
    }
}

impl<W: Serialize> Outputs<W> {
    /// The object that `run` prints. A key with nothing under it is left out, but no outputs at all read as
    /// `{"buffers":[]}`.
    pub fn to_json(&self) -> Value {
        let mut lists = BTreeMap::<&str, Vec<Value>>::new();
        let mut object = Map::new();
        for (place, words) in &self.words {
            let bound = |Slot { set, binding, element }| match element {
                0 => json!({"set": set, "binding": binding, "words": words}),
                _ => json!({"set": set, "binding": binding, "element": element, "words": words}),
            };
            let (key, entry) = match *place {
                Place::Pixels | Place::Depth | Place::MeshCounts => {
                    let key = match place {
                        Place::Pixels => "pixels",
                        Place::Depth => "depth",
                        _ => "mesh_counts",
                    };
                    object.insert(key.into(), json!(words));
                    continue;
                }
                Place::Memory(index) => ("memory", json!({"index": index, "words": words})),
                Place::Resource(id) => ("resources", json!({"index": id, "words": words})),
                Place::Buffer(slot) => ("buffers", bound(slot)),
                Place::Image(slot) => ("images", bound(slot)),
                Place::Target(location) => ("targets", json!({"location": location, "words": words})),
                Place::VertexOutput(location) => ("vertex_outputs", json!({"location": location, "words": words})),
                Place::VertexBuiltIn(id) => ("vertex_outputs", json!({"built_in": built_in_name(id), "words": words})),
                Place::MeshOutput(location) => ("mesh_outputs", json!({"location": location, "words": words})),
                Place::MeshBuiltIn(id) => ("mesh_outputs", json!({"built_in": built_in_name(id), "words": words})),
            };
            lists.entry(key).or_default().push(entry);
        }
        if self.words.is_empty() {
            lists.insert("buffers", Vec::new());
        }
        object.extend(lists.into_iter().map(|(key, list)| (key.into(), list.into())));
        object.into()
    }
}
