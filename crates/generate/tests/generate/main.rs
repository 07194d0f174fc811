mod checks;
mod mutants;
mod shaders;
