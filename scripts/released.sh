# Holds this version to the first release's promises. Sourced by ./dev soak released.

release=531bca8
released=$root/target/released

# The release's tests of behaviour that has since been corrected. docs/upgrading.md explains each.
corrected=(
  an_edited_trace_gets_no_verdict
  a_worker_survives_a_kill_at_each_step
  a_unique_violation_may_be_an_earlier_attempts_own_row
  a_bad_request_is_refused_before_the_handler
  a_handlers_answer_cannot_deny_an_effect_that_it_sent
  the_cancel_route_records_a_request_and_claims_no_more
  a_reconciler_that_panics_proves_nothing
  an_operator_resolves_what_no_lookup_could
  an_expired_lease_is_reconciled_and_never_rerun
  "a write that commits and redirects to a dead address is not failed"
)

# Its own tests, examples and samples, unchanged, in a copy of this tree.
its_programs() {
  local tree=$released/programs name skips=()
  rm -rf "$tree"
  mkdir -p "$tree"
  git ls-files -z | xargs -0 cp --parents --no-dereference -t "$tree"
  git archive "$release" policy-tokio/{tests,examples} policy-ledger/tests policy-cli/tests tests/{client,package,no-std/src} \
    docs/{rust,ledger}.md | tar -xm -C "$tree"
  cp -r policy-wasm/dist "$tree/policy-wasm/"
  ln -s "$root/node_modules" "$tree/node_modules"
  ln -s "$root/tests/tools/node_modules" "$tree/tests/tools/node_modules"
  for name in "${corrected[@]}"; do skips+=(--skip "$name"); done
  cd "$tree"
  # In a shared target folder, Cargo would take these builds for the checkout's own.
  export CARGO_TARGET_DIR=$released/programs-target NO_COLOR=1
  cargo test --locked --workspace --all-features --no-fail-fast --test driver --test conformance --test fingerprints \
    --test command --example lost_response --example no_runtime -- "${skips[@]}"
  cargo test --locked --workspace --all-features --doc -- RustClients Ledger
  "$RUNTIMES/node" --test --test-concurrency=1 --test-reporter=spec "${corrected[@]/#/--test-skip-pattern=}" \
    $(git -C "$root" ls-tree --name-only "$release" tests/client/ | grep test.js)
  node_modules/.bin/tsc --noEmit --strict --module nodenext --target es2022 tests/package/consumer/types.ts
}

# Its relay, beside this one on one database.
its_service() {
  cargo build --locked --manifest-path "$released/source/Cargo.toml" -p relay --target-dir "$released"
  RELEASED_RELAY=$released/debug/relay cargo test --locked --workspace --all-features --test released
}

# The programs in tests/released prove something only if they passed on the release itself.
our_programs() (
  cp -r tests/released "$released/source/tests/"
  cd "$released/source"
  sed -i 's|^  "tests/rig",|&\n  "tests/released",|' Cargo.toml
  export CARGO_TARGET_DIR=$released
  cargo test -p released
  ln -s "$root/node_modules" .
  bash policy-wasm/build/build.sh
  node_modules/.bin/tsc --strict --module nodenext --target es2022 tests/released/program.ts
  node tests/released/program.js
)

provide cargo-semver-checks
provide_runtimes node
install_node_tools
bash policy-wasm/build/build.sh
rm -rf "$released/source"
mkdir -p "$released/source"
git archive "$release" | tar -x -C "$released/source"
cargo semver-checks --baseline-root "$released/source" --release-type minor --all-features \
  -p policy-core -p policy-tokio -p policy-ledger
its_service
our_programs
its_programs
