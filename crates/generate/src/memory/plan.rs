//! The shapes of aggregates, apart from their ids and layouts.

use std::rc::Rc;

use crate::prelude::*;

#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    Num(Num),
    /// The type of its columns, and their number.
    Matrix(Num, u32),
    Array(Rc<Plan>, u32, Length),
    Struct(Rc<[Plan]>),
}

/// How the length of an array is spelt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Literal,
    /// By a specialisation constant that keeps its default.
    Specialised(Id),
    /// By one whose default may differ, so that no instruction may count on the length.
    Overridden(Id),
    Runtime,
}

impl Plan {
    pub fn array(self, count: u32) -> Plan {
        Plan::Array(Rc::new(self), count, Length::Literal)
    }

    /// Whether it, or a member or an element at any depth, passes the test.
    pub fn holds(&self, test: &impl Fn(&Plan) -> bool) -> bool {
        test(self)
            || match self {
                Plan::Array(element, ..) => element.holds(test),
                Plan::Struct(members) => members.iter().any(|member| member.holds(test)),
                _ => false,
            }
    }

    pub fn has_matrix(&self) -> bool {
        self.holds(&|plan| matches!(plan, Plan::Matrix(..)))
    }

    pub fn is_overridden(&self) -> bool {
        matches!(self, Plan::Array(.., Length::Overridden(_)))
    }

    /// An aggregate of about `leaves` scalars and vectors, one of which has the first type of the palette.
    pub fn draw(g: &mut Generator, palette: &[Num], leaves: u32) -> Plan {
        let mut plan = Plan::Num(palette[0]);
        let (mut count, mut levels) = (1, 0);
        while levels == 0 || (count < leaves && levels < 4 && g.chance(70)) {
            let room = leaves / count;
            if room >= 2 && g.pick(&[("structs", false), ("arrays", true)]).1 {
                let length = if g.chance(8) { 1 } else { 2 + g.below(room.min(6) - 1) };
                (plan, count) = (Plan::Array(Rc::new(plan), length, spelling(g, length)), count * length);
            } else {
                let mut members = vec![plan];
                for _ in 0..g.any(&[0, 1, 1, 2, 2, 3]).min(leaves.saturating_sub(count)) {
                    let (member, more) = member(g, palette, &members[0], count, leaves.saturating_sub(count));
                    members.insert(g.below(members.len() as u32 + 1) as usize, member);
                    count += more;
                }
                plan = Plan::Struct(members.into());
            }
            levels += 1;
        }
        plan
    }

    pub fn matrix(g: &mut Generator, scalar: Num) -> Plan {
        Plan::Matrix(scalar.with_lanes(2 + g.below(3)), 2 + g.below(3))
    }

    /// An array of these, whose length the pipeline may change.
    pub fn overridden(self, g: &mut Generator) -> Plan {
        let count = 2 + g.below(2);
        let length = g.specialised(Num::UINT, &[count.into()], |rng| rng.random_range(1..6));
        Plan::Array(Rc::new(self), count, Length::Overridden(length.value.id))
    }
}

/// One more for a struct, and about how many leaves it has. The struct has a `sibling`, and `used` leaves so far.
fn member(g: &mut Generator, palette: &[Num], sibling: &Plan, used: u32, room: u32) -> (Plan, u32) {
    let num = g.any(palette);
    if g.sometimes("empty structs", 3) {
        (Plan::Struct(Rc::new([])), 0)
    } else if room >= 2 && g.sometimes("matrices in aggregates", 25) {
        (Plan::matrix(g, if num.class == Class::Float { num } else { Num::FLOAT }), 3)
    } else if room >= used && g.chance(25) {
        (sibling.clone(), used)
    } else if room >= 3 && g.chance(30) {
        (Plan::draw(g, &[num], 3), 3)
    } else {
        (Plan::Num(num), 1)
    }
}

fn spelling(g: &mut Generator, count: u32) -> Length {
    if !g.sometimes("specialised lengths", 10) {
        return Length::Literal;
    }
    let operations = [(Op::IAdd, count - 1, 1), (Op::ISub, count + 2, 2), (Op::ShiftRightLogical, 2 * count + 1, 1)];
    let operation = g.sometimes("computed lengths", 40).then(|| g.any(&operations));
    let (num, bits) = (g.any(&[Num::UINT, Num::INT]), operation.map_or(count, |(_, first, _)| first).into());
    let mut length = g.specialised(num, &[bits], |_| bits).value;
    if let Some((op, _, second)) = operation {
        let second = g.scalar(length.ty, second);
        length = g.declare(Op::SpecConstantOp, length.ty, (u32::from(op.0), length, second));
    }
    Length::Specialised(length.id)
}
