//! What a script does: runs, clears, copies and expectations.

use pipeline::scene::Topology;

use super::Parser;
use crate::amber::MAX_TEXT_BYTES;
use crate::amber::expect::{Check, Comparison, Tolerance};
use crate::amber::names::TOPOLOGIES;
use crate::amber::plan::{BufferId, DeclaredId, Kind, Step, Vertices, limit};
use crate::amber::tokens::{Parsed, unexpected};

const COMPARISONS: [(&str, Comparison); 6] = [
    ("EQ", Comparison::Equal),
    ("NE", Comparison::NotEqual),
    ("LT", Comparison::Less),
    ("LE", Comparison::LessOrEqual),
    ("GT", Comparison::Greater),
    ("GE", Comparison::GreaterOrEqual),
];

impl Parser<'_> {
    /// The block is read once for each turn.
    pub(super) fn repeat(&mut self) -> Parsed {
        let (line, count) = (self.tokens.line, self.tokens.count("a number of turns")?);
        let block = self.tokens;
        for turn in 0..count {
            self.tokens = block;
            while let Some(word) = self.tokens.word_in("REPEAT", line)? {
                self.command(word)?;
                self.tokens.end()?;
            }
            if turn == 0 {
                let more = (self.tokens.at - block.at).saturating_mul(count as usize - 1);
                self.text_bytes = self.text_bytes.saturating_add(more);
                limit(self.text_bytes, MAX_TEXT_BYTES, "bytes, with each REPEAT written out")?;
            }
        }
        Ok(())
    }

    pub(super) fn command(&mut self, word: &str) -> Parsed {
        let line = self.tokens.line;
        let step = match word {
            "RUN" => self.run()?,
            "EXPECT" => Some(self.expect()?),
            "COPY" => {
                let from = self.buffers.named(&mut self.tokens)?;
                self.tokens.keyword("TO")?;
                match self.buffers.named(&mut self.tokens)? {
                    to if to == from => return Err("a buffer cannot be copied to itself".into()),
                    to => Some(Step::Copy { from, to }),
                }
            }
            "CLEAR" | "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL" => self.clear(word)?,
            _ => return Err(unexpected("a command, such as RUN or EXPECT", Some(word))),
        };
        step.map_or(Ok(()), |step| self.plan.add_step(line, step))
    }

    /// As in Amber, it is divided by 255 even for a target of integers.
    fn level(&mut self) -> Parsed<f32> {
        Ok(f32::from(self.tokens.integer::<u8>("a level from 0 to 255")?) / 255.0)
    }

    fn clear(&mut self, word: &str) -> Parsed<Option<Step>> {
        let pipeline = self.pipelines.named(&mut self.tokens)?;
        if self.plan[pipeline].kind != Kind::Graphics {
            return Err(format!("{word} needs a graphics pipeline"));
        }
        let mut values = self.clear_values[pipeline.0];
        match word {
            "CLEAR" => return Ok(Some(Step::Clear { pipeline, values })),
            "CLEAR_COLOR" => values.colour = [self.level()?, self.level()?, self.level()?, self.level()?],
            "CLEAR_DEPTH" => values.depth = self.tokens.float("a depth")?,
            // Whatever could show a stencil is beyond us.
            _ => _ = self.level()?,
        }
        self.clear_values[pipeline.0] = values;
        Ok(None)
    }

    fn run(&mut self) -> Parsed<Option<Step>> {
        self.tokens.takes("TIMED_EXECUTION");
        let pipeline = self.pipelines.named(&mut self.tokens)?;
        match self.plan[pipeline].kind {
            Kind::Compute => {
                let mut count = || self.tokens.integer("a number of workgroups");
                Ok(Some(Step::Dispatch { pipeline, groups: [count()?, count()?, count()?] }))
            }
            Kind::Graphics => match self.tokens.word() {
                Some("DRAW_ARRAY") => self.draw_array(pipeline).map(Some),
                Some(word @ ("DRAW_RECT" | "DRAW_GRID")) => {
                    self.draw_rectangle(pipeline, word == "DRAW_GRID").map(Some)
                }
                other => Err(unexpected("DRAW_RECT, DRAW_GRID or DRAW_ARRAY", other)),
            },
            Kind::RayTracing => {
                self.tokens.skip_line();
                Ok(None)
            }
        }
    }

    fn draw_rectangle(&mut self, pipeline: DeclaredId, is_grid: bool) -> Parsed<Step> {
        let mut pair = |keyword| -> Parsed<[f32; 2]> {
            self.tokens.keyword(keyword)?;
            Ok([self.tokens.float("a number of pixels")?, self.tokens.float("a number of pixels")?])
        };
        let ([x, y], [width, height]) = (pair("POS")?, pair("SIZE")?);
        let (mut topology, mut cells) = (Topology::TriangleStrip, None);
        if is_grid {
            self.tokens.keyword("CELLS")?;
            cells = Some([self.tokens.count("a number of columns")?, self.tokens.count("a number of rows")?]);
            topology = Topology::TriangleList;
        }
        let area = self.plan[pipeline].area([x, y, width, height]);
        Ok(Step::Draw { pipeline, topology, vertices: Vertices::Rectangle { area, cells } })
    }

    fn draw_array(&mut self, pipeline: DeclaredId) -> Parsed<Step> {
        let mut is_indexed = self.tokens.takes("INDEXED");
        self.tokens.keyword("AS")?;
        let topology = self.tokens.one_of(&TOPOLOGIES)?;
        let (mut first, mut count, mut first_instance, mut instances) = (0u32, None, 0, 1);
        while let Some(word) = self.tokens.word() {
            match word {
                "INDEXED" => is_indexed = true,
                "START_IDX" => first = self.tokens.integer("an index")?,
                "COUNT" => count = Some(self.tokens.count("a count")?),
                "START_INSTANCE" => first_instance = self.tokens.integer("an index")?,
                "INSTANCE_COUNT" => instances = self.tokens.count("a count")?,
                _ => return Err(unexpected("INDEXED, START_IDX, COUNT, START_INSTANCE or INSTANCE_COUNT", Some(word))),
            }
        }
        let declared = &self.plan[pipeline];
        let attributes = declared.attributes.values();
        let attributes = match count {
            Some(_) => attributes.max_by_key(|data| self.plan[data.buffer].elements()),
            None => attributes.min_by_key(|data| data.per_instance),
        };
        let attributes = attributes.map(|data| data.buffer);
        let (source, noun) = if is_indexed { (declared.indices, "INDEX_DATA") } else { (attributes, "VERTEX_DATA") };
        let given = self.plan[source.ok_or_else(|| format!("the pipeline has no {noun}"))?].elements();
        let left = given.saturating_sub(first as usize) as u32;
        if (left == 0 || count.is_some_and(|count| count > left)) && self.plan.beyond.is_none() {
            return Err(format!("the draw goes past the {given} elements of the {noun}"));
        }
        let vertices = Vertices::Arrays { is_indexed, first, count: count.unwrap_or(left), first_instance, instances };
        Ok(Step::Draw { pipeline, topology, vertices })
    }

    fn expect(&mut self) -> Parsed<Step> {
        let mut buffers = vec![self.buffers.named(&mut self.tokens)?];
        let check = match self.tokens.word() {
            Some("IDX") => self.probe(buffers[0])?,
            Some(word @ ("EQ_BUFFER" | "RMSE_BUFFER" | "EQ_HISTOGRAM_EMD_BUFFER")) => {
                buffers.push(self.buffers.named(&mut self.tokens)?);
                let mut tolerance = || self.tokens.keyword("TOLERANCE").and_then(|()| self.tokens.float("a tolerance"));
                match word {
                    "EQ_BUFFER" => Check::SameBytes,
                    "RMSE_BUFFER" => Check::RootMeanSquare(tolerance()?.into()),
                    _ => Check::Histograms(tolerance()?.into()),
                }
            }
            other => return Err(unexpected("IDX, EQ_BUFFER, RMSE_BUFFER or EQ_HISTOGRAM_EMD_BUFFER", other)),
        };
        Ok(Step::Expect { layout: self.plan[buffers[0]].layout.clone(), buffers, check })
    }

    fn probe(&mut self, buffer: BufferId) -> Parsed<Check> {
        let x: u32 = self.tokens.integer("an offset or an x")?;
        if self.tokens.has_number() {
            let y = self.tokens.integer("a y")?;
            self.tokens.keyword("SIZE")?;
            let area = [x, y, self.tokens.count("a width")?, self.tokens.count("a height")?];
            let channels = self.tokens.one_of(&[("EQ_RGB", 3), ("EQ_RGBA", 4)])?;
            let colour = (0..channels).map(|_| self.level()).collect::<Parsed<_>>()?;
            let tolerances = if self.tokens.takes("TOLERANCE") { Tolerance::list(&mut self.tokens)? } else { vec![] };
            return Ok(Check::pixels(area, colour, &tolerances));
        }
        let comparison = if self.tokens.takes("TOLERANCE") {
            let tolerances = Tolerance::list(&mut self.tokens)?;
            self.tokens.keyword("EQ")?;
            // As in Amber, only the first counts.
            Comparison::Near(tolerances[0])
        } else {
            self.tokens.one_of(&COMPARISONS)?
        };
        let layout = &self.plan[buffer].layout;
        if !(x as usize).is_multiple_of(layout.size) && self.plan.beyond.is_none() && !self.plan[buffer].has_stencil {
            return Err(format!("the offset {x} is in bytes, and is no multiple of an element's {}", layout.size));
        }
        Check::values(&mut self.tokens, layout, x as usize, comparison)
    }
}
