# Every check and test, cheapest first. Sourced by ./dev test.
wasm=(--target wasm32-unknown-unknown)
step() { printf '\n== %s\n' "$1"; }

step "rustfmt"
cargo fmt --all --check

step "clippy"
cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
cargo clippy --locked "${wasm[@]}" -p playground -p policy-wasm -p indoubt-tests --all-targets -- -D warnings
cargo clippy --locked "${wasm[@]}" -p no-std-check -- -D warnings
for feature in alloc serde std files store; do
  cargo clippy --locked -p policy-core --features "$feature" -- -D warnings
done
for feature in "" tower hyper reqwest sqlx tonic; do
  cargo clippy --locked -p policy-tokio --features "$feature" -- -D warnings
done
for feature in "" ureq; do
  cargo clippy --locked -p policy-blocking --features "$feature" -- -D warnings
done
for feature in "" durable; do
  cargo clippy --locked -p policy-ledger --features "$feature" -- -D warnings
done

step "documentation"
RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps --all-features -p policy-core -p policy-caller -p policy-tokio \
  -p policy-blocking -p policy-ledger

step "the npm package, and tsc"
install_node_tools
bash policy-wasm/build/build.sh
node_modules/.bin/tsc --project examples/checkout

step "Biome"
npm run lint

step "native and doc tests, with both databases and both clients"
cargo test --locked --workspace --all-features -- --include-ignored
cargo test --locked -p policy-tokio --test allocation

step "no std, no allocator, no panic"
cargo build --locked --release "${wasm[@]}" -p no-std-check

# These are optimised, so the same tests have now run with and without overflow checks.
step "wasm tests in Chrome and Firefox"
wasm-pack test --mode no-install --release --headless --chrome --firefox tests

step "the TypeScript client, and its tarball"
node --test --test-concurrency=1 --test-reporter=spec tests/client/*.test.js tests/package/*.test.js

step "the ledger for Node, in your Node and in the current LTS"
node --test --test-concurrency=1 --test-reporter=spec tests/ledger/*.test.js
provide_runtimes node
SQLITE=node:sqlite PIPELINE=1 "$RUNTIMES/node" --test --test-concurrency=1 --test-reporter=spec tests/ledger/*.test.js

step "the playground"
npm run test:browser
