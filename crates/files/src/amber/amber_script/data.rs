//! Structs, buffers, images and samplers.

use std::rc::Rc;

use pipeline::inputs::{Address, Filter};
use pipeline::scene::{Compare, Shape};

use super::Parser;
use crate::amber::data_files::decode_png;
use crate::amber::layout::{MAX_STRUCT_DEPTH, MAX_STRUCT_SIZE, Rules, Struct, Type};
use crate::amber::names::{ADDRESSES, COMPARES, DIMENSIONS, FILTERS, SWITCH, meaning};
use crate::amber::number::Number;
use crate::amber::plan::{Buffer, Plan, Sampler, limit};
use crate::amber::rewrite::Loaded;
use crate::amber::tokens::{Parsed, Tokens, quoted, unexpected};

impl<'a> Parser<'a> {
    /// Also says whether it leaves out a stencil.
    fn type_named(&mut self, word: &str) -> Parsed<(Type, bool)> {
        let known = self.structs.known.get(word).map(|ty| (ty.clone(), false));
        let known = known.or_else(|| self.plan.type_named(self.tokens.line, word));
        known.ok_or_else(|| unexpected("a type, such as vec2<float> or R8G8B8A8_UNORM", Some(word)))
    }

    fn small_size(&mut self) -> Parsed<usize> {
        let size = self.tokens.integer("a number of bytes")?;
        limit(size, MAX_STRUCT_SIZE, "for an offset or a stride in a struct").map(|()| size)
    }

    pub(super) fn structure(&mut self) -> Parsed {
        let (line, name) = (self.tokens.line, self.structs.fresh(&mut self.tokens)?);
        let stride = self.tokens.takes("STRIDE").then(|| self.small_size()).transpose()?;
        self.tokens.end()?;
        let mut new = Struct { stride, ..Struct::default() };
        while let Some(word) = self.tokens.word_in("STRUCT", line)? {
            let ((ty, _), mut offset) = (self.type_named(word)?, None);
            self.tokens.name("the member's name")?;
            while let Some(word) = self.tokens.word() {
                match word {
                    "OFFSET" => offset = Some(self.small_size()?),
                    "ARRAY_STRIDE" | "MATRIX_STRIDE" => self.small_size().map(|_| self.lacks(word))?,
                    _ => return Err(unexpected("OFFSET, ARRAY_STRIDE or MATRIX_STRIDE", Some(word))),
                }
            }
            let (values, depth) = match &ty {
                Type::Numbers { rows, columns, .. } => ((rows * columns) as usize, 1),
                Type::Texel(format) => (format.channels as usize, 1),
                Type::Struct(inner) => (inner.values, inner.depth + 1),
            };
            (new.values, new.depth) = (new.values + values, new.depth.max(depth));
            limit(new.values, MAX_STRUCT_SIZE, "values in a struct")?;
            limit(new.depth, MAX_STRUCT_DEPTH, "structs within each other")?;
            new.members.push((ty, offset));
        }
        if new.members.is_empty() {
            return Err("a struct needs a member".into());
        }
        self.structs.known.insert(name, Type::Struct(Rc::new(new)));
        Ok(())
    }

    /// An empty buffer of the type that comes next, and the words that gave that.
    pub(super) fn typed(&mut self, name: &str) -> Parsed<(Buffer, String)> {
        let word = self.tokens.name("a type")?;
        let (ty, has_stencil) = self.type_named(word)?;
        let is_std140 = !self.tokens.takes("STD430") && self.tokens.takes("STD140");
        let layout = self.plan.layout_of(&ty, if is_std140 { Rules::Std140 } else { Rules::Std430 })?;
        let words = format!("{word}{}", if is_std140 { " STD140" } else { "" });
        Ok((Buffer { has_stencil, ..Buffer::new(name, layout) }, words))
    }

    fn declare(&mut self, name: &'a str, buffer: Buffer) -> Parsed {
        if buffer.has_stencil && buffer.bytes.iter().any(|&byte| byte != 0) {
            self.lacks("the data of a stencil");
        }
        self.buffers.known.insert(name, self.plan.add_buffer(buffer)?);
        Ok(())
    }

