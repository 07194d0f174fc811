//! Text to words.

use super::literals::{Definitions, Literals};
use super::number::NumberType;
use super::{Error, header, lex, quoted};
use crate::grammar::{Category, ExtSet, Operand, OperandKind, Quantifier, spec_operation};
use crate::{Header, Id, Op, Version, string_words};
use rustc_hash::FxHashMap;

/// A name does not tell its number, but a binary is taken whatever it holds.
const IF_NEWER: &str = "; if that is newer than this program, give the binary that spirv-as makes";

/// Assembles a module. Numeric ids are kept, and named ids take the free numbers in order of first use.
///
/// The header comment that `spirv-dis` writes gives the version, generator, bound and schema. The bound is raised
/// where the ids need it.
pub fn assemble(source: &str, default_version: Version) -> Result<Vec<u32>, Error> {
    let mut header = header::read(source, default_version)?;
    let tokens = lex::tokens(source)?;
    let mut assembler = Assembler {
        source,
        tokens: &tokens,
        ids: Ids::reserving(&tokens),
        definitions: Definitions::default(),
        words: Vec::with_capacity(Header::WORDS + tokens.len()),
        opcode: &source[..0],
        op: Op::Nop,
        ty: Id::NONE,
        operands_start: 0,
        follows_grammar: true,
    };
    assembler.words.resize(Header::WORDS, 0);
    while !assembler.tokens.is_empty() {
        assembler.instruction()?;
    }
    header.bound = header.bound.max(assembler.ids.bound);
    assembler.words[..Header::WORDS].copy_from_slice(&header.to_words());
    Ok(assembler.words)
}

/// Gives numbers to ids.
struct Ids<'a> {
    /// Whether the text spells out each number.
    reserved: Vec<bool>,
    named: FxHashMap<&'a str, u32>,
    last_named: u32,
    bound: u32,
}

impl<'a> Ids<'a> {
    fn reserving(tokens: &[&str]) -> Ids<'a> {
        let mut reserved = Vec::new();
        let numbers = tokens.iter().filter_map(|token| Ids::spelt_number(token.strip_prefix('%')?));
        for number in numbers.filter(|&number| number < Id::MAX_BOUND).map(|number| number as usize) {
            reserved.resize(reserved.len().max(number + 1), false);
            reserved[number] = true;
        }
        Ids { reserved, named: FxHashMap::default(), last_named: 0, bound: 0 }
    }

    fn spelt_number(name: &str) -> Option<u32> {
        match name.as_bytes() {
            [b'1'..=b'9', ..] => name.parse().ok(),
            [b'0', ..] => unsigned(name),
            _ => None,
        }
    }

    fn number(&mut self, token: &'a str) -> Result<Id, String> {
        let name = token.strip_prefix('%').unwrap_or_default();
        let is_name = || !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let number = match Ids::spelt_number(name).or_else(|| self.named.get(name).copied()) {
            Some(number) => number,
            None if is_name() => {
                self.last_named += 1;
                while self.reserved.get(self.last_named as usize) == Some(&true) {
                    self.last_named += 1;
                }
                self.named.insert(name, self.last_named);
                self.last_named
            }
            None => return Err(format!("expected an id (`%`, then letters, digits or `_`), found {}", quoted(token))),
        };
        if !(1..Id::MAX_BOUND).contains(&number) {
            return Err(format!("{} is outside the range of ids, 1 to {}", quoted(token), Id::MAX_BOUND - 1));
        }
        self.bound = self.bound.max(number + 1);
        Ok(Id(number))
    }
}

fn unsigned(text: &str) -> Option<u32> {
    NumberType::U32.parse(text).map(|bits| bits as u32)
}

struct Assembler<'a> {
    source: &'a str,
    /// The tokens that are still to be read.
    tokens: &'a [&'a str],
    ids: Ids<'a>,
    definitions: Definitions,
    words: Vec<u32>,

    // The instruction being read.
    opcode: &'a str,
    op: Op,
    ty: Id,
    operands_start: usize,
    /// False once it has had a `!` word, after which operands are taken as they come.
    follows_grammar: bool,
}

impl<'a> Assembler<'a> {
    fn error(&self, place: &str, cause: String) -> Error {
        Error::at(self.source, place, cause)
    }

    fn expected(&self, what: impl std::fmt::Display, token: &str) -> Error {
        self.error(token, format!("expected {what}, found {}", quoted(token)))
    }

