# The long tests. Sourced by ./dev soak.

part_features() {
  local pair
  for pair in policy-core/{alloc,serde,std,files,store} policy-caller/{,http,hyper,reqwest,sqlx,tonic,ureq,tracing,metrics} \
    policy-tokio/{,tower,hyper,reqwest,sqlx,tonic,tracing,metrics} policy-blocking/{,ureq,tracing,metrics} \
    policy-ledger/{,postgres,axum,durable,reqwest}; do
    cargo clippy --locked -p "${pair%/*}" --features "${pair#*/}" -- -D warnings
  done
}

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
  OPERATIONS=250000 cargo test --locked --release -p relay --test service -- --ignored --nocapture
}

part_endings() {
  OPERATIONS=100000 cargo test --locked --release -p policy-ledger --all-features --test conformance -- --nocapture every_operation_ends
}

part_calls() {
  OPERATIONS=100000 cargo test --locked --release -p policy-ledger --all-features --test conformance -- --nocapture --test-threads=1 no_call_is_duplicated
}

part_node_calls() {
  install_node_tools
  bash policy-wasm/build/build.sh
  node --test --test-reporter=spec tests/ledger/calls.soak.js
}

part_payouts() {
  install_node_tools
  bash policy-wasm/build/build.sh
  node --test --test-reporter=spec tests/ledger/payouts.soak.js
}

part_next() {
  install_node_tools
  npm ci --prefix tests/next --ignore-scripts --no-audit --no-fund
  node --test --test-reporter=spec tests/next/next.soak.js
}

part_released() (. scripts/released.sh)

# A test that passes only on an idle machine fails here.
part_starved() {
  . scripts/starve.sh
  install_node_tools
  bash policy-wasm/build/build.sh
  local native=(cargo test --locked --workspace --all-features --no-fail-fast --test driver --test conformance --test service)
  "${native[@]}" --no-run
  starved "${native[@]}" -- --include-ignored
  starved node --test --test-concurrency=1 --test-reporter=dot tests/client/*.test.js
  starved node --test --test-concurrency=3 --test-reporter=dot tests/ledger/*.test.js
}

part_install() (. scripts/install.sh)

# WALKS and WALK_STEPS set how long.
part_walk() {
  install_node_tools
  WALKS=${WALKS:-20} WALK_STEPS=${WALK_STEPS:-100} npm run test:browser -- walk.spec --retries 0
}

# FUZZ_SECONDS sets how long. A finding is written to target/fuzz.
part_fuzz() {
  local host coverage flags="--cfg fuzzing -Cdebug-assertions -Cpasses=sancov-module"
  host=$(rustc --print host-tuple)
  for coverage in level=4 inline-8bit-counters pc-table trace-compares; do
    flags+=" -Cllvm-args=-sanitizer-coverage-$coverage"
  done
  RUSTFLAGS=$flags CARGO_PROFILE_RELEASE_LTO=off cargo build --locked --release -p fuzz --target "$host" --target-dir target/fuzz
  mkdir -p target/fuzz/corpus
  "target/fuzz/$host/release/fuzz" -max_total_time="${FUZZ_SECONDS:-300}" -max_len=8192 -timeout=5 -rss_limit_mb=1024 \
    -artifact_prefix=target/fuzz/ target/fuzz/corpus tests/fuzz/inputs tests/fixtures policy-sim/scenarios
  SPOILINGS=10000 cargo test --locked --workspace --all-features --bin playground a_sound_link_to_a_spoilt_state
}

run_parts "features runtimes load endings calls node_calls payouts next released starved install walk fuzz mutants" "$@"
