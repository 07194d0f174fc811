//! What running a shader tells about it: facts for steps to rest on, and other ways to take it.
//!
//! Whatever is learned holds on every correct driver, since a false fact would blame a compiler for our variant. In
//! doubt, nothing is learned. It is a crate of its own because it joins the interpreter and the steps, which must not
//! know each other: the one judges what the other makes.

mod facts;
mod selections;

pub use facts::add_facts;
pub use selections::other_selections;
