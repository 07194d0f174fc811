//! Facts as a `.facts` file gives them.

use ir::Id;

use crate::wire::{self, DataDescriptor, Opcode, UniformBufferElementDescriptor, message, oneof};

const LIST_KEY: &str = "fact";

/// Reads a `.facts` file.
pub fn parse(json: &[u8]) -> Result<Vec<Fact>, wire::Error> {
    wire::list_from_json(LIST_KEY, json)
}

pub fn to_json(facts: &[Fact]) -> Vec<u8> {
    wire::list_to_json(LIST_KEY, facts)
}

oneof! {
    pub enum Fact {
        1 => "constant_uniform_fact" ConstantUniform(ConstantUniform),
        2 => "data_synonym_fact" DataSynonym(DataSynonym),
        3 => "block_is_dead_fact" BlockIsDead(BlockIsDead),
        4 => "function_is_livesafe_fact" FunctionIsLivesafe(FunctionIsLivesafe),
        5 => "pointee_value_is_irrelevant_fact" PointeeIsIrrelevant(PointeeIsIrrelevant),
        6 => "id_equation_fact" IdEquation(IdEquation),
        7 => "id_is_irrelevant" IdIsIrrelevant(IdIsIrrelevant),
    }
}

message! {
    /// A scalar in a uniform buffer always holds these words, low word first.
    pub struct ConstantUniform {
        1 => uniform_buffer_element_descriptor: UniformBufferElementDescriptor,
        2 => constant_word: Vec<u32>,
    }

    /// Two values or parts hold the same bits.
    pub struct DataSynonym { 1 => data1: DataDescriptor, 2 => data2: DataDescriptor }

    /// The block never executes.
    pub struct BlockIsDead { 1 => block_id: Id }

    /// Live code may call the function: it stays in bounds, its loops are short, and it returns.
    pub struct FunctionIsLivesafe { 1 => function_id: Id }

    /// Any store through the pointer is harmless, and a load through it promises nothing.
    pub struct PointeeIsIrrelevant { 1 => pointer_id: Id }

    /// An id is the result of an operation on others.
    pub struct IdEquation { 1 => lhs_id: Id, 2 => opcode: Opcode, 3 => rhs_id: Vec<Id> }

    /// A use of the id may take any value of its type.
    pub struct IdIsIrrelevant { 1 => result_id: Id }
}
