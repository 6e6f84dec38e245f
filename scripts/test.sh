# The checks, then the tests. Sourced by ./dev test.
wasm=(--target wasm32-unknown-unknown)
# Most tests wait on timers and sockets, so even two cores can run several at once.
export RUST_TEST_THREADS=4
node_test=(--test --test-concurrency=3 --test-reporter=spec)
step() { printf '\n== %s (%d s in)\n' "$1" "$SECONDS"; }

# Builds what a later step needs, with the processor time that the steps before it leave idle.
# That step finishes the build if it must, and shows any error.
build_ahead() { nice -n 19 cargo build --locked "${wasm[@]}" "$@" >/dev/null 2>&1 & }
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT

step "rustfmt"
cargo fmt --all --check

step "clippy"
cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
cargo clippy --locked "${wasm[@]}" -p playground -p policy-wasm -p indoubt-tests --all-targets -- -D warnings
cargo clippy --locked "${wasm[@]}" -p no-std-check -- -D warnings
cargo clippy --locked -p policy-tokio -p policy-blocking -p policy-ledger -- -D warnings

step "documentation"
RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps --all-features -p policy-core -p policy-caller -p policy-tokio \
  -p policy-blocking -p policy-ledger

step "the npm package, and tsc"
build_ahead --release -p indoubt-tests --tests
install_node_tools
bash policy-wasm/build/build.sh
build_ahead --profile small -p playground --bins
node_modules/.bin/tsc --project examples/checkout

step "Biome"
npm run lint

step "native and doc tests, with both databases and both clients"
cargo test --locked --workspace --all-features -- --include-ignored
cargo test --locked -p policy-tokio --test allocation

step "the TypeScript client, and its tarball"
node "${node_test[@]}" tests/client/*.test.js tests/package/*.test.js

step "the ledger for Node, in your Node and in the current LTS"
node "${node_test[@]}" tests/ledger/*.test.js
provide_runtimes node
SQLITE=node:sqlite PIPELINE=1 "$RUNTIMES/node" "${node_test[@]}" tests/ledger/*.test.js

step "no std, no allocator, no panic"
cargo build --locked --release "${wasm[@]}" -p no-std-check

# These are optimised, so the same tests have now run with and without overflow checks.
step "wasm tests in Chrome and Firefox"
wasm-pack test --mode no-install --release --headless --chrome --firefox tests

step "the playground"
npm run test:browser
