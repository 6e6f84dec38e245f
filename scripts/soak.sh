# The long tests. Sourced by ./dev soak.

part_mutants() {
  provide cargo-mutants
  # Its own baseline skips these tests, and one that already failed would kill every mutant.
  cargo test --locked --profile mutants -p indoubt-tests --no-default-features
  cargo mutants --no-default-features
}

part_runtimes() {
  provide_runtimes
  install_node_tools
  bash policy-wasm/build/build.sh
  node --test --test-reporter=spec tests/package/runtimes.soak.js
}

part_load() {
  install_node_tools
  bash policy-wasm/build/build.sh
  OPERATIONS=10000 cargo test --locked -p relay -- --ignored --nocapture
}

run_parts "runtimes load mutants" "$@"