    pub(super) fn buffer(&mut self) -> Parsed {
        let name = self.buffers.fresh(&mut self.tokens)?;
        let is_format = self.tokens.one_of(&[("DATA_TYPE", false), ("FORMAT", true)])?;
        let (mut buffer, ty) = self.typed(name)?;
        if is_format {
            while let Some(word) = self.tokens.word() {
                match word {
                    "FILE" if buffer.bytes.is_empty() => self.load(&mut buffer, &ty)?,
                    _ => self.levels_or_samples(word, "MIP_LEVELS, SAMPLES or one FILE")?,
                }
            }
            return self.declare(name, buffer);
        }
        match self.tokens.word() {
            Some("DATA") => data(&mut self.plan, &mut self.tokens, &mut buffer, false)?,
            Some("SIZE") => {
                let elements = self.tokens.integer::<u32>("a number of elements")?;
                match self.tokens.takes("FILE") {
                    true => self.load(&mut buffer, &ty)?,
                    false if self.tokens.peek().is_none() => return Err(unexpected("FILL, SERIES_FROM or FILE", None)),
                    false => self.initialise(&mut buffer, [elements, 1, 1])?,
                }
            }
            Some("WIDTH") => {
                let width = self.tokens.count("a width")?;
                self.tokens.keyword("HEIGHT")?;
                let size = [width, self.tokens.count("a height")?, 1];
                buffer.extent = Some((Shape::D2, size));
                self.initialise(&mut buffer, size)?;
            }
            other => return Err(unexpected("DATA, SIZE or WIDTH", other)),
        }
        self.declare(name, buffer)
    }

    fn levels_or_samples(&mut self, word: &str, expected: &str) -> Parsed {
        let what = meaning(&[("MIP_LEVELS", "mip levels"), ("SAMPLES", "multisampling")], word);
        let what = what.ok_or_else(|| unexpected(expected, Some(word)))?;
        if self.tokens.count("a number")? > 1 {
            self.lacks(what);
        }
        Ok(())
    }

    pub(super) fn image(&mut self) -> Parsed {
        let name = self.buffers.fresh(&mut self.tokens)?;
        let (mut buffer, mut shape, mut sides) = (None, Shape::D2, [None; 3]);
        let mut needed = 1;
        while let Some(word) = self.tokens.peek().filter(|word| !["DATA", "FILL", "SERIES_FROM"].contains(word)) {
            self.tokens.word();
            match word {
                "FORMAT" | "DATA_TYPE" => buffer = Some(self.typed(name)?.0),
                "WIDTH" => sides[0] = Some(self.tokens.count("a width")?),
                "HEIGHT" => sides[1] = Some(self.tokens.count("a height")?),
                "DEPTH" => sides[2] = Some(self.tokens.count("a depth")?),
                _ if let Some(index) = DIMENSIONS.iter().position(|(each, _)| *each == word) => {
                    (shape, needed) = (DIMENSIONS[index].1, index + 1)
                }
                _ => self.levels_or_samples(word, "a property of an image, such as FORMAT, DIM_2D or WIDTH")?,
            }
        }
        if let Some(missing) = sides[..needed].iter().position(Option::is_none) {
            return Err(format!("the image needs a {}", ["WIDTH", "HEIGHT", "DEPTH"][missing]));
        }
        let mut buffer = buffer.ok_or("the image needs a FORMAT or a DATA_TYPE")?;
        let size = sides.map(|side| side.unwrap_or(1));
        buffer.extent = Some((shape, size));
        self.initialise(&mut buffer, size)?;
        self.declare(name, buffer)
    }

    fn initialise(&mut self, buffer: &mut Buffer, size: [u32; 3]) -> Parsed {
        let elements = size.into_iter().fold(1, |product: usize, side| product.saturating_mul(side as usize));
        if self.tokens.takes("DATA") {
            data(&mut self.plan, &mut self.tokens, buffer, false)?;
            // We may not know how many values a texel takes.
            if buffer.elements() != elements && self.plan.beyond.is_none() {
                return Err(format!("the data has {} elements, and the size is {elements}", buffer.elements()));
            }
            return Ok(());
        }
        let Buffer { layout, bytes, .. } = buffer;
        self.plan.grow(bytes, elements.saturating_mul(layout.size))?;
        match self.tokens.word() {
            None => {}
            Some("FILL") => {
                let (value, mut element) = (self.tokens.number("a value")?, vec![0; layout.size.min(bytes.len())]);
                if elements > 0 {
                    (0..layout.fields.len()).try_for_each(|index| layout.store(&mut element, index, value))?;
                    *bytes = element.repeat(elements);
                }
            }
            Some("SERIES_FROM") if layout.fields.len() > 1 => return Err("a series needs a scalar type".into()),
            Some("SERIES_FROM") => {
                let mut value = self.tokens.number("a value")?;
                self.tokens.keyword("INC_BY")?;
                let step = self.tokens.number("a value")?;
                for index in 0..elements {
                    layout.store(bytes, index, value)?;
                    value = match (value, step) {
                        (Number::Integer(value), Number::Integer(step)) => Number::Integer(value + step),
                        _ => Number::Float(value.to_f64() + step.to_f64()),
                    };
                }
            }
            other => return Err(unexpected("FILL or SERIES_FROM", other)),
        }
        Ok(())
    }

