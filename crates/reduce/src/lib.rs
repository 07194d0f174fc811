//! The sequence shrinker and module reducer of spirv-morph.
