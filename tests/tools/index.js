import { fileURLToPath } from "node:url";

export * as esbuild from "esbuild";
export * as vite from "vite";
export { default as webpack } from "webpack";

export const binary = (name) =>
  fileURLToPath(new URL(`node_modules/.bin/${name}`, import.meta.url));
