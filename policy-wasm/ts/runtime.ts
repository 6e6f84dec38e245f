// Which runtime this is. Tests under jsdom have a `document`, and are still in Node.

interface Process {
  versions?: Record<string, string>;
  getBuiltinModule?(name: string): unknown;
}

function process(): Process | undefined {
  return (globalThis as { process?: Process }).process;
}

/** A static import would stop the package from loading anywhere else. */
export function builtIn<Module>(name: string): Module | undefined {
  return process()?.getBuiltinModule?.(`node:${name}`) as Module | undefined;
}

/** Bun, Deno and workerd give a version of Node too. */
export function isNode(): boolean {
  const isAnother = "Bun" in globalThis || "Deno" in globalThis || "WebSocketPair" in globalThis;
  return !!process()?.versions?.node && !isAnother;
}

export function hasPageGlobals(): boolean {
  return "document" in globalThis || "importScripts" in globalThis;
}

export function isBrowser(): boolean {
  return hasPageGlobals() && (!isNode() || !!process()?.versions?.electron);
}

/** One value for every copy of this package that a bundler has made. */
export function sharedByCopies<Value>(name: string, make: () => Value): Value {
  const all = globalThis as unknown as Record<symbol, Value>;
  const key = Symbol.for(`indoubt ${name}`);
  all[key] ??= make();
  return all[key];
}
