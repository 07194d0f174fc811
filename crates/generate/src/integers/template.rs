//! The notation of shapes.
//!
//! Operators have no precedence: they group from the left. Any may also be written as a function. One that stands for
//! several operations is the same one throughout a template, and each `'` after it makes another.
//!
//! | Leaf | Meaning |
//! |---|---|
//! | `x` `y` `z` | An integer that is not known to the compiler |
//! | `n` `m` | The same, below the width |
//! | `r` `R` | The same, but its range or some of its bits can be worked out |
//! | `o` `p` `q` | A Boolean |
//! | `f` | Any new expression |
//! | `_` | Any of `x`, `y`, `z`, `c` and `d` |
//! | `c` `d` `e` | A constant |
//! | `s` `t` | A constant below the width |
//! | `i` `j` | The same, and a multiple of 8 |
//! | `k` `l` | A positive constant that is worth dividing by |
//! | `W`, `N` | The width, and the narrower of a conversion's two |
//! | `[...]` | The constant that this comes to |

use std::sync::LazyLock;

use super::operation::Members::{Both, High, Low};
use super::operation::Operation::{Core, Extended, Std};
use super::operation::{Glsl, Operation, Role};
use super::shapes;
use crate::Construct;
use crate::prelude::*;

#[derive(Debug, PartialEq)]
pub(super) enum Tree {
    Name(char),
    Number(u64),
    Folded(Box<Tree>),
    Apply(Operator, Vec<Tree>),
}

#[derive(Debug, PartialEq)]
pub(super) struct Operator {
    pub spelling: &'static str,
    pub operations: Vec<Operation>,
}

const OPERATORS: &[(&str, Operation)] = &[
    ("+", Core(Op::IAdd)),
    ("-", Core(Op::ISub)),
    ("*", Core(Op::IMul)),
    ("/u", Core(Op::UDiv)),
    ("/s", Core(Op::SDiv)),
    ("%u", Core(Op::UMod)),
    ("rem", Core(Op::SRem)),
    ("mod", Core(Op::SMod)),
    ("&", Core(Op::BitwiseAnd)),
    ("|", Core(Op::BitwiseOr)),
    ("^", Core(Op::BitwiseXor)),
    ("<<", Core(Op::ShiftLeftLogical)),
    (">>u", Core(Op::ShiftRightLogical)),
    (">>s", Core(Op::ShiftRightArithmetic)),
    ("==", Core(Op::IEqual)),
    ("!=", Core(Op::INotEqual)),
    ("<u", Core(Op::ULessThan)),
    ("<s", Core(Op::SLessThan)),
    ("<=u", Core(Op::ULessThanEqual)),
    ("<=s", Core(Op::SLessThanEqual)),
    (">u", Core(Op::UGreaterThan)),
    (">s", Core(Op::SGreaterThan)),
    (">=u", Core(Op::UGreaterThanEqual)),
    (">=s", Core(Op::SGreaterThanEqual)),
    ("&&", Core(Op::LogicalAnd)),
    ("||", Core(Op::LogicalOr)),
    ("^^", Core(Op::LogicalNotEqual)),
    ("<=>", Core(Op::LogicalEqual)),
    ("!", Core(Op::LogicalNot)),
    ("~", Core(Op::Not)),
    ("neg", Core(Op::SNegate)),
    ("select", Core(Op::Select)),
    ("uconv", Core(Op::UConvert)),
    ("sconv", Core(Op::SConvert)),
    ("ufield", Core(Op::BitFieldUExtract)),
    ("sfield", Core(Op::BitFieldSExtract)),
    ("insert", Core(Op::BitFieldInsert)),
    ("reverse", Core(Op::BitReverse)),
    ("ones", Core(Op::BitCount)),
    ("lsb", Std(Glsl::FindILsb)),
    ("umsb", Std(Glsl::FindUMsb)),
    ("smsb", Std(Glsl::FindSMsb)),
    ("abs", Std(Glsl::SAbs)),
    ("sign", Std(Glsl::SSign)),
    ("umin", Std(Glsl::UMin)),
    ("umax", Std(Glsl::UMax)),
    ("smin", Std(Glsl::SMin)),
    ("smax", Std(Glsl::SMax)),
    ("uclamp", Std(Glsl::UClamp)),
    ("sclamp", Std(Glsl::SClamp)),
    ("carry", Extended(Op::IAddCarry, High)),
    ("borrow", Extended(Op::ISubBorrow, High)),
    ("uhigh", Extended(Op::UMulExtended, High)),
    ("shigh", Extended(Op::SMulExtended, High)),
    ("add_both", Extended(Op::IAddCarry, Both)),
    ("sub_both", Extended(Op::ISubBorrow, Both)),
    ("umul_both", Extended(Op::UMulExtended, Both)),
    ("smul_both", Extended(Op::SMulExtended, Both)),
    ("add_low", Extended(Op::IAddCarry, Low)),
    ("sub_low", Extended(Op::ISubBorrow, Low)),
    ("smul_low", Extended(Op::SMulExtended, Low)),
];

