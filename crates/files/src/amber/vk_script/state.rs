//! The commands of VkScript that set a member of Vulkan's pipeline state.

use pipeline::scene::Cull;

use super::Parser;
use crate::amber::names::{COMPARES, meaning};
use crate::amber::tokens::{Parsed, unexpected};

/// What each turns on, which a scene lacks.
const SWITCHES: [(&str, &str); 8] = [
    ("primitiveRestartEnable", "restarting primitives"),
    ("depthClampEnable", "clamping depth"),
    ("rasterizerDiscardEnable", "discarding primitives"),
    ("depthBiasEnable", "a bias of depth"),
    ("logicOpEnable", "a logical operation on colours"),
    ("blendEnable", "blending"),
    ("depthBoundsTestEnable", "bounds on depth"),
    ("stencilTestEnable", "a stencil test"),
];

/// These matter only under one of the switches, or are set again by each draw.
const IDLE: [&str; 13] = [
    "topology",
    "logicOp",
    "depthBiasConstantFactor",
    "depthBiasClamp",
    "depthBiasSlopeFactor",
    "minDepthBounds",
    "maxDepthBounds",
    "srcColorBlendFactor",
    "dstColorBlendFactor",
    "srcAlphaBlendFactor",
    "dstAlphaBlendFactor",
    "colorBlendOp",
    "alphaBlendOp",
];

const OF_STENCIL: [&str; 7] = ["compareOp", "failOp", "passOp", "depthFailOp", "reference", "compareMask", "writeMask"];

const CULLS: [(&str, u32); 4] = [
    ("VK_CULL_MODE_NONE", 0),
    ("VK_CULL_MODE_FRONT_BIT", 1),
    ("VK_CULL_MODE_BACK_BIT", 2),
    ("VK_CULL_MODE_FRONT_AND_BACK", 3),
];

const COMPONENTS: [(&str, u32); 4] = [
    ("VK_COLOR_COMPONENT_R_BIT", 1),
    ("VK_COLOR_COMPONENT_G_BIT", 2),
    ("VK_COLOR_COMPONENT_B_BIT", 4),
    ("VK_COLOR_COMPONENT_A_BIT", 8),
];

impl Parser<'_> {
    pub(super) fn set_state(&mut self, word: &str) -> Parsed {
        self.current = [None; 2];
        let of_stencil = word.strip_prefix("front.").or(word.strip_prefix("back."));
        let lacking = match word {
            "depthTestEnable" => self.boolean().map(|is_on| self.graphics.tests_depth = is_on).map(|()| None)?,
            "depthWriteEnable" => self.boolean().map(|is_on| self.graphics.writes_depth = is_on).map(|()| None)?,
            "depthCompareOp" => {
                let named = |word: &str| meaning(&COMPARES, &word.strip_prefix("VK_COMPARE_OP_")?.to_lowercase());
                self.graphics.depth_compare = self.tokens.parsed("a VkCompareOp", named)?;
                None
            }
            "frontFace" => {
                let faces = [("VK_FRONT_FACE_COUNTER_CLOCKWISE", false), ("VK_FRONT_FACE_CLOCKWISE", true)];
                self.graphics.clockwise = self.tokens.one_of(&faces)?;
                None
            }
            "cullMode" => {
                let cull = [Cull::None, Cull::Front, Cull::Back].get(self.flags(&CULLS)? as usize).copied();
                self.graphics.cull = cull.unwrap_or_default();
                cull.is_none().then_some("culling both faces")
            }
            "polygonMode" => {
                let mode = self.tokens.parsed("a VkPolygonMode", |word| word.strip_prefix("VK_POLYGON_MODE_"))?;
                (mode != "FILL").then_some("polygons that are not filled")
            }
            "lineWidth" => (self.tokens.float("a width")? != 1.0).then_some("wide lines"),
            "colorWriteMask" => (self.flags(&COMPONENTS)? != 0b1111).then_some("a mask on colours"),
            _ if let Some(what) = meaning(&SWITCHES, word) => self.boolean()?.then_some(what),
            _ if IDLE.contains(&word) || of_stencil.is_some_and(|member| OF_STENCIL.contains(&member)) => {
                self.tokens.name("a value").map(|_| None)?
            }
            _ => return Err(unexpected("a command, such as compute, draw or probe", Some(word))),
        };
        lacking.into_iter().for_each(|what| self.lacks(what));
        Ok(())
    }

    fn boolean(&mut self) -> Parsed<bool> {
        self.tokens.parsed("true or false", |word| word.to_lowercase().parse().ok())
    }

    fn flags(&mut self, table: &[(&str, u32)]) -> Parsed<u32> {
        let mut flags = self.tokens.one_of(table)?;
        while self.tokens.takes("|") {
            flags |= self.tokens.one_of(table)?;
        }
        Ok(flags)
    }
}
