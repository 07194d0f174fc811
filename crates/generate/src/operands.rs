//! The leaves of expressions: their types, their values, and where those come from.

use pipeline::Specialised;
use pipeline::scalar::from_f64;

use crate::Construct;
use crate::block::Role;
use crate::prelude::*;
use crate::value::Lanes;

/// Where a leaf comes from. The first is always there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Constant,
    Specialised,
    /// An input that is the same for all invocations.
    Uniform,
    Varying,
}

/// A width, and the capability that it needs.
type WidthOption = (Construct, u32, (Width, Option<Capability>));

pub(crate) const INT_WIDTHS: [WidthOption; 4] = [
    ("32-bit integers", 10, (32, None)),
    ("8-bit integers", 1, (8, Some(Capability::Int8))),
    ("16-bit integers", 2, (16, Some(Capability::Int16))),
    ("64-bit integers", 2, (64, Some(Capability::Int64))),
];

pub(crate) const FLOAT_WIDTHS: [WidthOption; 3] = [
    ("32-bit floats", 8, (32, None)),
    ("16-bit floats", 1, (16, Some(Capability::Float16))),
    ("64-bit floats", 1, (64, Some(Capability::Float64))),
];

/// Bits for one lane: small, at a boundary, or any. A float is finite, and mostly of so few bits that sums are exact.
pub(crate) fn interesting(rng: &mut Rng, num: Num) -> u64 {
    let width = num.width;
    let pick = rng.random_range(0..100u32);
    if num.class == Class::Bool {
        return u64::from(pick % 2);
    }
    if num.class == Class::Float {
        let size = match pick {
            0..6 => 0.0,
            6..30 => one_of(rng, &[1.0, 1.0, 2.0, 0.5, 4.0, 0.25]),
            30..60 => rng.random_range(1..10u32).into(),
            _ => f64::from(rng.random_range(1..128u32)) / 8.0,
        };
        return from_f64(if size > 0.0 && rng.random_range(0..3u32) == 0 { -size } else { size }, width);
    }
    let (power, highest) = (1u64 << rng.random_range(0..width), mask(width) >> 1);
    mask(width)
        & match pick {
            0..4 => 0,
            4..10 => 1,
            10..16 => u64::MAX,
            16..32 => rng.random_range(2..17),
            32..40 => rng.random_range(2..17u64).wrapping_neg(),
            40..50 => highest.wrapping_add(one_of(rng, &[0, 1, 1, 2, u64::MAX])),
            50..58 => power,
            58..63 => power - 1,
            63..66 => power + 1,
            66..70 => power.wrapping_neg(),
            70..74 => 0xFF << (8 * rng.random_range(0..width / 8)),
            _ => rng.random(),
        }
}

/// Draws the bits of one lane.
type Draw<'a> = &'a mut dyn FnMut(&mut Rng) -> u64;

