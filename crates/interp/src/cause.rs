//! The kinds of undefined behaviour.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Cause {
    #[error("an access out of bounds")]
    OutOfBounds,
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
    #[error("an access through an address that is not aligned")]
    Misaligned,
    #[error("counts of mesh outputs or tasks that are not set once, by the whole workgroup, within their limits")]
    MeshCounts,
    #[error("a cooperative matrix operation that its subgroup does not make together")]
    DivergentMatrix,
    #[error("a barrier in divergent control flow")]
    DivergentBarrier,
    #[error("a derivative in divergent control flow")]
    DivergentDerivative,
    #[error("an attribute outside its buffer")]
    AttributeOutOfBounds,
    #[error("an undefined index of a vertex")]
    UndefinedVertexIndex,
    #[error("a primitive with a vertex that the mesh lacks")]
    MissingVertex,
}
