# Finds or installs the tools that ./dev needs. Sourced, with $root set.

RUST=1.96.0
OLDEST_RUST=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
TRUNK=0.21.14
WASM_PACK=0.14.0
BINARYEN=121
NODE=24.16.0
FIREFOX=157.0
GECKODRIVER=0.37.1
CARGO_MUTANTS=27.1.0
POSTGRES=18
# In 2.8.0, a `process.nextTick` inside `Deno.serve` waits for the next timer, and pg needs one.
DENO=2.7.14
BUN=1.3.11
# The generator and the library must be the same version, so the lock file decides.
WASM_BINDGEN=$(grep -A1 '^name = "wasm-bindgen"$' "$root/Cargo.lock" | sed -n 's/^version = "\([0-9.]*\)".*/\1/p')
ALL_TOOLS=(rust trunk wasm-opt wasm-bindgen wasm-pack node firefox geckodriver postgres nginx)

pins=$(echo "$RUST $TRUNK $WASM_PACK $BINARYEN $NODE $FIREFOX $GECKODRIVER $WASM_BINDGEN" | cksum | cut -d' ' -f1)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/indoubt/tools-$pins
export PATH="$cache/conda/bin:$cache/cargo/bin:$cache/rust/bin:$PATH"
# Any value turns colour off, but Trunk refuses to start unless it is "true" or "false".
if [ -n "${NO_COLOR:-}" ]; then export NO_COLOR=true; else unset NO_COLOR; fi

say() { echo "dev: $*" >&2; }
fail() { say "$*"; exit 1; }
on_path() { command -v "$1" >/dev/null; }
at_least() { [ "$(printf '%s\n' "$1" "$2" | sort -V | head -n1)" = "$2" ]; }

have() {
  case $1 in
    rust)
      on_path rustc && at_least "$(rustc --version 2>/dev/null | cut -d' ' -f2)" "$OLDEST_RUST" &&
        [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ] &&
        cargo clippy --version >/dev/null 2>&1 && cargo fmt --version >/dev/null 2>&1 ;;
    wasm-bindgen) [ "$(wasm-bindgen --version 2>/dev/null)" = "wasm-bindgen $WASM_BINDGEN" ] ;;
    node) on_path node && at_least "$(node --version | tr -d v)" 20 ;;
    postgres) on_path initdb || compgen -G "/usr/lib/postgresql/*/bin/initdb" >/dev/null ;;
    nginx | pgbouncer) on_path "$1" || [ -x "/usr/sbin/$1" ] ;;
    *) on_path "$1" ;;
  esac
}

conda_packages() {
  case $1 in
    rust) echo "rust=$RUST rust-std-wasm32-unknown-unknown=$RUST" ;;
    trunk) echo "trunk=$TRUNK" ;;
    wasm-pack) echo "wasm-pack=$WASM_PACK" ;;
    wasm-opt) echo "binaryen=$BINARYEN" ;;
    node) echo "nodejs=$NODE" ;;
    postgres) echo "postgresql=$POSTGRES" ;;
    nginx) echo nginx ;;
    firefox) echo "firefox=$FIREFOX" ;;
    geckodriver) echo "geckodriver=$GECKODRIVER" ;;
  esac
}

install_with_conda() {
  local client tool verb=create packages=""
  client=$(type -P micromamba mamba conda | head -n1) || true
  [ -n "$client" ] || return 0
  for tool in "$@"; do have "$tool" || packages="$packages $(conda_packages "$tool")"; done
  [ -n "${packages// /}" ] || return 0
  [ ! -d "$cache/conda/conda-meta" ] || verb=install
  say "installing$packages from conda-forge into $cache"
  # shellcheck disable=SC2086
  "$client" "$verb" --yes --quiet --prefix "$cache/conda" --override-channels --channel conda-forge $packages >&2 ||
    say "conda-forge could not supply these; trying rustup and cargo"
}

install_with_rustup() {
  local advice="install Rust $OLDEST_RUST or newer with clippy, rustfmt and the wasm32-unknown-unknown target, or rustup, or micromamba"
  on_path rustup || fail "$advice"
  say "installing Rust $RUST with rustup into $cache"
  RUSTUP_HOME=$cache/rustup rustup toolchain install "$RUST" --no-self-update --profile minimal \
    --component clippy,rustfmt --target wasm32-unknown-unknown >&2 || fail "rustup failed: $advice"
  ln -sfn "$(RUSTUP_HOME=$cache/rustup rustup run "$RUST" rustc --print sysroot)" "$cache/rust"
}

install_with_cargo() {
  say "building $1 $2 with cargo into $cache (this takes a few minutes, once)"
  # Some tools cannot be built from their lock files, and must not pick up what needs a newer Rust.
  CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS=fallback cargo install "$1" --version "$2" --root "$cache/cargo" "${@:3}" >&2 ||
    fail "could not build $1: install $1 $2 yourself and put it on PATH"
}

download_wasm_bindgen() {
  local name release=${WASM_BINDGEN_RELEASES:-https://github.com/wasm-bindgen/wasm-bindgen/releases/download}
  case $(uname -sm) in
    "Linux x86_64") name=x86_64-unknown-linux-musl ;;
    "Linux aarch64") name=aarch64-unknown-linux-gnu ;;
    "Darwin arm64") name=aarch64-apple-darwin ;;
    *) return 1 ;;
  esac
  say "looking for its makers' build of wasm-bindgen $WASM_BINDGEN"
  mkdir -p "$cache/cargo/bin"
  curl --fail --silent --location --connect-timeout 5 "$release/$WASM_BINDGEN/wasm-bindgen-$WASM_BINDGEN-$name.tar.gz" |
    tar -xzf - --strip-components 1 -C "$cache/cargo/bin" 2>/dev/null && hash -r && have wasm-bindgen
}

