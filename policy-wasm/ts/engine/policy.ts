import type { LintCode, PolicyDocument, Segment, Setting, Severity } from "../generated.js";
import { wasm } from "./wasm.js";

export interface LintFinding {
  code: LintCode;
  severity: Severity;
  class: string | null;
  setting: Setting;
  message: string;
  fix: string;
}

/** Settings that are wrong together. A setting that is wrong alone throws. */
export function lint(policy: PolicyDocument): LintFinding[] {
  return wasm().lint(policy);
}

/** How the deadline is spent if every attempt times out and every delay is its longest. */
export function worstCase(policy: PolicyDocument): Segment[] {
  return wasm().worst_case(policy);
}

/** Reads the TOML or JSON file that the command and the Rust crates read. */
export function parsePolicy(file: string | Uint8Array): PolicyDocument {
  if (typeof file !== "string" && !ArrayBuffer.isView(file)) {
    throw new TypeError("file: expected text or bytes");
  }
  // Wasm memory never shrinks, so no more is copied than it takes to be refused.
  const overLimit = wasm().max_policy_bytes() + 1;
  const bytes =
    typeof file === "string" ? new TextEncoder().encode(file.slice(0, overLimit)) : file;
  const length = Math.min(bytes.byteLength, overLimit);
  return wasm().parse_policy(new Uint8Array(bytes.buffer, bytes.byteOffset, length));
}
