//! What nearly every file of the generator needs.

pub(crate) use ir::build::{Emit as _, Pointer, Shape, Ty, Value};
pub(crate) use ir::{Id, Op, Operands, Version};
pub(crate) use pipeline::scalar::{Width, mask};
pub(crate) use rand::RngExt;
pub(crate) use spirv::{Capability, Decoration, StorageClass};

pub(crate) use crate::areas::{Area, Form, Statement};
pub(crate) use crate::choice::{Rng, one_of};
pub(crate) use crate::generator::Generator;
pub(crate) use crate::value::{Class, Num, Track, Val};
