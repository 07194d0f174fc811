//! The bodies of entries: the parts of Fossilize's JSON that say how a shader is compiled.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use pipeline::scene::PushConstantRange;
use pipeline::{EntryPoint, STAGES, Selection, Specialised, Subgroups};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};

use super::archive::hexadecimal;

/// `VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT`
const FULL_SUBGROUPS: u32 = 0x2;
const MAX_VARINT_BYTES: usize = 5;

/// The hash of another entry, or zero for none.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Handle(pub u64);

impl<'de> Deserialize<'de> for Handle {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Handle, D::Error> {
        let text = String::deserialize(from)?;
        hexadecimal(text.as_bytes()).map(Handle).ok_or_else(|| D::Error::custom("expected a hash in hexadecimal"))
    }
}

#[derive(Deserialize)]
#[serde(bound = "T: DeserializeOwned")]
struct Body<T> {
    #[serde(alias = "setLayouts", alias = "pipelineLayouts", alias = "shaderModules")]
    #[serde(alias = "graphicsPipelines", alias = "computePipelines", alias = "raytracingPipelines")]
    objects: BTreeMap<Handle, T>,
}

/// The object with this hash, and the bytes that follow the JSON.
pub(super) fn parse<T: DeserializeOwned>(body: &[u8], hash: u64) -> Result<(T, &[u8]), String> {
    let (json, tail) =
        body.iter().position(|&byte| byte == 0).map_or((body, &[][..]), |end| (&body[..end], &body[end + 1..]));
    let mut reader = serde_json::Deserializer::from_slice(json);
    let Body { mut objects } = serde_path_to_error::deserialize(&mut reader).map_err(|cause| cause.to_string())?;
    Ok((objects.remove(&Handle(hash)).ok_or("it does not hold the object that its name says")?, tail))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Module {
    code_size: usize,
    varint_offset: Option<usize>,
    varint_size: Option<usize>,
    code: Option<String>,
}

impl Module {
    pub fn bytes(&self, tail: &[u8]) -> Result<Vec<u8>, String> {
        let bytes = match (self.varint_offset.zip(self.varint_size), &self.code) {
            (Some((offset, size)), _) => {
                let coded = tail.get(offset..).and_then(|rest| rest.get(..size));
                words_of(coded.ok_or("its coded words lie past its end")?)?
            }
            (None, Some(code)) => BASE64_STANDARD.decode(code).map_err(|cause| format!("code: {cause}"))?,
            (None, None) => return Err("it has no code".into()),
        };
        match bytes.len() == self.code_size {
            true => Ok(bytes),
            false => Err(format!("it has {} bytes of code, and its codeSize is {}", bytes.len(), self.code_size)),
        }
    }
}

/// Each word is an unsigned LEB128 number.
fn words_of(coded: &[u8]) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    for varint in coded.split_inclusive(|byte| byte & 0x80 == 0) {
        if varint.len() > MAX_VARINT_BYTES || varint.last().is_some_and(|last| last & 0x80 != 0) {
            return Err(format!("the code of word {} is malformed", bytes.len() / 4));
        }
        bytes.extend(varint.iter().rev().fold(0u32, |word, byte| word << 7 | u32::from(byte & 0x7f)).to_le_bytes());
    }
    Ok(bytes)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Pipeline {
    pub layout: Handle,
    /// A compute pipeline's.
    pub stage: Option<Stage>,
    pub stages: Vec<Stage>,
    library_info: Extension,
    p_next: Vec<Extension>,
}

impl Pipeline {
    /// The pipelines that it is linked from.
    pub fn libraries(&self) -> impl Iterator<Item = Handle> {
        self.p_next.iter().chain([&self.library_info]).flat_map(|extension| &extension.libraries).copied()
    }
}

/// What is read of any structure in a `pNext` chain.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Extension {
    libraries: Vec<Handle>,
    required_subgroup_size: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stage {
    pub module: Handle,
    stage: u32,
    name: String,
    #[serde(default)]
    flags: u32,
    specialization_info: Option<Specialization>,
    #[serde(default)]
    p_next: Vec<Extension>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Specialization {
    data: String,
    map_entries: Vec<MapEntry>,
}

#[derive(Deserialize)]
struct MapEntry {
    #[serde(rename = "constantID")]
    id: u32,
    offset: usize,
    size: usize,
}

impl Stage {
    pub fn selection(&self) -> Result<Selection, String> {
        let known = STAGES.iter().find(|(.., flag)| *flag == self.stage);
        let (stage, ..) = *known.ok_or_else(|| format!("the stage {:#x} is not known", self.stage))?;
        let size = self.p_next.iter().find_map(|extension| extension.required_subgroup_size);
        if let Some(size) = size.filter(|size| !size.is_power_of_two() || *size > 128) {
            return Err(format!("no subgroup has the size {size}"));
        }
        Ok(Selection {
            entry_point: Some(EntryPoint { stage, name: self.name.clone() }),
            specialisation: self.specialization_info.as_ref().map_or(Ok(Vec::new()), Specialization::values)?,
            subgroups: Subgroups { size, full: self.flags & FULL_SUBGROUPS != 0 },
        })
    }
}

impl Specialization {
    fn values(&self) -> Result<Vec<Specialised>, String> {
        let data = BASE64_STANDARD.decode(&self.data).map_err(|cause| format!("specializationInfo.data: {cause}"))?;
        let mut values = BTreeMap::new();
        for &MapEntry { id, offset, size } in &self.map_entries {
            let bytes = data.get(offset..).and_then(|rest| rest.get(..size));
            let bytes =
                bytes.ok_or_else(|| format!("the value of constant {id} lies past the specialisation's data"))?;
            // An entry for an id that the module lacks may have any size.
            if (1..=8).contains(&size) {
                values.entry(id).or_insert(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
            }
        }
        Ok(values.into_iter().map(|(id, bits)| Specialised { id, bits }).collect())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct PipelineLayout {
    pub set_layouts: Vec<Handle>,
    push_constant_ranges: Vec<Range>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Range {
    stage_flags: u32,
    offset: u32,
    size: u32,
}

impl PipelineLayout {
    pub fn push_constant_ranges(&self) -> Vec<PushConstantRange> {
        let range = |&Range { stage_flags, offset, size }| PushConstantRange { stages: stage_flags, offset, size };
        self.push_constant_ranges.iter().map(range).collect()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SetLayout {
    pub bindings: Vec<Binding>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Binding {
    pub binding: u32,
    pub descriptor_type: u32,
    pub descriptor_count: u32,
    pub stage_flags: u32,
}
