//! The kinds of undefined behaviour.

/// An operation has undefined behaviour when it runs, even if its result is unused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Cause {
    /// An index outside its array or vector, even if the pointer is never used; an access past the end of a buffer; or
    /// a fetch, read, write or atomic outside an image or its one level.
    #[error("an access out of bounds")]
    OutOfBounds,
    /// A number that is used as an address counts as null.
    #[error("an access through a null pointer, or to an image of another type")]
    BadPointer,
    #[error("an undefined value in an address")]
    UndefinedAddress,
    #[error("a branch on an undefined value")]
    UndefinedBranch,
    #[error("integer division by zero")]
    DivisionByZero,
    #[error("integer division by an undefined value")]
    UndefinedDivisor,
    #[error("signed division that overflows")]
    DivisionOverflow,
    #[error("conversion of a float that the integer type cannot hold")]
    ConversionOutOfRange,
    #[error("an overflow despite NoSignedWrap or NoUnsignedWrap")]
    Wrap,
    #[error("a cluster that is larger than its subgroup")]
    WideCluster,
    #[error("a data race with another invocation")]
    DataRace,
    #[error("code that is declared unreachable")]
    Unreachable,
    #[error("an assumption that does not hold")]
    FalseAssumption,
    /// Or a cooperative matrix's row or column that is aligned to neither 16 bytes nor its size.
    #[error("an access through an address that is not aligned")]
    Misaligned,
    #[error("counts of mesh outputs or tasks that are not set once, by the whole workgroup, within their limits")]
    MeshCounts,
    /// Part of the subgroup misses it, or its pointers or strides differ.
    #[error("a cooperative matrix operation that its subgroup does not make together")]
    DivergentMatrix,
    /// Part of the workgroup misses it, or reaches it in another iteration or through another call.
    #[error("a barrier in divergent control flow")]
    DivergentBarrier,
    /// The same for a quad. An implicit level of detail counts as a derivative.
    #[error("a derivative in divergent control flow")]
    DivergentDerivative,
    #[error("an attribute outside its buffer")]
    AttributeOutOfBounds,
    #[error("an undefined index of a vertex")]
    UndefinedVertexIndex,
    #[error("a primitive with a vertex that the mesh lacks")]
    MissingVertex,
}
