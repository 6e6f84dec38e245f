# The long tests. Sourced by ./dev soak.

part_mutants() {
  provide cargo-mutants
  cargo mutants --no-default-features
}

run_parts "mutants" "$@"
