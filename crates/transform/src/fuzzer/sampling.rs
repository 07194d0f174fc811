//! Random operands. Sampling looks at a bounded number of candidates, so it may miss one that fits.

use ir::{Function, Id, Inst, Op, Parent, Section};
use rand::{Rng, RngExt};
use rand_pcg::Pcg64Mcg;
use rustc_hash::FxHashMap;

use super::Fuzzer;
use crate::Context;

/// How many candidates one source offers.
const LOOK_LIMIT: usize = 40;

/// The declarations to draw from. They are added as the module gains them, and checked when drawn.
#[derive(Default)]
pub(super) struct Pools {
    age: usize,
    types: Vec<Id>,
    variables: Vec<Id>,
    constants: Vec<Id>,
    constants_by_type: FxHashMap<Id, Vec<Id>>,
    /// The parameters and variables of each function.
    locals: FxHashMap<Function, Vec<Id>>,
}

impl Pools {
    fn catch_up(&mut self, cx: &Context) {
        for inst in cx.made_since(std::mem::replace(&mut self.age, cx.age())) {
            let (op, Some(id)) = (cx.op(inst), cx.result(inst)) else { continue };
            if cx.off_limits.as_ref().is_some_and(|limits| limits.holds(cx, id)) {
                continue;
            }
            if cx.parent(inst) != Parent::Section(Section::Globals) {
                if let (Op::Variable | Op::FunctionParameter, Some(function)) = (op, cx.function_of(inst)) {
                    self.locals.entry(function).or_default().push(id);
                }
            } else if op.is_type() {
                self.types.push(id);
            } else if op == Op::Variable {
                self.variables.push(id);
            } else if let Some(ty) = cx.result_type(inst).filter(|_| op.is_constant() || op == Op::Undef) {
                self.constants.push(id);
                self.constants_by_type.entry(ty).or_default().push(id);
            }
        }
    }
}

impl Fuzzer<'_> {
    /// A value available before `site` that passes the test, which is given its id and type.
    pub fn sample_value(&mut self, site: Inst, test: impl Fn(&Context, Id, Id) -> bool) -> Option<Id> {
        self.sample(site, None, &test)
    }

    /// A value of type `ty` available before `site` that passes the test.
    pub fn sample_of_type(&mut self, site: Inst, ty: Id, test: impl Fn(&Context, Id) -> bool) -> Option<Id> {
        self.sample(site, Some(ty), &|cx, id, found| found == ty && test(cx, id))
    }

    /// A declared type that passes the test. Unlike values, one is found if there is any.
    pub fn sample_type(&mut self, test: impl Fn(&Context, Id) -> bool) -> Option<Id> {
        self.pools.catch_up(&self.cx);
        let cx = &self.cx;
        from_list(&mut self.rng, &self.pools.types, usize::MAX, &|ty| cx.op_of(ty).is_type() && test(cx, ty))
    }

    /// A global constant or undef that passes the test.
    pub fn sample_constant(&mut self, test: impl Fn(&Context, Id) -> bool) -> Option<Id> {
        self.pools.catch_up(&self.cx);
        from_list(&mut self.rng, &self.pools.constants, LOOK_LIMIT, &|id| test(&self.cx, id))
    }

    fn sample(&mut self, site: Inst, ty: Option<Id>, test: &dyn Fn(&Context, Id, Id) -> bool) -> Option<Id> {
        self.pools.catch_up(&self.cx);
        let (cx, pools, rng) = (&self.cx, &self.pools, &mut self.rng);
        let fits = |id: Id| cx.type_of(id).is_some_and(|ty| test(cx, id, ty)) && cx.is_available_before(id, site);
        let constants = ty.map_or(Some(&pools.constants), |ty| pools.constants_by_type.get(&ty));
        let lists =
            [cx.function_of(site).and_then(|function| pools.locals.get(&function)), constants, Some(&pools.variables)];
        // Computed values make the most interesting operands, so they are usually asked first.
        let first = [0, 0, 0, 0, 0, 1, 2, 3][rng.random_range(0..8u32) as usize];
        (0..4).find_map(|turn| match (first + turn) % 4 {
            0 => from_dominators(rng, cx, site, &fits),
            source => from_list(rng, lists[source - 1]?, LOOK_LIMIT, &fits),
        })
    }
}

fn from_list(rng: &mut Pcg64Mcg, list: &[Id], limit: usize, fits: &dyn Fn(Id) -> bool) -> Option<Id> {
    // A few independent draws come first, so that what follows a run of misfits is not favoured.
    let mut start = 0;
    for _ in 0..list.len().min(3) {
        start = rng.random_range(0..list.len() as u32) as usize;
        if fits(list[start]) {
            return Some(list[start]);
        }
    }
    list[start..].iter().chain(&list[..start]).take(limit).copied().find(|&id| fits(id))
}

/// Walks back from the site, or now and then from a dominator some way up.
fn from_dominators(rng: &mut Pcg64Mcg, cx: &Context, site: Inst, fits: &dyn Fn(Id) -> bool) -> Option<Id> {
    let mut block = cx.block_of(site)?;
    let mut cursor = cx.previous(site);
    let dice = rng.next_u32();
    if let Some(far) =
        cx.dominator_chain(block).skip(1).take(if dice & 3 == 0 { dice as usize >> 28 } else { 0 }).last()
    {
        (block, cursor) = (far, cx.last_inst(far));
    }
    let (mut found, mut passed_over) = (None, dice >> 2 & 3);
    for _ in 0..LOOK_LIMIT {
        let Some(inst) = cursor else {
            let Some(dominator) = cx.immediate_dominator(block) else { break };
            (block, cursor) = (dominator, cx.last_inst(dominator).and_then(|terminator| cx.previous(terminator)));
            continue;
        };
        if let Some(id) = cx.result(inst).filter(|&id| fits(id)) {
            found = Some(id);
            let Some(left) = passed_over.checked_sub(1) else { break };
            passed_over = left;
        }
        cursor = cx.previous(inst);
    }
    found
}
