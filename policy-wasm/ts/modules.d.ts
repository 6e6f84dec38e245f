// package.json maps these to inlined wasm, or to a .wasm import for workerd, which refuses that.

declare module "#client-module" {
  export default function compile(): WebAssembly.Module;
}

declare module "#engine-module" {
  export default function compile(): WebAssembly.Module;
}

declare module "#ledger-module" {
  export default function compile(): WebAssembly.Module;
}
