# The benchmarks. Sourced by ./dev bench.

part_check() { cargo bench --locked -p policy-sim --bench check; }
part_storm() { cargo bench --locked -p policy-sim --bench storm; }

run_parts "check storm" "$@"