# Full optimisation, and TLS for remote browsers, would take five times as long to build.
build_wasm_bindgen() {
  install_with_cargo wasm-bindgen-cli "$WASM_BINDGEN" --force --no-default-features \
    --bin wasm-bindgen --bin wasm-bindgen-test-runner --config profile.release.opt-level=0
}

provide() {
  local tool
  install_with_conda "$@"
  for tool in "$@"; do
    hash -r
    have "$tool" && continue
    # Trunk and wasm-pack fetch wasm-opt themselves; require_browsers covers Node and Firefox.
    case $tool in
      rust) install_with_rustup ;;
      trunk) install_with_cargo trunk "$TRUNK" --locked ;;
      wasm-pack) install_with_cargo wasm-pack "$WASM_PACK" --locked ;;
      wasm-bindgen) download_wasm_bindgen || build_wasm_bindgen ;;
      geckodriver) install_with_cargo geckodriver "$GECKODRIVER" --locked ;;
      cargo-mutants) install_with_cargo cargo-mutants "$CARGO_MUTANTS" --locked ;;
    esac
  done
}

# What only the system's package manager can supply. Without apt, the checks that follow say what is missing.
provide_system_packages() {
  local packages=() as_root=()
  on_path c++ || packages+=(build-essential)
  [ -n "${CHROMIUM:-}" ] || on_path chromium || on_path chromium-browser || on_path google-chrome ||
    packages+=(chromium chromium-headless-shell fonts-liberation)
  have chromedriver || packages+=(chromium-driver)
  have nginx || packages+=(nginx)
  have pgbouncer || packages+=(pgbouncer)
  have postgres || packages+=(postgresql)
  on_path openssl || packages+=(openssl)
  python3 -c 'import ensurepip' 2>/dev/null || packages+=(python3-venv)
  [ ${#packages[@]} -gt 0 ] && on_path apt-get || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  say "installing with apt-get, for the whole system: ${packages[*]}"
  "${as_root[@]}" apt-get update >&2
  # Chromium's recommended packages would bring a printing stack and upgrade systemd.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${packages[@]}" >&2
}

require_node() { have node || fail "this needs Node.js 20 or newer: install it, or install micromamba"; }

require_browsers() {
  require_node
  have firefox || fail "the tests need Firefox on PATH: install it, or install micromamba"
  [ -n "${CHROMIUM:-}" ] || have chromium || CHROMIUM=$(type -P chromium-browser || type -P google-chrome) ||
    fail "the tests need Chromium: install it (Debian: chromium), or set CHROMIUM to its path"
  have chromedriver || fail "the tests need chromedriver on PATH (Debian: chromium-driver)"
  export CHROMIUM
}

install_node_tools() {
  local folder
  for folder in . tests/tools tests/probe examples/checkout; do
    npm ci --prefix "$folder" --ignore-scripts --no-audit --no-fund
  done
  build_better_sqlite3
  # Naming an engine keeps Prisma from downloading one, which generating a client does not need.
  (cd tests/tools && PRISMA_SCHEMA_ENGINE_BINARY=$(type -P true) CHECKPOINT_DISABLE=1 npx prisma generate --no-hints >/dev/null)
  install_python_server
}

# The one server in the probe's tests that is not from npm.
install_python_server() {
  [ -x tests/probe/.venv/bin/pip ] || python3 -m venv tests/probe/.venv ||
    fail "the tests need Python 3.11 or newer, with venv (Debian: python3-venv)"
  tests/probe/.venv/bin/pip install --quiet --disable-pip-version-check --no-compile --requirement tests/probe/requirements.txt
}

# It is compiled against this Node's own headers, so that nothing but npm packages is downloaded.
build_better_sqlite3() {
  local addon=tests/tools/node_modules/better-sqlite3/build/Release/better_sqlite3.node kept
  kept=$cache/better-sqlite3-$(node --print "require('./tests/tools/package.json').devDependencies['better-sqlite3'] + process.version").node
  if [ ! -f "$kept" ]; then
    say "building better-sqlite3 (this takes a minute or two, once)"
    JOBS=max npm_config_nodedir=$(node --print "path.join(process.execPath, '../..')") \
      npm run --prefix tests/tools/node_modules/better-sqlite3 --silent build-release >/dev/null
    install -D "$addon" "$kept"
  fi
  install -D "$kept" "$addon"
}

# The current Node LTS, Deno and Bun, or those that are named. They are kept off PATH, so that the
# tests also cover the Node that you have.
provide_runtimes() {
  local client pair name
  export RUNTIMES=${RUNTIMES:-$cache/runtimes}
  client=$(type -P micromamba mamba conda | head -n1) || true
  # Each has a prefix of its own, because they need different versions of ICU.
  for pair in "node:nodejs=$NODE" "deno:deno=$DENO" "bun:bun=$BUN"; do
    name=${pair%%:*}
    [[ ! -x $RUNTIMES/$name && ${*:-$name} == *$name* ]] || continue
    say "installing ${pair#*:} from conda-forge into $cache"
    [ -n "$client" ] && "$client" create --yes --quiet --prefix "$cache/$name" --override-channels \
      --channel conda-forge "${pair#*:}" >&2 ||
      fail "install micromamba, or set RUNTIMES to a folder that has node, deno and bun"
    mkdir -p "$RUNTIMES"
    ln -sf "$cache/$name/bin/$name" "$RUNTIMES/$name"
  done
}

# Runs the functions named part_NAME: those in $2..., or else all in $1.
run_parts() {
  local all=$1 part
  shift
  for part in ${*:-$all}; do
    declare -F "part_$part" >/dev/null || fail "there is no part '$part'; the parts are: $all"
    printf '\n== %s\n' "$part"
    "part_$part"
  done
}
