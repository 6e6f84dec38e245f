// Answers the engine's questions about a response, so that the wasm needs no JSON parser.

import type { HeaderSource } from "./api.js";
import { Part } from "./wasm/client.js";

/** Text, `null`, `undefined` if it is missing, `true` if it is just there, `false` if unreadable. */
type Found = string | number | boolean | null | undefined;

export const UTF8: TextDecoder = new TextDecoder();

export class Content {
  /** Whether the engine has asked about the body. */
  wasBodyNeeded = false;
  readonly #headers: HeaderSource;
  #text: string | undefined;
  #json: unknown;

  /** `body` is bytes, text or parsed JSON, and `undefined` unless all of it is in hand. */
  constructor(
    headers: HeaderSource,
    readonly body?: unknown,
  ) {
    this.#headers = headers;
  }

  /** It must not throw, since wasm calls it. */
  ask(part: Part, name: string): Found {
    try {
      return this.#find(part, name);
    } catch {
      // As when the body is not JSON.
      return false;
    }
  }

  #find(part: Part, name: string): Found {
    if (part === Part.Header) return headerIn(this.#headers, name.toLowerCase());
    this.wasBodyNeeded = true;
    const { body } = this;
    if (body === undefined) return false;
    const isBytes = ArrayBuffer.isView(body);
    if (isBytes || typeof body === "string") {
      this.#text ??= isBytes ? UTF8.decode(body) : body;
      if (part !== Part.Text) this.#json ??= JSON.parse(this.#text);
    } else {
      if (part === Part.Text) this.#text ??= JSON.stringify(body);
      this.#json = body;
    }
    if (part === Part.FieldCount) {
      return Object.values(Object(this.#json)).filter(isPresent).length;
    }
    return part === Part.Text ? this.#text?.includes(name) || undefined : fieldIn(this.#json, name);
  }
}

function headerIn(headers: HeaderSource, name: string): string | undefined {
  const value =
    typeof headers.get === "function"
      ? headers.get(name)
      : Object.entries(headers).find(([key]: [string, unknown]) => key.toLowerCase() === name)?.[1];
  return value?.toString();
}

function fieldIn(json: unknown, pointer: string): Found {
  let node = json;
  for (const step of pointer.split("/").slice(1)) {
    const name = step.replaceAll("~1", "/").replaceAll("~0", "~");
    const isThere = isObject(node) && Object.prototype.propertyIsEnumerable.call(node, name);
    node = isThere ? (node as Record<string, unknown>)[name] : undefined;
  }
  if (isObject(node)) return Object.keys(node).length > 0 || JSON.stringify(node);
  return node === null || node === undefined ? node : String(node);
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

function isPresent(value: unknown): boolean {
  return value !== null && value !== undefined;
}

/** Under jest, an error from Node itself belongs to another realm. */
export function isError(value: unknown): boolean {
  return value instanceof Error || {}.toString.call(value) === "[object Error]";
}

export function isStatus(status: unknown): status is number {
  return Number.isInteger(status) && (status as number) >= 100 && (status as number) <= 999;
}

/** The status of any HTTP library's reply, which also has `headers`. */
export function statusOf(reply: Record<string, unknown>): number | undefined {
  const status = reply.statusCode ?? reply.status;
  return isStatus(status) && isObject(reply.headers) ? status : undefined;
}
