//! Follows addresses from where they are used back to the memory that they are read from.

use std::sync::Arc;

use ir::binary::RawInstruction;
use ir::{Id, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Decoration;

use super::addresses::{Site, is_pair, is_wide};
use crate::layout::std430;
use crate::types::Type;
use crate::{Declarations, Layout};

/// The search for the sources of addresses ends after this many steps.
const MAX_STEPS: usize = 1 << 20;
/// No more layouts are kept for one address.
const MAX_LAYOUTS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    /// A value, what a variable holds, or what a function returns.
    Id(Id),
    Site(Site),
}

/// A use of an address: the type that it is to lead to, and how far apart several of those would be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Expectation {
    ty: Id,
    stride: Option<u32>,
    /// Whether something has been added to the address on the way.
    is_moved: bool,
}

pub(super) struct Flow<'a> {
    declarations: &'a Declarations,
    types: FxHashMap<Id, Id>,
    parameters: FxHashMap<Id, Vec<Id>>,
    function: Id,
    /// What each access chain leads into.
    chains: FxHashMap<Id, Node>,
    /// What each node takes its value from, and whether it adds to that.
    sources: FxHashMap<Node, Vec<(Node, bool)>>,
    sums: Vec<(Node, [Node; 2])>,
    /// The pairs of types that logical copies have been followed through.
    copied: FxHashSet<[Id; 2]>,
    uses: Vec<(Node, Expectation)>,
    pub(super) are_seen: bool,
}

impl<'a> Flow<'a> {
    pub(super) fn new(globals: &[RawInstruction], code: &[RawInstruction], declarations: &'a Declarations) -> Flow<'a> {
        let parameters = |function: &[RawInstruction]| {
            let parameters = function.iter().filter(|inst| inst.op == Op::FunctionParameter);
            (function[0].result, parameters.map(|inst| inst.result).collect())
        };
        let mut flow = Flow {
            declarations,
            types: globals.iter().chain(code).map(|inst| (inst.result, inst.ty)).collect(),
            parameters: code.chunk_by(|_, next| next.op != Op::Function).map(parameters).collect(),
            function: Id::NONE,
            chains: FxHashMap::default(),
            sources: FxHashMap::default(),
            sums: Vec::new(),
            copied: FxHashSet::default(),
            uses: Vec::new(),
            are_seen: false,
        };
        code.iter().for_each(|inst| flow.note(inst));
        flow.choose_summands();
        flow
    }

    fn type_of(&self, id: u32) -> Option<&'a Arc<Type>> {
        self.declarations.ty(*self.types.get(&Id(id))?).ok()
    }

