# Every check and test, cheapest first. Run it as ./dev test.
set -euo pipefail
wasm=(--target wasm32-unknown-unknown)
step() { printf '\n== %s\n' "$1"; }

step "rustfmt"
cargo fmt --all --check

step "clippy"
cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
cargo clippy --locked "${wasm[@]}" -p playground -p indoubt-tests --all-targets -- -D warnings
cargo clippy --locked "${wasm[@]}" -p no-std-check -- -D warnings
for feature in alloc serde std files; do
  cargo clippy --locked -p policy-core --features "$feature" -- -D warnings
done

step "documentation"
RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps -p policy-core --all-features

step "native and doc tests"
cargo test --locked --workspace --all-features

step "no std, no allocator, no panic"
cargo build --locked --release "${wasm[@]}" -p no-std-check

# These are optimised, so the same tests have now run with and without overflow checks.
step "wasm tests in Chrome and Firefox"
wasm-pack test --mode no-install --release --headless --chrome --firefox tests

step "browser tests"
npm ci --no-audit --no-fund
npm run lint
npm run test:browser
