//! Functions and their calls. To the code within, each call is a turn of a loop.

use ir::build::Function;
use spirv::FunctionControl;

use super::joins::in_turn;
use super::locals::{Home, Local, Member, Storage, constant, pack, type_for};
use super::routine::{Exit, Jump, Routine};
use super::{MOST_POINTS, gather};
use crate::generator::Flow;
use crate::prelude::*;

/// A parameter, as the caller has it.
enum Argument {
    /// One for each call.
    Values(Vec<Local>),
    /// Each call finds in it what the last has left.
    Variable(Local),
}

/// What is known of a function once it is written.
struct Callee {
    function: Function,
    /// As they are when it returns: the result if it has one, and then the parameters.
    locals: Vec<Local>,
    returns_together: bool,
}

pub(super) fn statement(g: &mut Generator) -> Option<()> {
    let result = g.chance(70).then(|| Routine::new(g, 0).carried_num(g));
    let constructs = g.any(&[1, 1, 2, 3]);
    calls(g, result, constructs)?.iter().for_each(|val| g.output(val));
    Some(())
}

pub(super) fn value(g: &mut Generator, num: Num) -> Option<Val> {
    let constructs = g.below(2);
    let results = calls(g, Some(num), constructs)?;
    Some(gather(g, &results))
}

impl Argument {
    fn values(g: &mut Generator, nums: &[Num], count: usize) -> Argument {
        let mut ty = None;
        let mut values: Vec<Local> = Vec::new();
        for _ in 0..count {
            if let Some(same) = values.last().filter(|_| g.chance(20)) {
                values.push(same.clone());
                continue;
            }
            let vals = Vec::from_iter(nums.iter().map(|&num| if g.chance(30) { g.expr(num) } else { g.leaf(num) }));
            let ty = *ty.get_or_insert_with(|| type_for(g, &vals));
            let home = Home::Value(pack(g, ty, &vals));
            values.push(Local::new(g, home, &vals, false));
        }
        Argument::Values(values)
    }

    fn variable(g: &mut Generator, nums: &[Num]) -> Argument {
        let is_private = g.sometimes("pointers to private variables", 15);
        let class = if is_private { StorageClass::Private } else { StorageClass::Function };
        let vals = Vec::from_iter(nums.iter().map(|&num| g.leaf(num)));
        Argument::Variable(Local::holding(g, &vals, Storage::Variables(class), true))
    }

    fn for_call(&self, g: &mut Generator, call: usize) -> Value {
        let local = match self {
            Argument::Values(values) => &values[call],
            Argument::Variable(local) => local,
        };
        match local.home {
            Home::Value(value) => value,
            Home::Variable(Pointer { id, class, pointee }) => Value { id, ty: g.ty(Shape::Pointer(class, pointee)) },
        }
    }

    /// As the function has it. `turns` has the number of the call at each of its points.
    fn inside(&self, parameter: Value, turns: &Track) -> Local {
        match self {
            Argument::Variable(outer) => {
                let Home::Variable(variable) = outer.home else { unreachable!("it was made in a variable") };
                let mut local =
                    Local { home: Home::Variable(Pointer { id: parameter.id, ..variable }), ..outer.clone() };
                if turns.constant().is_none() {
                    local.forget();
                }
                local
            }
            Argument::Values(values) => {
                let mut local = Local { home: Home::Value(parameter), ..values[0].clone() };
                for (member, Member { lanes, .. }) in local.members.iter_mut().enumerate() {
                    for (lane, track) in lanes.iter_mut().enumerate() {
                        let all = Vec::from_iter(values.iter().map(|value| &value.members[member].lanes[lane]));
                        *track = Track::chosen(turns, &all);
                    }
                }
                local
            }
        }
    }
}

