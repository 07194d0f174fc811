//! The name of a function, without what changes from one build to the next.

use std::fmt;

use cpp_demangle::{DemangleNodeType, DemangleOptions, DemangleWrite, ParseOptions, Symbol};

/// How deep a C++ name may nest, and the stack that is enough for that without optimisation.
const MOST_DEPTH: u32 = 256;
pub(super) const STACK_BYTES: usize = 8 << 20;

/// Compilers add these, and numbers, to the copies and pieces that they make of a function.
const SUFFIXES: [&str; 10] =
    ["cold", "isra", "part", "constprop", "llvm", "lto_priv", "localalias", "clone", "specialized", "__uniq"];
const ANONYMOUS: &str = "(anonymous namespace)";

pub(super) fn plain(symbol: &str) -> String {
    // A symbol's version follows an `@`.
    let mut symbol = symbol.split_once('@').map_or(symbol, |(name, _)| name);
    while let Some((name, suffix)) = symbol.rsplit_once('.')
        && (SUFFIXES.contains(&suffix) || suffix.bytes().all(|byte| byte.is_ascii_digit()))
    {
        symbol = name;
    }
    rust(symbol).or_else(|| cpp(symbol)).unwrap_or_else(|| symbol.into())
}

fn rust(symbol: &str) -> Option<String> {
    let name = format!("{:#}", rustc_demangle::try_demangle(symbol).ok()?).replace("->", "");
    let (mut plain, mut depth) = (String::new(), 0);
    for (at, letter) in name.char_indices() {
        // The brackets of `<T as Trait>::f` and `a::<impl T>::f` hold no arguments.
        let opens_arguments = || {
            plain.ends_with(|last: char| last.is_alphanumeric() || "_:}".contains(last))
                && !name[at..].starts_with("<impl ")
        };
        match letter {
            '<' if depth > 0 => depth += 1,
            '<' if opens_arguments() => {
                plain.truncate(plain.trim_end_matches(':').len());
                depth = 1;
            }
            '>' if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            _ => plain.push(letter),
        }
    }
    Some(plain)
}

fn cpp(symbol: &str) -> Option<String> {
    // Without this prefix, a C function named `f` would be read as the type `float`.
    let mangled = symbol.split('.').next().filter(|name| name.starts_with("_Z"))?;
    let parsed = Symbol::new_with_options(mangled, &ParseOptions::default().recursion_limit(MOST_DEPTH)).ok()?;
    let mut name = WithoutTemplates::default();
    let options = DemangleOptions::new().no_params().no_return_type().recursion_limit(MOST_DEPTH);
    parsed.structured_demangle(&mut name, &options).ok()?;
    // The brackets around the arguments are written outside their node.
    let [own, arguments] = [name.own, name.arguments]
        .map(|text| without_parameters(&text.replace("< >", "<>").replace(" <>", "").replace("<>", "")));
    // A lambda is inlined into the library's template that calls it, so that is the program's own code.
    let lambda = arguments.split(", ").find(|argument| own.starts_with("std::") && argument.contains("{lambda"));
    Some(lambda.map_or(own, String::from))
}

#[derive(Default)]
struct WithoutTemplates {
    own: String,
    /// Its own template arguments, without theirs.
    arguments: String,
    /// For each open node, how many lists of template arguments it is in.
    depths: Vec<usize>,
}

impl WithoutTemplates {
    fn depth(&self) -> usize {
        self.depths.last().copied().unwrap_or(0)
    }
}

impl DemangleWrite for WithoutTemplates {
    fn push_demangle_node(&mut self, node: DemangleNodeType) {
        let opens_a_list = node == DemangleNodeType::TemplateArgs;
        if opens_a_list && self.depth() == 0 {
            self.arguments.push_str(", ");
        }
        self.depths.push(self.depth() + usize::from(opens_a_list));
    }

    fn write_string(&mut self, text: &str) -> fmt::Result {
        match self.depth() {
            0 => self.own.push_str(text),
            1 => self.arguments.push_str(text),
            _ => {}
        }
        Ok(())
    }

    fn pop_demangle_node(&mut self) {
        self.depths.pop();
    }
}

/// The demangler leaves those of a lambda and of the function around it, and tags such as `[abi:cxx11]`.
fn without_parameters(name: &str) -> String {
    let (mut plain, mut depth) = (String::new(), 0);
    for (at, letter) in name.char_indices() {
        let rest = &name[at..];
        match letter {
            '(' | '[' if depth > 0 => depth += 1,
            '(' if !rest.starts_with(ANONYMOUS) && !plain.ends_with("operator") => depth = 1,
            '[' if rest.starts_with("[abi:") => depth = 1,
            ')' | ']' if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            _ => plain.push(letter),
        }
    }
    plain.replace(" const::", "::").trim_end_matches(" const").trim_end().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_what_a_rebuild_changes() {
        let cases = [
            ("f", "f"),
            ("main.main", "main.main"),
            ("fold.constprop.0.isra.0.cold", "fold"),
            ("memcpy@@GLIBC_2.14", "memcpy"),
            ("_ZNK8spvtools3opt4Loop7IsLCSSAEv", "spvtools::opt::Loop::IsLCSSA"),
            ("_ZNK8spvtools3opt4Loop7IsLCSSAEv.part.1", "spvtools::opt::Loop::IsLCSSA"),
            ("_ZN12_GLOBAL__N_14foldIiEET_S1_.llvm.123", "(anonymous namespace)::fold"),
            ("_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back"),
            ("_ZN1aIS_IiEE1fEv", "a::f"),
            ("_ZN1a4nameB5cxx11Ev", "a::name"),
            ("_ZN1altIiEEbRKT_S3_", "a::operator<"),
            ("_ZN1aixEi", "a::operator[]"),
            ("_ZN1aIiED2Ev", "a::~a"),
            ("_ZZNK1a3runEiENKUlPiE_clES0_", "a::run::{lambda#1}::operator()"),
            ("_ZZ3runIiEvT_ENKUlvE_clEv", "run::{lambda#1}::operator()"),
            (
                "_ZNSt17_Function_handlerIFbPiEZNK1a3runEvEUlS0_E_E9_M_invokeERKSt9_Any_dataOS0_.cold",
                "a::run::{lambda#1}",
            ),
            ("_Z4walkIZ3runvEUlvE_EvT_", "walk"),
            ("_ZN4naga5front5parse17h0123456789abcdefE.llvm.99", "naga::front::parse"),
            ("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE", "core::ptr::drop_in_place"),
            ("_ZN35_$LT$a..B$LT$T$GT$$u20$as$u20$C$GT$1f17h0123456789abcdefE", "<a::B as C>::f"),
            ("_RINvNtC3std3mem8align_ofjE", "std::mem::align_of"),
            ("_Znonsense", "_Znonsense"),
        ];
        assert_eq!(cases.map(|(symbol, _)| plain(symbol)), cases.map(|(_, name)| name));
    }

    #[test]
    fn a_name_that_nests_without_end_stays_as_it_is() {
        let symbol = format!("_Z1f{}i{}v", "I1a".repeat(4000), "E".repeat(4000));
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        assert!(thread.spawn(move || plain(&symbol) == symbol).unwrap().join().unwrap());
    }
}