    fn pointee_of(&self, id: u32) -> Option<&'a Arc<Type>> {
        self.declarations.pointee(self.type_of(id)?)?.ok()
    }

    fn is_address(&self, id: u32) -> bool {
        self.type_of(id).is_some_and(|ty| ty.is_address())
    }

    /// What a pointer to a value of this type leads into.
    fn holder(&self, pointer: u32, ty: Option<&Arc<Type>>) -> Node {
        let alone = ty.filter(|_| self.is_address(pointer)).map(|ty| Node::Site((ty.innermost().id, None)));
        self.chains.get(&Id(pointer)).copied().or(alone).unwrap_or(Node::Id(Id(pointer)))
    }

    /// The last member on a path into a type.
    fn member(ty: Option<&Arc<Type>>, path: impl Iterator<Item = u32>) -> Option<Node> {
        let (mut ty, mut site) = (ty?, None);
        for index in path {
            if let Some(member) = ty.members().get(index as usize) {
                (site, ty) = (Some(Node::Site((ty.id, Some(index)))), &member.layout.ty);
            } else if let Some((element, _)) = ty.elements() {
                ty = element;
            }
        }
        site
    }

    fn add(&mut self, to: Node, from: Node) {
        self.sources.entry(to).or_default().push((from, false));
    }

    fn expect(&mut self, address: u32, ty: Option<&Arc<Type>>, is_moved: bool) {
        if let Some((pointer, ty)) = self.type_of(address).filter(|ty| ty.is_address()).zip(ty) {
            let stride = self.declarations.decorations.get(pointer.id, None, Decoration::ArrayStride);
            self.uses.push((Node::Id(Id(address)), Expectation { ty: ty.id, stride, is_moved }));
        }
    }

    fn chain(&mut self, result: Id, base: u32, ty: Option<&Arc<Type>>, indices: &[u32], is_moved: bool) {
        let path = indices.iter().skip(is_moved.into()).map(|&id| self.declarations.number(Id(id)).unwrap_or(0));
        let holder = Flow::member(ty, path).unwrap_or_else(|| self.holder(base, ty));
        self.expect_unless_inside(base, ty, is_moved);
        self.chains.insert(result, holder);
    }

    fn expect_unless_inside(&mut self, pointer: u32, ty: Option<&Arc<Type>>, is_moved: bool) {
        if !self.chains.contains_key(&Id(pointer)) {
            self.expect(pointer, ty, is_moved);
        }
    }

    fn note(&mut self, inst: &RawInstruction) {
        let (id, result, ty) = (|id: u32| Node::Id(Id(id)), Node::Id(inst.result), self.type_of(inst.result.0));
        match (inst.op, inst.operands) {
            (Op::Function, _) => self.function = inst.result,
            (Op::ReturnValue, &[value]) => self.add(Node::Id(self.function), id(value)),
            (Op::FunctionCall, [callee, arguments @ ..]) => {
                self.add(result, id(*callee));
                for (index, &argument) in arguments.iter().enumerate() {
                    let Some(parameter) = self.parameters.get(&Id(*callee)).and_then(|all| all.get(index)) else {
                        break;
                    };
                    let parameter = Node::Id(*parameter);
                    if self.type_of(argument).is_some_and(|ty| ty.pointer().is_some()) {
                        self.add(self.holder(argument, None), parameter);
                        self.add(parameter, self.holder(argument, None));
                    } else {
                        self.add(parameter, id(argument));
                    }
                }
            }
            (
                Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain,
                [base, rest @ ..],
            ) => {
                let is_moved = matches!(inst.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
                self.chain(inst.result, *base, self.pointee_of(*base), rest, is_moved);
            }
            (Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR, [seen, base, rest @ ..]) => {
                self.chain(inst.result, *base, self.declarations.ty(Id(*seen)).ok(), rest, false);
            }
            (Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR, [seen, base, rest @ ..]) => {
                self.chain(inst.result, *base, self.declarations.ty(Id(*seen)).ok(), rest, true);
            }
            (Op::Load, &[pointer, ..]) => {
                self.expect_unless_inside(pointer, ty, false);
                self.add(result, self.holder(pointer, ty));
            }
            (Op::Store, &[pointer, value, ..]) => {
                self.expect_unless_inside(pointer, self.type_of(value), false);
                self.add(self.holder(pointer, self.type_of(value)), id(value));
            }
            (Op::CopyMemory, &[to, from, ..]) => {
                self.add(self.holder(to, self.pointee_of(to)), self.holder(from, self.pointee_of(from)));
            }
            (Op::ConvertUToPtr | Op::ConvertPtrToU | Op::Bitcast, &[from]) => {
                self.are_seen |= self.is_address(from) != self.is_address(inst.result.0);
                self.expect(inst.result.0, self.pointee_of(inst.result.0), false);
                self.add(result, id(from));
            }
            (Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff, _) => self.are_seen = true,
            (Op::CopyLogical, &[from]) => {
                ty.zip(self.type_of(from)).into_iter().for_each(|(to, from)| self.copy_members(to, from));
                self.add(result, id(from));
            }
            (Op::CompositeExtract, [whole, path @ ..]) => {
                self.add(result, Flow::member(self.type_of(*whole), path.iter().copied()).unwrap_or(id(*whole)));
            }
            (Op::CompositeInsert, [part, whole, path @ ..]) => {
                self.add(Flow::member(ty, path.iter().copied()).unwrap_or(result), id(*part));
                self.add(result, id(*whole));
            }
            (Op::CompositeConstruct, parts) => {
                for (index, &part) in (0..).zip(parts) {
                    self.add(Flow::member(ty, [index].into_iter()).unwrap_or(result), id(part));
                }
            }
            (Op::IAdd | Op::ISub | Op::BitwiseAnd | Op::BitwiseOr | Op::IAddCarry | Op::ISubBorrow, &[a, b]) => {
                self.sums.push((Flow::member(ty, [0].into_iter()).unwrap_or(result), [id(a), id(b)]));
            }
            (Op::Phi, pairs) => pairs.iter().step_by(2).for_each(|&from| self.add(result, id(from))),
            (Op::Select, &[_, a, b]) | (Op::VectorShuffle, &[a, b, ..]) | (Op::CopyObject, &[a @ b]) => {
                [a, b].into_iter().for_each(|from| self.add(result, id(from)));
            }
            _ => {}
        }
    }

    fn copy_members(&mut self, to: &Type, from: &Type) {
        let (to, from) = (to.innermost(), from.innermost());
        if self.copied.insert([to.id, from.id]) {
            for (index, (into, out_of)) in (0..).zip(to.members().iter().zip(from.members())) {
                self.add(Node::Site((to.id, Some(index))), Node::Site((from.id, Some(index))));
                self.copy_members(&into.layout.ty, &out_of.layout.ty);
            }
        }
    }

    /// Whether a site has room for an address.
    fn is_roomy(&self, node: Node) -> bool {
        let Node::Site((id, member)) = node else { return false };
        let Ok(whole) = self.declarations.ty(id) else { return false };
        let ty = member.and_then(|index| whole.members().get(index as usize)).map_or(whole, |member| &member.layout.ty);
        let ty = ty.innermost();
        is_wide(ty) || is_pair(ty) || ty.elements().is_some_and(|(component, _)| is_wide(component))
    }

    /// Of two terms, the address is the first that may come from a roomy site.
    fn choose_summands(&mut self) {
        let mut sinks = FxHashMap::<Node, Vec<Node>>::default();
        let plain = self.sources.iter().flat_map(|(to, from)| from.iter().map(move |(from, _)| (*from, *to)));
        let terms = self.sums.iter().flat_map(|&(to, terms)| terms.map(|from| (from, to)));
        plain.chain(terms).for_each(|(from, to)| sinks.entry(from).or_default().push(to));
        let mut pending: Vec<Node> = sinks.keys().copied().filter(|&node| self.is_roomy(node)).collect();
        let mut reached = FxHashSet::default();
        while let Some(node) = pending.pop() {
            if reached.insert(node) {
                pending.extend(sinks.get(&node).into_iter().flatten());
            }
        }
        for &(to, terms) in &self.sums {
            let address = terms.into_iter().find(|term| reached.contains(term));
            self.sources.entry(to).or_default().extend(address.map(|address| (address, true)));
        }
    }

    /// Follows each use back to the sites that its address may come from.
    pub(super) fn expected(&self) -> FxHashMap<Site, Vec<Layout>> {
        let (mut expected, mut seen) = (FxHashMap::<Site, Vec<Layout>>::default(), FxHashSet::default());
        let (mut pending, mut steps): (Vec<_>, _) = (self.uses.iter().rev().copied().collect(), 0);
        while let Some((node, wanted)) = pending.pop().filter(|_| steps < MAX_STEPS) {
            if !seen.insert((node, wanted)) {
                continue;
            }
            let sources = self.sources.get(&node).map_or(&[][..], Vec::as_slice);
            steps += 1 + sources.len();
            let further =
                |&(from, adds): &(Node, bool)| (from, Expectation { is_moved: wanted.is_moved || adds, ..wanted });
            pending.extend(sources.iter().map(further));
            if let Node::Site(site) = node {
                let layouts = expected.entry(site).or_default();
                layouts.extend(self.layout(wanted).filter(|_| layouts.len() < MAX_LAYOUTS));
            }
        }
        expected
    }

    /// An address that is moved leads into an array.
    fn layout(&self, Expectation { ty, stride, is_moved }: Expectation) -> Option<Layout> {
        let ty = Layout::of(self.declarations.ty(ty).ok()?).ok()?.ty;
        let packed = || ty.bytes.checked_next_multiple_of(std430(&ty).1)?.try_into().ok();
        let stride = (is_moved && !ty.holds.runtime_array).then(|| stride.or_else(packed)).flatten();
        Layout::of(&stride.map_or(ty.clone(), |stride| Arc::new(Type::run_of(ty, stride)))).ok()
    }
}