    /// As in Amber, the file sets the buffer's size.
    fn load(&mut self, buffer: &mut Buffer, ty: &str) -> Parsed {
        let form = ["TEXT", "BINARY", "PNG"].into_iter().find(|form| self.tokens.takes(form)).unwrap_or("PNG");
        let name_start = self.tokens.at;
        let Some((path, file)) = self.files.load(&self.tokens.string("a file's name")?)? else {
            self.lacks("data in a file");
            return Ok(());
        };
        let name_span = name_start..self.tokens.at;
        let within = |cause| format!("{}: {cause}", path.display());
        let mut head = format!("BUFFER {} DATA_TYPE {ty}", buffer.name);
        match form {
            "TEXT" => {
                let text = crate::text::decode(&file);
                let mut tokens = Tokens::new(&text, 1);
                let read = data(&mut self.plan, &mut tokens, buffer, true);
                read.map_err(|cause| within(format!("line {}: {cause}", tokens.line)))?;
            }
            "BINARY" => self.plan.hold(file.len()).map(|()| buffer.bytes = file)?,
            _ => {
                let ([width, height], pixels) = decode_png(&file).map_err(within)?;
                if buffer.layout.size != 4 {
                    return Err(within(format!("a pixel has four bytes, unlike {}", quoted(ty))));
                }
                self.plan.hold(pixels.len())?;
                (buffer.bytes, buffer.extent) = (pixels, Some((Shape::D2, [width, height, 1])));
                head = format!("IMAGE {} DATA_TYPE {ty} DIM_2D WIDTH {width} HEIGHT {height}", buffer.name);
            }
        }
        if !buffer.bytes.len().is_multiple_of(buffer.layout.size) && self.plan.beyond.is_none() {
            return Err(within(format!("it does not hold whole elements of {} bytes", buffer.layout.size)));
        }
        if buffer.bytes.is_empty() {
            return Err(within("it holds no values".into()));
        }
        let (layout, bytes) = (buffer.layout.clone(), buffer.bytes.clone());
        let mut rest = self.tokens;
        rest.skip_line();
        // Levels and samples would be lost with the statement.
        let head = self.plan.beyond.is_none().then_some(head);
        self.plan.loaded.push(Loaded { span: self.start..rest.at, name_span, path, head, layout, bytes });
        Ok(())
    }

    pub(super) fn sampler(&mut self) -> Parsed {
        let name = self.samplers.fresh(&mut self.tokens)?;
        let (mut filters, mut addresses) = ([Filter::Nearest; 2], [Some(Address::Repeat); 3]);
        let (mut compares, mut comparison) = (false, Compare::Never);
        while let Some(word) = self.tokens.word() {
            match word {
                "MAG_FILTER" => filters[0] = self.tokens.one_of(&FILTERS)?,
                "MIN_FILTER" => filters[1] = self.tokens.one_of(&FILTERS)?,
                "ADDRESS_MODE_U" => addresses[0] = self.tokens.one_of(&ADDRESSES)?,
                "ADDRESS_MODE_V" => addresses[1] = self.tokens.one_of(&ADDRESSES)?,
                "ADDRESS_MODE_W" => addresses[2] = self.tokens.one_of(&ADDRESSES)?,
                "COMPARE" => compares = self.tokens.one_of(&SWITCH)?,
                "COMPARE_OP" => comparison = self.tokens.one_of(&COMPARES)?,
                "UNNORMALIZED_COORDS" => self.lacks("a sampler with unnormalised coordinates"),
                // With one level, one filter and no border, these change nothing.
                "NORMALIZED_COORDS" => {}
                "MIN_LOD" | "MAX_LOD" => _ = self.tokens.float("a level of detail")?,
                "BORDER_COLOR" => _ = self.tokens.name("a colour")?,
                _ => return Err(unexpected("a property of a sampler, such as MAG_FILTER", Some(word))),
            }
        }
        if filters[0] != filters[1] {
            self.lacks("a sampler with two filters");
        }
        if compares && comparison != Compare::LessOrEqual {
            self.lacks("a sampler that compares by other than less_or_equal");
        }
        self.samplers.known.insert(name, Sampler { filter: filters[0], addresses });
        Ok(())
    }
}

/// Reads values up to `END`, or up to the end of a file of them.
fn data(plan: &mut Plan, tokens: &mut Tokens, buffer: &mut Buffer, is_file: bool) -> Parsed {
    let (line, mut count) = (tokens.line, 0);
    while let Some(word) = if is_file { tokens.any_word() } else { tokens.word_in("DATA", line)? } {
        let what = if is_file { "a number" } else { "a number or END" };
        let number = Number::parse(word).ok_or_else(|| unexpected(what, Some(word)))?;
        plan.append(&mut buffer.bytes, &buffer.layout, count, number)?;
        count += 1;
    }
    if buffer.has_stencil { Ok(()) } else { buffer.layout.check_filled(count) }
}
