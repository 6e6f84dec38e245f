# The benchmarks. Sourced by ./dev bench.

part_check() { cargo bench --locked -p policy-sim --bench check; }
part_storm() { cargo bench --locked -p policy-sim --bench storm; }

part_rust() { cargo bench --locked -p policy-tokio --features tower --bench overhead; }
part_ledger() { cargo bench --locked -p policy-ledger --features postgres --bench throughput; }
part_calls() { cargo bench --locked -p policy-ledger --features durable,postgres --bench calls; }

part_typescript() {
  provide_runtimes
  install_node_tools
  bash policy-wasm/build/build.sh
  node tests/client/benches/overhead.js
  "$RUNTIMES/node" tests/client/benches/overhead.js
  "$RUNTIMES/node" tests/client/benches/fetch.js
  node tests/client/benches/peers.js
}

part_node() {
  provide_runtimes node
  install_node_tools
  bash policy-wasm/build/build.sh
  node tests/ledger/benches/throughput.js
  "$RUNTIMES/node" tests/ledger/benches/throughput.js
}

part_waiting() {
  cargo bench --locked -p policy-ledger --features durable,postgres --bench calls -- waiting
  install_node_tools
  bash policy-wasm/build/build.sh
  node tests/ledger/benches/waiting.js
}

part_worker() {
  provide_runtimes node
  install_node_tools
  bash policy-wasm/build/build.sh
  "$RUNTIMES/node" tests/ledger/benches/worker.js
  "$RUNTIMES/node" tests/ledger/benches/queue.js
}

run_parts "check storm rust ledger calls waiting worker typescript node" "$@"
