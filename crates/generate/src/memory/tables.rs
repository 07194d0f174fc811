//! Arrays so long that a compiler keeps them in memory, or packs their constants.

use pipeline::scalar::from_f64;

use super::model::Model;
use super::objects::Object;
use super::plan::Plan;
use super::spaces::{Home, Space};
use super::types::Type;
use super::variables;
use crate::operands::interesting;
use crate::prelude::*;

/// An element of a table of constants, which a store may have changed first.
pub fn look_up(g: &mut Generator, num: Num) -> Option<Val> {
    let space = Space::draw(g, &[Home::Function, Home::Private])?;
    let count = g.any(&[4, 8, 16, 17, 32, 33, 65]).min(100 / num.lanes);
    let of = Type::declare(g, &Plan::Num(num).array(count), None);
    let range =
        g.sometimes("tables of small numbers", 50).then(|| g.any(&[0..2, 0..4, 0..16, 0..256, -2..2, -128..128]));
    let draw = |rng: &mut Rng| match range.clone().map(|range| rng.random_range::<i64, _>(range)) {
        Some(small) if num.class == Class::Float => from_f64(small as f64, num.width),
        Some(small) => small as u64 & mask(num.width),
        None => interesting(rng, num),
    };
    let (mut values, mut cells) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let bits = Vec::from_iter((0..num.lanes).map(|_| draw(&mut g.rng)));
        let element = g.constant(num, &bits);
        values.push(element.value);
        cells.extend(element.lanes);
    }
    let (table, model) = (Object { value: g.composite(of.ty, &values), of, cells }, &mut Model::default());
    let is_stored = g.flow.repeats || g.chance(50);
    let root = variables::local(g, &table.of, space, (!is_stored).then_some(table.value));
    if is_stored {
        root.store(g, table.value);
    }
    model.cells = table.cells;
    let is_element = |of: &Type| of.num() == Some(num);
    if g.sometimes("stores into tables", 30) {
        let place = root.walk(g, &is_element);
        let object = Object::draw(g, &place.of);
        model.store(g, &place, &object);
    }
    let place = root.walk(g, &is_element);
    model.load(g, &place).val()
}
