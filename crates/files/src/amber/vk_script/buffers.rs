//! The commands of `[test]` that size, fill and probe buffers.

use std::collections::BTreeMap;
use std::sync::Arc;

use pipeline::interface::{Encoding, Format, Slot};

use super::{Parser, types};
use crate::amber::expect::{Check, Comparison, Tolerance};
use crate::amber::layout::{Layout, Rules};
use crate::amber::names::Usage;
use crate::amber::plan::{Bound, Buffer, BufferId, Step};
use crate::amber::tokens::Parsed;

const COMPARISONS: [(&str, Comparison); 7] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::LessOrEqual),
    (">", Comparison::Greater),
    (">=", Comparison::GreaterOrEqual),
    ("~=", Comparison::Near(Tolerance::LEAST)),
];

/// Every pipeline has all the buffers that the section names, at their greatest size.
#[derive(Default)]
pub(super) struct Buffers {
    bound: BTreeMap<Slot, Described>,
    push_constants: Vec<u8>,
}

struct Described {
    buffer: BufferId,
    usage: Usage,
    /// Amber counts a size in elements of the first type that is used with the buffer.
    elements: usize,
    element_size: Option<usize>,
}

fn raw_buffer(name: &str) -> Buffer {
    Buffer::new(name, Layout::of_format(Format::new(1, 8, Encoding::Unsigned)))
}

impl Parser<'_> {
    /// Once the whole section is read.
    pub(super) fn bind_buffers(&mut self) -> Parsed {
        let mut bindings = BTreeMap::new();
        for (&slot, &Described { buffer, usage, elements, element_size }) in &self.buffers.bound {
            let mut bytes = std::mem::take(&mut self.plan.buffers[buffer.0].bytes);
            self.plan.grow(&mut bytes, elements.saturating_mul(element_size.unwrap_or(1)))?;
            self.plan.buffers[buffer.0].bytes = bytes;
            bindings.insert(slot, Bound { buffer: Some((buffer, usage)), sampler: None });
        }
        self.plan.spend(32 * bindings.len() * self.plan.pipelines.len())?;
        self.plan.pipelines.iter_mut().for_each(|pipeline| pipeline.bindings = bindings.clone());
        Ok(())
    }

    /// A buffer with those that are set so far, if any are.
    pub(super) fn push_constants(&mut self) -> Parsed<Option<BufferId>> {
        if self.buffers.push_constants.is_empty() {
            return Ok(None);
        }
        self.plan.hold(self.buffers.push_constants.len())?;
        let buffer = Buffer { bytes: self.buffers.push_constants.clone(), ..raw_buffer("push_constants") };
        self.plan.add_buffer(buffer).map(Some)
    }

    fn slot(&mut self) -> Parsed<Slot> {
        self.tokens.parsed("BINDING or SET:BINDING", |word| {
            let (set, binding) = word.split_once(':').unwrap_or(("0", word));
            Some(Slot { set: set.parse().ok()?, binding: binding.parse().ok()?, element: 0 })
        })
    }

    fn described(&mut self, slot @ Slot { set, binding, .. }: Slot, usage: Usage) -> Parsed<&mut Described> {
        if !self.buffers.bound.contains_key(&slot) {
            let buffer = self.plan.add_buffer(raw_buffer(&format!("{set}:{binding}")))?;
            self.buffers.bound.insert(slot, Described { buffer, usage, elements: 0, element_size: None });
        }
        Ok(self.buffers.bound.get_mut(&slot).expect("it has been added"))
    }

    fn layout(&mut self, rules: Rules) -> Parsed<Layout> {
        self.tokens.parsed("a type, such as int or vec4", types::named)?.layout(rules)
    }

    fn offset(&mut self, layout: &Layout) -> Parsed<usize> {
        let (offset, unit) = (self.tokens.integer::<u32>("an offset")? as usize, layout.fields[0].scalar.bytes());
        if offset.is_multiple_of(unit) { Ok(offset) } else { Err(format!("the offset is no multiple of {unit}")) }
    }

    /// An offset and the values to put there, as bytes.
    fn values(&mut self, layout: &Layout) -> Parsed<(usize, Vec<u8>)> {
        let (offset, mut bytes, mut count) = (self.offset(layout)?, Vec::new(), 0);
        while count == 0 || self.tokens.peek().is_some() {
            self.plan.append(&mut bytes, layout, count, self.tokens.number("a value")?)?;
            count += 1;
        }
        layout.check_filled(count).map(|()| (offset, bytes))
    }

    pub(super) fn storage_buffer(&mut self) -> Parsed {
        let slot = self.slot()?;
        let layout = self.tokens.takes("subdata").then(|| self.layout(Rules::Std430)).transpose()?;
        let elements = if layout.is_none() { self.tokens.integer::<u32>("subdata or a size")? } else { 0 };
        let described = self.described(slot, Usage::Storage)?;
        described.elements = described.elements.max(elements as usize);
        described.element_size = described.element_size.or(layout.as_ref().map(|layout| layout.size));
        let buffer = described.buffer;
        layout.map_or(Ok(()), |layout| self.write(buffer, &layout))
    }

    pub(super) fn uniform(&mut self) -> Parsed {
        if self.tokens.takes("ubo") {
            let (slot, layout) = (self.slot()?, self.layout(Rules::Std140)?);
            let buffer = self.described(slot, Usage::Uniform)?.buffer;
            return self.write(buffer, &layout);
        }
        let layout = self.layout(Rules::Std430)?;
        let (offset, bytes) = self.values(&layout)?;
        self.plan.grow(&mut self.buffers.push_constants, offset + bytes.len())?;
        self.buffers.push_constants[offset..][..bytes.len()].copy_from_slice(&bytes);
        self.current = [None; 2];
        Ok(())
    }

    /// Before any step, it gives what the buffer starts as.
    fn write(&mut self, buffer: BufferId, layout: &Layout) -> Parsed {
        let (offset, bytes) = self.values(layout)?;
        let mut content = std::mem::take(&mut self.plan.buffers[buffer.0].bytes);
        self.plan.grow(&mut content, offset + bytes.len())?;
        if self.plan.steps.is_empty() {
            content[offset..][..bytes.len()].copy_from_slice(&bytes);
        } else {
            self.plan.add_step(self.tokens.line, Step::Write { buffer, offset, bytes })?;
        }
        self.plan.buffers[buffer.0].bytes = content;
        Ok(())
    }

    pub(super) fn probe_buffer(&mut self) -> Parsed<Step> {
        let (layout, slot) = (Arc::new(self.layout(Rules::Std430)?), self.slot()?);
        let described = self.buffers.bound.get_mut(&slot).ok_or_else(|| format!("there is no buffer at {slot}"))?;
        described.element_size.get_or_insert(layout.size);
        let (buffer, offset) = (described.buffer, self.offset(&layout)?);
        // As in Amber, only the first of several tolerances counts.
        let comparison = match (self.tokens.one_of(&COMPARISONS)?, self.tolerances.first()) {
            (Comparison::Near(_), Some(&tolerance)) => Comparison::Near(tolerance),
            (comparison, _) => comparison,
        };
        let check = Check::values(&mut self.tokens, &layout, offset, comparison)?;
        Ok(Step::Expect { buffers: vec![buffer], layout, check })
    }
}