/// Operators that stand for several. A near miss stays within the first that holds the operation.
const GROUPS: &[(&str, &str)] = &[
    ("sum", "+ -"),
    ("bit", "& | ^"),
    ("shift", "<< >>u >>s"),
    ("shr", ">>u >>s"),
    ("div", "/u /s"),
    ("%", "%u rem mod"),
    ("cmp", "== != <u <s <=u <=s >u >s >=u >=s"),
    ("eq", "== !="),
    ("ucmp", "<u <=u >u >=u"),
    ("scmp", "<s <=s >s >=s"),
    ("logic", "&& || ^^ <=>"),
    ("andor", "&& ||"),
    ("minmax", "umin umax smin smax"),
    ("clamp", "uclamp sclamp"),
    ("conv", "uconv sconv"),
    ("field", "ufield sfield"),
    ("count", "ones lsb umsb smsb"),
    ("unary", "neg ~ abs sign reverse"),
    ("high", "uhigh shigh"),
    ("wide", "carry borrow uhigh shigh add_both sub_both umul_both smul_both add_low sub_low smul_low"),
    ("ring", "+ - *"),
    ("join", "+ | ^"),
    ("assoc", "+ * & | ^ umin umax smin smax"),
    ("op", "+ - * /u /s %u rem mod & | ^ << >>u >>s umin umax smin smax"),
];

const ABBREVIATIONS: &[(&str, &str)] = &[
    ("MIN", "[1 << (W - 1)]"),
    ("MAX", "[-1 >>u 1]"),
    ("TOP", "[W - 1]"),
    ("HALF", "[W >>u 1]"),
    ("POWER", "[1 << s]"),
    ("LOW", "[(1 << s) - 1]"),
    ("HIGH", "[-1 << s]"),
    ("NARROW", "[(1 << N) - 1]"),
];

/// Templates, by what they give.
pub(super) struct Family {
    pub integers: Vec<Tree>,
    pub booleans: Vec<Tree>,
}

pub(super) static SINGLE: LazyLock<Family> = LazyLock::new(|| Family::parse(shapes::SINGLE));
pub(super) static BOUNDED: LazyLock<Family> = LazyLock::new(|| Family::parse(shapes::BOUNDED));
pub(super) static CONDITIONS: LazyLock<Family> = LazyLock::new(|| Family::parse(shapes::CONDITIONS));
pub(super) static AMOUNTS: LazyLock<Family> = LazyLock::new(|| Family::parse(shapes::AMOUNTS));
pub(super) static FAMILIES: LazyLock<Vec<(Construct, u32, &Family)>> = LazyLock::new(|| {
    shapes::FAMILIES
        .iter()
        .map(|&(name, weight, text)| (name, weight, &*Box::leak(Family::parse(text).into())))
        .collect()
});

/// The operations that may be mistaken for this one, itself among them.
pub(super) fn kin(operation: Operation) -> &'static [Operation] {
    static ALL: LazyLock<Vec<Operator>> =
        LazyLock::new(|| GROUPS.iter().map(|group| Operator::spelt(group.0)).collect());
    ALL.iter().map(|group| &group.operations[..]).find(|group| group.contains(&operation)).unwrap_or_default()
}