impl Generator<'_> {
    /// One that the target has.
    fn width_among(&mut self, widths: &[WidthOption]) -> Width {
        let allowed =
            self.first_that(widths, |g, &(.., (width, needs))| needs.is_none_or(|it| g.allows(it)).then_some(width));
        allowed.unwrap_or(32)
    }

    pub fn int_width(&mut self) -> Width {
        self.width_among(&INT_WIDTHS)
    }

    pub fn float_width(&mut self) -> Width {
        self.width_among(&FLOAT_WIDTHS)
    }

    pub fn lane_count(&mut self) -> u32 {
        self.pick(&[("scalars", 6, 1), ("two lanes", 1, 2), ("three lanes", 1, 3), ("four lanes", 1, 4)]).2
    }

    pub fn int_num(&mut self) -> Num {
        Num { class: self.any(&[Class::Unsigned, Class::Signed]), width: self.int_width(), lanes: self.lane_count() }
    }

    pub fn float_num(&mut self) -> Num {
        Num { class: Class::Float, width: self.float_width(), lanes: self.lane_count() }
    }

    /// Mostly of integers, sometimes of floats, and never of Booleans.
    pub fn any_num(&mut self) -> Num {
        if self.chance(70) { self.int_num() } else { self.float_num() }
    }

    /// An earlier value of the part, or a new constant or input.
    pub fn leaf(&mut self, num: Num) -> Val {
        let earlier = self.chance(25).then(|| self.earlier(|val| val.num == num)).flatten();
        earlier.unwrap_or_else(|| self.new_leaf(num))
    }

    /// A new constant or input, which is exact.
    pub fn new_leaf(&mut self, num: Num) -> Val {
        self.leaf_with(num, |rng| interesting(rng, num))
    }

    pub fn new_leaf_from(&mut self, source: Source, num: Num) -> Val {
        self.leaf_from(source, num, |rng| interesting(rng, num))
    }

    pub fn earlier(&mut self, suits: impl Fn(&Val) -> bool) -> Option<Val> {
        let count = self.pool.iter().filter(|val| suits(val)).count() as u32;
        let at = (count > 0).then(|| self.below(count))?;
        self.pool.iter().filter(|val| suits(val)).nth(at as usize).cloned()
    }

    /// A new constant or input, each of whose lanes `draw` gives. So it is exact, and in a domain of the caller's choice.
    pub fn leaf_with(&mut self, num: Num, draw: impl FnMut(&mut Rng) -> u64) -> Val {
        let sources = [
            ("constants", 10, Source::Constant),
            ("specialisation constants", 1, Source::Specialised),
            ("uniform inputs", 4, Source::Uniform),
            ("varying inputs", 7, Source::Varying),
        ];
        let source = self.pick(&sources).2;
        self.leaf_from(source, num, draw)
    }

    pub fn leaf_from(&mut self, source: Source, num: Num, mut draw: impl FnMut(&mut Rng) -> u64) -> Val {
        let lanes = self.drawn_lanes(source, num, &mut draw);
        self.place_with(source, num, lanes, &mut draw)
    }

    fn drawn_lanes(&mut self, source: Source, num: Num, draw: Draw) -> Lanes {
        let count = if source == Source::Varying { self.stage.invocations } else { 1 };
        let mut lanes = Lanes::new();
        for lane in 0..num.lanes {
            let is_repeated = lane > 0 && source == Source::Constant && self.chance(30);
            let new = Track::Exact((0..count).map(|_| draw(&mut self.rng) & mask(num.width)).collect());
            lanes.push(if is_repeated { lanes[0].clone() } else { new });
        }
        lanes
    }

    /// Emits a leaf whose lanes were drawn before.
    pub fn place(&mut self, source: Source, num: Num, lanes: Lanes) -> Val {
        self.place_with(source, num, lanes, &mut |rng| interesting(rng, num))
    }

    /// `draw` gives the defaults of specialisation constants.
    fn place_with(&mut self, source: Source, num: Num, lanes: Lanes, draw: Draw) -> Val {
        let bits = || Vec::from_iter(lanes.iter().filter_map(Track::constant));
        match source {
            Source::Constant => self.spelt_constant(num, &bits()),
            Source::Specialised => self.specialised(num, &bits(), draw),
            Source::Uniform | Source::Varying => self.input(num, lanes),
        }
    }

    /// A plain constant, with the bits of each lane.
    pub fn constant(&mut self, num: Num, bits: &[u64]) -> Val {
        let scalar = self.ty_of(num.scalar());
        let parts: Vec<Value> = bits.iter().map(|&bits| self.scalar(scalar, bits)).collect();
        self.gathered(Op::ConstantComposite, num, &parts, bits)
    }

    pub fn splat(&mut self, num: Num, bits: u64) -> Val {
        self.constant(num, &[bits; 4][..num.lanes as usize])
    }

    /// A constant whose zeros may be nulls.
    pub fn spelt_constant(&mut self, num: Num, bits: &[u64]) -> Val {
        if !bits.contains(&0) || !self.sometimes("OpConstantNull", 25) {
            return self.constant(num, bits);
        }
        let (scalar, whole) = (self.ty_of(num.scalar()), self.ty_of(num));
        if bits.iter().all(|&bits| bits == 0) && self.chance(70) {
            let lanes = bits.iter().map(|_| Track::of(0)).collect();
            return Val { value: self.declare_once(Op::ConstantNull, whole, ()), num, lanes };
        }
        let part = |&bits: &u64| match bits {
            0 => self.declare_once(Op::ConstantNull, scalar, ()),
            _ => self.scalar(scalar, bits),
        };
        let parts: Vec<Value> = bits.iter().map(part).collect();
        self.gathered(Op::ConstantComposite, num, &parts, bits)
    }

    fn gathered(&mut self, op: Op, num: Num, parts: &[Value], bits: &[u64]) -> Val {
        let ty = self.ty_of(num);
        let value = if num.lanes == 1 { parts[0] } else { self.declare_once(op, ty, parts) };
        Val { value, num, lanes: bits.iter().map(|&bits| Track::of(bits & mask(num.width))).collect() }
    }

    /// Has these bits when the shader runs: by default, or through the inputs. `draw` gives the other defaults.
    pub fn specialised(&mut self, num: Num, bits: &[u64], mut draw: impl FnMut(&mut Rng) -> u64) -> Val {
        let (scalar, mut parts) = (self.ty_of(num.scalar()), Vec::new());
        for &bits in bits {
            let id = self.spec_ids;
            self.spec_ids += 1;
            let mut default = bits;
            if self.sometimes("specialised values", 40) {
                default = draw(&mut self.rng) & mask(num.width);
                self.inputs.specialisation.push(Specialised { id, bits });
            }
            let part = match (num.class, default) {
                (Class::Bool, 0) => self.declare(Op::SpecConstantFalse, scalar, ()),
                (Class::Bool, _) => self.declare(Op::SpecConstantTrue, scalar, ()),
                _ => {
                    let literal = self.literal(scalar, default);
                    self.declare(Op::SpecConstant, scalar, &literal[..])
                }
            };
            self.decorate(part, Decoration::SpecId, id);
            parts.push(part);
        }
        self.gathered(Op::SpecConstantComposite, num, &parts, bits)
    }

    /// A load that gives these exact lanes. Each has one point, or one for each invocation.
    pub fn input(&mut self, num: Num, lanes: Lanes) -> Val {
        let role = match lanes.iter().any(|lane| lane.points().is_some_and(|points| points.len() > 1)) {
            true => Role::Varying,
            false => {
                let roles = [
                    ("storage buffers", Role::Shared),
                    ("uniform buffers", Role::Uniforms),
                    ("push constants", Role::PushConstants),
                ];
                self.pick(&roles).1
            }
        };
        let stored = match num.class {
            Class::Bool => Num::UINT.with_lanes(num.lanes),
            _ => num.with_width(num.width.max(32)),
        };
        let widen = |bits| match num.class {
            Class::Float => from_f64(pipeline::scalar::to_f64(bits, num.width), stored.width),
            _ => bits,
        };
        let widened = |lane: &Track| Track::Exact(lane.points().into_iter().flatten().copied().map(widen).collect());
        let wide: Lanes = if stored == num { lanes.clone() } else { lanes.iter().map(widened).collect() };
        let pointer = self.member(role, stored, &wide);
        if stored == num {
            return self.emit(Op::Load, num, pointer, lanes);
        }
        let loaded = self.load(pointer);
        match num.class {
            Class::Bool => {
                let zero = self.splat(stored, 0);
                self.emit(Op::INotEqual, num, (loaded, &zero), lanes)
            }
            Class::Unsigned => self.emit(Op::UConvert, num, loaded, lanes),
            Class::Signed => self.emit(Op::SConvert, num, loaded, lanes),
            Class::Float => self.emit(Op::FConvert, num, loaded, lanes),
        }
    }
}