/// Writes a function, and calls it. Gives the results, and then what it has left in the variables.
fn calls(g: &mut Generator, result: Option<Num>, constructs: u32) -> Option<Vec<Val>> {
    let mut routine = Routine::new(g, constructs);
    routine.has_room(g).then_some(())?;
    let points = g.flow.runs.len();
    let count = if g.sometimes("several calls", 45) { g.any(&[2, 2, 3]) } else { 1 }.min(MOST_POINTS / 4 / points);
    let purity = [
        ("impure functions", 10, FunctionControl::NONE),
        ("Pure", 1, FunctionControl::PURE),
        ("Const", 1, FunctionControl::CONST),
    ];
    let purity = if result.is_some_and(Num::is_int) { g.pick(&purity).2 } else { FunctionControl::NONE };
    routine.is_sealed = purity != FunctionControl::NONE;
    if routine.is_sealed && routine.storage != Storage::Values {
        routine.storage = Storage::Variables(StorageClass::Function);
    }

    let mut arguments = Vec::new();
    for number in 0..g.any(&[0, 1, 1, 2, 2, 3]).max(result.is_none().into()) {
        let members = 1 + u32::from(g.sometimes("composite parameters", 15));
        let num = |g: &mut Generator| match result.filter(|_| g.chance(50)) {
            Some(num) => num,
            None if routine.is_sealed || g.chance(50) => g.int_num().scalar(),
            None => routine.carried_num(g),
        };
        let nums = Vec::from_iter((0..members).map(|_| num(g)));
        let is_pointer = result.is_none() && number == 0 || !routine.is_sealed && g.sometimes("pointer parameters", 35);
        arguments.push(if is_pointer { Argument::variable(g, &nums) } else { Argument::values(g, &nums, count) });
    }
    let callee = write(g, routine, result, &arguments, count, purity);

    let after = |local: &Local, home, call| {
        let mut local = Local { home, ..local.clone() };
        local.tracks().for_each(|track| *track = in_turn(track, points, |_| call));
        local
    };
    let mut vals = Vec::new();
    for call in 0..count {
        let operands = Vec::from_iter(arguments.iter().map(|argument| argument.for_call(g, call)));
        let value = callee.call(g, &operands);
        if result.is_some() {
            vals.extend(after(&callee.locals[0], Home::Value(value), call).read_all(g));
        }
    }
    for (argument, inside) in arguments.iter().zip(&callee.locals[result.is_some().into()..]) {
        if let Argument::Variable(variable) = argument {
            vals.extend(after(inside, variable.home, count - 1).read_all(g));
        }
    }
    Some(vals)
}

impl Callee {
    fn call(&self, g: &mut Generator, operands: &[Value]) -> Value {
        if self.returns_together || !g.flow.is_uniform {
            return g.call(self.function, operands);
        }
        // Only a merge block is sure to bring together invocations that return apart.
        let (body, merge, zero) = (g.label(), g.label(), g.uint(0));
        g.selection_merge(merge);
        g.effect(Op::Switch, (zero, body));
        g.begin(body);
        let value = g.call(self.function, operands);
        g.begin(merge);
        value
    }
}

fn write(
    g: &mut Generator,
    mut routine: Routine,
    result: Option<Num>,
    arguments: &[Argument],
    count: usize,
    purity: FunctionControl,
) -> Callee {
    let inlining = [
        ("plain functions", 6, FunctionControl::NONE),
        ("Inline", 1, FunctionControl::INLINE),
        ("DontInline", 2, FunctionControl::DONT_INLINE),
    ];
    let control = purity | g.pick(&inlining).2;
    let members = 1 + usize::from(g.sometimes("composite results", 12));
    let firsts = result.map(|num| Vec::from_iter((0..members).map(|_| constant(g, num))));
    let result_ty = firsts.as_ref().map(|vals| type_for(g, vals));
    let function = Function { id: g.fresh(), result: result_ty.unwrap_or_else(|| g.ty(Shape::Void)) };
    let types = Vec::from_iter(arguments.iter().map(|argument| argument.for_call(g, 0).ty));

    let points = g.flow.runs.len();
    let inner = Flow {
        runs: g.flow.runs.repeat(count).into(),
        repeats: g.flow.repeats || count > 1,
        nesting: g.flow.nesting + 1,
        invocation: None,
        ..g.flow.clone()
    };
    let (flow, pool) = (std::mem::replace(&mut g.flow, inner), std::mem::take(&mut g.pool));
    let was_continuing = std::mem::take(&mut g.control.is_continuing);
    let parameters = g.begin_function(function, control, &types);
    (routine.may_initialise, routine.is_in_entry_point) = (true, false);

    if let Some(firsts) = &firsts {
        routine.declare_constant(g, function.result, firsts);
    }
    let turns = Track::Exact((0..points * count).map(|point| (point / points) as u64).collect());
    routine
        .locals
        .extend(arguments.iter().zip(parameters).map(|(argument, parameter)| argument.inside(parameter, &turns)));
    for slot in Vec::from_iter(routine.slots().filter(|slot| !routine.locals[slot.local].is_free)) {
        let val = routine.read(g, slot);
        routine.absorb(g, &val);
    }
    let end = Exit {
        jump: Jump::Return { has_value: result.is_some() },
        target: routine.plain_block(g),
        needs_uniform: false,
    };
    if g.sometimes("early returns", 70) {
        routine.exits.push(end);
    }
    routine.nested(g);
    routine.block(g);
    if g.is_open() {
        routine.jump(g, end);
    }
    routine.meet(g, end.target);
    g.end_function();

    let returns_together = g.flow.is_uniform;
    (g.flow, g.pool, g.control.is_continuing) = (flow, pool, was_continuing);
    Callee { function, locals: routine.locals, returns_together }
}