    /// The next token, unless it starts another instruction.
    fn next_operand(&mut self) -> Option<&'a str> {
        let (&token, rest) = self.tokens.split_first()?;
        match token.as_bytes() {
            [b'O', b'p', b'A'..=b'Z', ..] => return None,
            [b'%', ..] if rest.first() == Some(&"=") => return None,
            _ => self.tokens = rest,
        }
        Some(token)
    }

    fn instruction(&mut self) -> Result<(), Error> {
        let result;
        (result, self.opcode, self.tokens) = match *self.tokens {
            [result, "=", opcode, ref rest @ ..] => (Some(result), opcode, rest),
            [result, "="] => return Err(self.error(result, "no opcode follows `=`".into())),
            [opcode, ref rest @ ..] => (None, opcode, rest),
            [] => return Ok(()),
        };
        let opcode = self.opcode;
        match Op::named(opcode) {
            Some(op) => self.known_instruction(op, result),
            None if result.is_none() && opcode.starts_with("OpUnknown(") => self.unknown_instruction(),
            None if result.is_none() && opcode.starts_with('!') => {
                self.raw_operand(opcode)?;
                self.raw_operands()
            }
            None if opcode.starts_with("Op") => {
                Err(self.error(opcode, format!("unknown opcode {}{IF_NEWER}", quoted(opcode))))
            }
            None => Err(self.expected("the start of an instruction, `Op...` or `%id = Op...`", opcode)),
        }
    }

    fn known_instruction(&mut self, op: Op, result: Option<&'a str>) -> Result<(), Error> {
        if op.has_result() != result.is_some() {
            let cause = if op.has_result() { "needs a result id, as in `%id = Op...`" } else { "has no result id" };
            return Err(self.error(self.opcode, format!("{op} {cause}")));
        }
        let start = self.words.len();
        self.words.push(0);
        (self.op, self.ty, self.follows_grammar) = (op, Id::NONE, true);
        if op.has_type() {
            self.operands(&[Operand(OperandKind::IdRef, Quantifier::One)])?;
            self.ty = Id(self.words[start + 1]);
        }
        let id = result.map_or(Ok(Id::NONE), |token| self.id(token))?;
        if let Some(token) = result.filter(|_| self.definitions.get(id).is_some()) {
            return Err(self.error(token, format!("{} is defined a second time", quoted(token))));
        }
        self.operands_start = self.words.len();
        self.operands(op.entry().map_or(&[], |entry| entry.operands()))?;
        if !self.follows_grammar {
            self.raw_operands()?;
        }
        let count = u16::try_from(self.words.len() - start)
            .map_err(|_| self.error(self.opcode, format!("{op} is longer than the limit of 65535 words")))?;
        self.words[start] = u32::from(count) << 16 | u32::from(op.0);
        self.definitions.record(op, self.ty, id, &self.words[self.operands_start..]);
        Ok(())
    }

    /// `OpUnknown(OPCODE, WORD COUNT) OPERANDS...`
    fn unknown_instruction(&mut self) -> Result<(), Error> {
        let mut text = self.opcode["OpUnknown(".len()..].to_owned();
        while let Some(token) = if text.ends_with(')') { None } else { self.next_operand() } {
            text.push_str(token);
        }
        let half_word = |text| unsigned(text).filter(|&number| number <= 0xFFFF);
        let fields = text.strip_suffix(')').and_then(|text| text.split_once(','));
        let Some((Some(opcode), Some(count))) = fields.map(|(opcode, count)| (half_word(opcode), half_word(count)))
        else {
            return Err(self.expected("`OpUnknown(OPCODE, WORD COUNT)`", self.opcode));
        };
        let start = self.words.len();
        self.words.push(count << 16 | opcode);
        self.raw_operands()?;
        match self.words.len() - start {
            found if found == count as usize => Ok(()),
            found => Err(self.error(self.opcode, format!("OpUnknown has {found} words, but says it has {count}"))),
        }
    }

    fn operands(&mut self, operands: &[Operand]) -> Result<(), Error> {
        for &Operand(kind, quantifier) in operands {
            while self.follows_grammar {
                match self.next_operand() {
                    Some(token) if token.starts_with('!') => {
                        self.follows_grammar = false;
                        self.raw_operand(token)?;
                    }
                    Some(token) => self.operand(kind, token)?,
                    None if quantifier == Quantifier::One => {
                        return Err(self.error(self.opcode, format!("{} lacks an operand of kind {kind:?}", self.op)));
                    }
                    None => return Ok(()),
                }
                if quantifier != Quantifier::Any {
                    break;
                }
            }
        }
        Ok(())
    }

    fn operand(&mut self, kind: OperandKind, token: &'a str) -> Result<(), Error> {
        use OperandKind::*;
        let (first, second) = match kind {
            IdRef | IdScope | IdMemorySemantics => return self.id(token).map(drop),
            LiteralInteger => return self.number(NumberType::U32, token),
            LiteralFloat => return self.number(NumberType::F32, token),
            LiteralString => return self.string(token),
            LiteralContextDependentNumber => return self.typed_number(token),
            LiteralExtInstInteger => return self.extended_instruction(token),
            LiteralSpecConstantOpInteger => {
                let operation = Op::named(&format!("Op{token}")).and_then(|op| spec_operation(op.0.into()));
                let operation = operation.ok_or_else(|| self.expected("an operation, such as `IAdd`", token))?;
                self.words.push(operation.value());
                return self.operands(operation.operands());
            }
            PairLiteralIntegerIdRef => (LiteralContextDependentNumber, IdRef),
            PairIdRefLiteralInteger => (IdRef, LiteralInteger),
            PairIdRefIdRef => (IdRef, IdRef),
            _ => return self.enumerants(kind, token),
        };
        self.operand(first, token)?;
        self.operands(&[Operand(second, Quantifier::One)])
    }

    fn id(&mut self, token: &'a str) -> Result<Id, Error> {
        let id = self.ids.number(token).map_err(|cause| self.error(token, cause))?;
        self.words.push(id.0);
        Ok(id)
    }

    fn number(&mut self, number: NumberType, token: &str) -> Result<(), Error> {
        let bits = number.parse(token).ok_or_else(|| self.expected(format_args!("a {number}"), token))?;
        self.words.extend(&[bits as u32, (bits >> 32) as u32][..number.words().into()]);
        Ok(())
    }

    fn literals(&self) -> Literals {
        self.definitions.literals_of(self.op, self.ty, &self.words[self.operands_start..])
    }

    fn typed_number(&mut self, token: &str) -> Result<(), Error> {
        let Some(number) = self.literals().number else {
            let subject = if self.op == Op::Switch { "a selector, defined above, of a" } else { "a" };
            return Err(self.error(token, format!("{} needs {subject} scalar numeric type, declared above", self.op)));
        };
        self.number(number, token)
    }

    fn string(&mut self, token: &str) -> Result<(), Error> {
        let text = lex::unquote(token).ok_or_else(|| self.expected("a quoted string without a zero byte", token))?;
        self.words.extend(string_words(&text));
        Ok(())
    }

    fn enumerants(&mut self, kind: OperandKind, token: &str) -> Result<(), Error> {
        let is_mask = kind.category() == Category::BitEnum;
        let mut word = 0;
        for name in token.split(|letter| is_mask && letter == '|').filter(|&name| !(is_mask && name == "None")) {
            let unknown = || self.error(name, format!("expected a known {kind:?}, found {}{IF_NEWER}", quoted(name)));
            word |= kind.enumerant_named(name).ok_or_else(unknown)?.value();
        }
        self.words.push(word);
        kind.values_in(word)
            .filter_map(|value| kind.enumerant(value))
            .try_for_each(|entry| self.operands(entry.operands()))
    }

    fn extended_instruction(&mut self, token: &str) -> Result<(), Error> {
        let set = self.literals().set;
        let number = set.instruction_named(token).map(|entry| entry.value()).or_else(|| unsigned(token));
        let number = number.ok_or_else(|| match set {
            ExtSet::Unknown => self.expected("a number, because the set is unknown or not imported above", token),
            _ => self.expected(format_args!("an instruction of the set {set:?}"), token),
        })?;
        self.words.push(number);
        // Otherwise the core grammar's list of ids covers the rest.
        if let Some(entry) = set.instruction(number).filter(|_| !set.is_non_semantic()) {
            self.operands(entry.operands())?;
            if let Some(extra) = self.tokens.first().filter(|token| self.follows_grammar && !token.starts_with('!'))
                && self.next_operand().is_some()
            {
                return Err(self.expected(format_args!("no more operands of {}", entry.name()), extra));
            }
        }
        Ok(())
    }

    fn raw_operands(&mut self) -> Result<(), Error> {
        while let Some(token) = self.next_operand() {
            self.raw_operand(token)?;
        }
        Ok(())
    }

    /// An operand whose kind is told by its spelling alone.
    fn raw_operand(&mut self, token: &'a str) -> Result<(), Error> {
        match token.as_bytes() {
            [b'%', ..] => self.id(token).map(drop),
            [b'"', ..] => self.string(token),
            [b'!', ..] => self.number(NumberType::U32, &token[1..]),
            _ if token.contains('.') => self.number(NumberType::F32, token),
            [b'-', ..] => self.number(NumberType::I32, token),
            _ => self.number(NumberType::U32, token),
        }
    }
}
