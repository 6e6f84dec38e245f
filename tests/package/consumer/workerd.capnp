using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (services = [(name = "main", worker = (
  compatibilityDate = "2025-01-01",
  modules = [
    (name = "worker.js", esModule = embed "workerd/worker.js"),
    (name = "client.wasm", wasm = embed "node_modules/indoubt/policy-wasm/dist/wasm/client.wasm"),
    (name = "engine.wasm", wasm = embed "node_modules/indoubt/policy-wasm/dist/wasm/engine.wasm"),
  ],
))]);
