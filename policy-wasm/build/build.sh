# Builds the npm package into policy-wasm/dist. Run it as ./dev package.
set -euo pipefail
# npm prints the tarball's name on standard output, and scripts read it from there.
exec >&2

glue=policy-wasm/ts/wasm
dist=policy-wasm/dist
rm -rf "$glue" "$dist"
mkdir -p "$dist/wasm"

# Panic messages would otherwise hold the builder's home folder.
flags="--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}/registry/src="
flags+=$'\x1f'"-Clink-arg=-zstack-size=262144"
# local-cse saves bytes, but the repeats that it removes compress better than what it leaves.
shrink=(-Oz --traps-never-happen --zero-filled-memory --low-memory-unused --gufa -Oz
  --skip-pass=local-cse --strip-target-features --minify-imports-and-exports-and-modules)
modules=(client engine ledger)

for module in "${modules[@]}"; do
  # The ledger runs only on servers, where its speed matters more than its size.
  if [ "$module" = ledger ]; then profile=fast; else profile=small; fi
  built=${CARGO_TARGET_DIR:-target}/wasm32-unknown-unknown/$profile/policy_wasm.wasm
  # As a cdylib alone, because Cargo skips link-time optimisation for one that is also an rlib.
  CARGO_ENCODED_RUSTFLAGS=$flags cargo rustc --locked --profile "$profile" --target wasm32-unknown-unknown \
    --crate-type cdylib -p policy-wasm --no-default-features --features "$module"
  wasm-bindgen "$built" --target web --omit-default-module-path --remove-producers-section --encode-into always \
    --out-dir "$glue" --out-name "$module"
  if command -v wasm-opt >/dev/null; then
    wasm-opt "${shrink[@]}" "$glue/${module}_bg.wasm" -o "$dist/wasm/$module.wasm" |
      node policy-wasm/build/rename.js "$glue/$module.js" >"$dist/wasm/$module.js"
  else
    echo "wasm-opt is not on PATH, so $module.wasm is larger than it need be"
    cp "$glue/${module}_bg.wasm" "$dist/wasm/$module.wasm"
    cp "$glue/$module.js" "$dist/wasm/"
  fi
done

[ -x node_modules/.bin/tsc ] && [ -d node_modules/esbuild ] || npm ci --ignore-scripts --no-audit --no-fund
node_modules/.bin/tsc --project policy-wasm
for module in "${modules[@]}"; do node policy-wasm/build/loaders.js "$dist/wasm" "$module"; done
node policy-wasm/build/join.js "$dist"
node policy-wasm/build/commonjs.js "$dist"
