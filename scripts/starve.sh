# Runs a command on a machine that is overloaded and keeps pausing. Sourced by ./dev soak.

pause_now_and_then() {
  while sleep $((1 + RANDOM % 3)); do
    pkill -STOP --session "$1" || true
    sleep 1
    pkill -CONT --session "$1" || true
  done
}

# A subshell, so that its trap also clears up after an interrupt, which background jobs ignore.
starved() (
  helpers=()
  setsid "$@" &
  tests=$!
  trap 'kill "${helpers[@]}"; pkill -KILL --session "$tests" || true' EXIT
  trap 'exit 130' INT TERM
  pause_now_and_then "$tests" &
  helpers+=($!)
  for _ in $(seq $((2 * $(nproc)))); do
    yes >/dev/null &
    helpers+=($!)
  done
  wait "$tests"
)
