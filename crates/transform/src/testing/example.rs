//! The one example of each kind of step, and how the catalogue shows it.

use std::collections::{BTreeSet, HashMap};

use ir::Id;
use similar::{Algorithm, ChangeTag};

use super::{Case, judge};
use crate::facts::Data;
use crate::{Context, Step, Transformation};

/// How many unchanged instructions of a function stand around a change.
const CONTEXT: usize = 2;
/// Of a longer run of new instructions, the middle is left out.
const LONGEST_RUN: usize = 24;

/// A step that was applied, validated and run.
pub(crate) struct Example {
    pub step: Step,
    before: Context,
    after: Context,
    /// The file that gives the example.
    pub source: &'static str,
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` has no example for the catalogue",
    note = "add `example!({Self}, case.example(step));` to its tests"
)]
pub(crate) trait HasExample {
    fn example() -> Example;
}

/// Gives a kind its example: `example!(SplitBlock, case.example(step));`
macro_rules! example {
    ($kind:ty, $example:expr $(,)?) => {
        impl $crate::testing::HasExample for $kind {
            fn example() -> $crate::testing::Example {
                $example
            }
        }
    };
}
pub(crate) use example;

impl Case {
    /// The step is sound, and the catalogue shows its effect.
    #[track_caller]
    pub fn example(&self, step: impl Transformation) -> Example {
        let (before, after) = (self.cx.clone(), self.then(step.clone()).cx);
        Example { step: Step::new(step), before, after, source: std::panic::Location::caller().file() }
    }
}

impl Example {
    /// The lines of a diff: changed declarations, changed code in its context, and all facts.
    pub fn diff(&self) -> Vec<String> {
        let ([old_head, old_code], [head, code]) = (sections(&self.before), sections(&self.after));
        let (old_facts, new_facts) = (facts(&self.before), facts(&self.after));
        let sign = |fact: &String| match (old_facts.contains(fact), new_facts.contains(fact)) {
            (true, true) => ' ',
            (true, false) => '-',
            _ => '+',
        };
        let all_facts = old_facts.iter().chain(new_facts.iter().filter(|fact| !old_facts.contains(fact)));
        let mut parts = vec![
            hunks(&old_head, &head, 0).concat(),
            hunks(&old_code, &code, CONTEXT).join(&"  ...".to_owned()),
            all_facts.map(|fact| format!("{} {fact}", sign(fact))).collect(),
        ];
        parts.retain(|part| !part.is_empty());
        let names = names([old_head, head].concat());
        parts.join(&String::new()).iter().map(|line| with_names(line, &names)).collect()
    }
}

/// What comes before the first function, and the functions with their blocks indented.
fn sections(cx: &Context) -> [Vec<String>; 2] {
    let mut head = judge::listing(cx);
    let code = head.split_off(head.iter().position(|line| line.contains("= OpFunction ")).unwrap_or(head.len()));
    head.insert(0, format!("; SPIR-V {}", cx.version()));
    let is_outer = |line: &str| {
        ["= OpLabel", "= OpFunction ", "OpFunctionParameter", "OpFunctionEnd"].iter().any(|mark| line.contains(mark))
    };
    [head, code.into_iter().map(|line| if is_outer(&line) { line } else { format!("  {line}") }).collect()]
}

fn hunks(old: &[String], new: &[String], context: usize) -> Vec<Vec<String>> {
    let lines_of = |op: &similar::DiffOp| {
        let sign = |tag| match tag {
            ChangeTag::Equal => ' ',
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
        };
        let mut lines: Vec<String> =
            op.iter_changes(old, new).map(|change| format!("{} {}", sign(change.tag()), change.value())).collect();
        if op.old_range().is_empty() && lines.len() > LONGEST_RUN {
            let hidden = 6..lines.len() - 3;
            lines.splice(hidden.clone(), [format!("+   ... {} more", hidden.len())]);
        }
        lines
    };
    let groups = similar::group_diff_ops(similar::capture_diff_slices(Algorithm::Patience, old, new), context);
    groups.iter().map(|group| group.iter().flat_map(lines_of).collect()).collect()
}

/// What is known of the module, as comments.
fn facts(cx: &Context) -> Vec<String> {
    let facts = &cx.facts;
    let functions: Vec<Id> = cx.functions().iter().map(|&function| cx.function_id(function)).collect();
    let livesafe: Vec<Id> = functions.into_iter().filter(|&id| facts.is_livesafe(id)).collect();
    let marks = [
        (facts.dead_blocks(), "is dead"),
        (facts.irrelevant_ids(), "is irrelevant"),
        (facts.irrelevant_pointees(), "points to irrelevant memory"),
        (&livesafe, "is livesafe"),
    ];
    let marks = marks.into_iter().flat_map(|(ids, claim)| ids.iter().map(move |id| format!("{id} {claim}")));
    let uniforms = facts
        .uniforms()
        .iter()
        .map(|known| format!("{} holds {}", part(Data::part(known.variable, &known.descriptor.index)), known.words[0]));
    marks.chain(uniforms).chain(synonyms(cx)).map(|fact| format!("; {fact}")).collect()
}

/// The classes of equal values, without those that follow from equal wholes.
fn synonyms(cx: &Context) -> BTreeSet<String> {
    fn whole(data: Data) -> Option<(Data, u32)> {
        data.path.split_last().map(|(&index, path)| (Data::part(data.object, path), index))
    }
    let class = |position| {
        let mut members: Vec<Data> = cx.facts.synonyms_of(cx, cx.facts.descriptor(position)).collect();
        members.sort_by_key(|data| (data.object, data.path));
        let follows = |pair: &[Data]| {
            whole(pair[0]).zip(whole(pair[1])).is_some_and(|(a, b)| a.1 == b.1 && cx.facts.are_synonyms(a.0, b.0))
        };
        (!members.windows(2).all(follows)).then(|| members.into_iter().map(part).collect::<Vec<_>>().join(" == "))
    };
    (0..cx.facts.descriptor_count()).filter_map(class).collect()
}

fn part(Data { object, path }: Data) -> String {
    path.iter().fold(object.to_string(), |text, index| format!("{text}[{index}]"))
}

/// Names for types and plain constants, much as `spirv-dis` gives them. A twin keeps its number.
fn names(declarations: Vec<String>) -> HashMap<String, String> {
    let mut names = HashMap::<String, String>::new();
    for line in declarations {
        let Some((id, definition)) = line.strip_prefix('%').and_then(|line| line.split_once(" = ")) else { continue };
        let definition = with_names(definition, &names).replace('%', "");
        let name = match definition.split(' ').collect::<Vec<_>>()[..] {
            ["OpExtInstImport", "\"GLSL.std.450\""] => "glsl".into(),
            ["OpTypeVoid"] => "void".into(),
            ["OpTypeBool"] => "bool".into(),
            ["OpTypeInt", width, sign] => {
                format!("{}int{}", if sign == "0" { "u" } else { "" }, width.replace("32", ""))
            }
            ["OpTypeFloat", width] => format!("float{}", width.replace("32", "")),
            ["OpTypeVector", lane, count] => format!("v{count}{lane}"),
            ["OpTypeStruct", ..] => format!("struct{id}"),
            ["OpTypeArray", ..] => format!("array{id}"),
            ["OpTypePointer", class, pointee] => format!("ptr_{class}_{pointee}"),
            ["OpConstantTrue", _] => "true".into(),
            ["OpConstantFalse", _] => "false".into(),
            ["OpConstant", ty, value] => format!("{ty}_{}", value.replace('-', "n").replace('.', "_")),
            ["OpConstantNull", ty] => format!("null_{ty}"),
            ["OpUndef", ty] => format!("undef_{ty}"),
            _ => continue,
        };
        if !names.values().any(|other| *other == name) {
            names.entry(id.into()).or_insert(name);
        }
    }
    names
}

fn with_names(line: &str, names: &HashMap<String, String>) -> String {
    let rename = |(position, piece): (usize, &str)| {
        let (id, rest) = piece.split_at(piece.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(piece.len()));
        names.get(id).filter(|_| position > 0).map_or_else(|| piece.to_owned(), |name| format!("{name}{rest}"))
    };
    line.split('%').enumerate().map(rename).collect::<Vec<_>>().join("%")
}
