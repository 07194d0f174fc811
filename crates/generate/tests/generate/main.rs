mod checks;
mod mutants;