impl Operator {
    fn spelt(spelling: &'static str) -> Operator {
        let word = spelling.trim_end_matches('\'');
        let words = GROUPS.iter().find(|group| group.0 == word).map_or(word, |group| group.1);
        let find = |word| OPERATORS.iter().find(|it| it.0 == word).unwrap_or_else(|| panic!("{word} is no operator")).1;
        Operator { spelling, operations: words.split(' ').map(find).collect() }
    }
}

impl Family {
    /// A semicolon ends each template.
    fn parse(text: &'static str) -> Family {
        let trees = text.split_terminator(';').map(|text| {
            let mut parser = Parser(text);
            let tree = parser.expression();
            assert!(parser.0.is_empty(), "{text} has a stray {}", parser.0);
            tree
        });
        let (booleans, integers) = trees.partition(Tree::is_boolean);
        Family { integers, booleans }
    }
}

impl Tree {
    fn is_boolean(&self) -> bool {
        match self {
            Tree::Name(name) => matches!(name, 'o'..='q'),
            Tree::Apply(operator, operands) => match operator.operations[0] {
                Core(Op::Select) => operands[1..].iter().any(Tree::is_boolean),
                operation => operation.is_logical() || operation.is_comparison(),
            },
            _ => false,
        }
    }

    /// Whether each operator that is not folded passes the test.
    pub fn all(&self, test: &impl Fn(&[Operation]) -> bool) -> bool {
        let Tree::Apply(operator, operands) = self else { return true };
        test(&operator.operations) && operands.iter().all(|operand| operand.all(test))
    }

    pub fn converts(&self) -> bool {
        !self.all(&|operations| operations[0].role(0) != Role::Converted)
    }
}

/// The text that is left.
struct Parser(&'static str);

impl Parser {
    fn eat(&mut self, mark: char) -> bool {
        self.0 = self.0.trim_start();
        self.0.strip_prefix(mark).map(|rest| self.0 = rest).is_some()
    }

    fn word(&mut self, is_part: impl Fn(char) -> bool) -> &'static str {
        let text = self.0.trim_start();
        let (word, rest) = text.split_at(text.find(|letter| !is_part(letter)).unwrap_or(text.len()));
        self.0 = rest;
        word
    }

    fn expression(&mut self) -> Tree {
        let mut tree = self.operand();
        loop {
            match self.word(|letter| !" \n,)]".contains(letter)) {
                "" => return tree,
                word => tree = Tree::Apply(Operator::spelt(word), vec![tree, self.operand()]),
            }
        }
    }

    /// Expressions with commas between them, and the mark that ends them.
    fn list(&mut self, end: char) -> Vec<Tree> {
        let mut trees = vec![self.expression()];
        while self.eat(',') {
            trees.push(self.expression());
        }
        assert!(self.eat(end), "{end} is missing before {}", self.0);
        trees
    }

    fn operand(&mut self) -> Tree {
        if self.eat('(') {
            return self.list(')').remove(0);
        }
        if self.eat('[') {
            return Tree::Folded(self.list(']').remove(0).into());
        }
        if let Some((_, word)) = [('-', "neg"), ('~', "~"), ('!', "!")].into_iter().find(|&(mark, _)| self.eat(mark)) {
            return match (word, self.operand()) {
                ("neg", Tree::Number(number)) => Tree::Number(number.wrapping_neg()),
                (_, operand) => Tree::Apply(Operator::spelt(word), vec![operand]),
            };
        }
        let word = self.word(|letter| letter.is_ascii_alphanumeric() || "_'".contains(letter));
        if self.eat('(') {
            let mut operands = self.list(')');
            // A Boolean as 0 or 1, and as 0 or all ones.
            let Some(&(_, yes)) = [("int", 1), ("mask", u64::MAX)].iter().find(|it| it.0 == word) else {
                return Tree::Apply(Operator::spelt(word), operands);
            };
            operands.extend([Tree::Number(yes), Tree::Number(0)]);
            return Tree::Apply(Operator::spelt("select"), operands);
        }
        if let Some(&(_, text)) = ABBREVIATIONS.iter().find(|it| it.0 == word) {
            return Parser(text).operand();
        }
        let number = word.strip_prefix("0x").map_or(word.parse(), |digits| u64::from_str_radix(digits, 16));
        number.map(Tree::Number).unwrap_or_else(|_| Tree::Name(word.parse().expect("a name is one letter")))
    }
}
