/** A call's key, which is made only if something reads it. */
export class Identity {
  /** Whether the caller gave the key, or the work has read it. */
  isKnown: boolean;
  #key: string | undefined;

  constructor(key: string | undefined) {
    this.#key = key;
    this.isKnown = key !== undefined;
  }

  get isMade(): boolean {
    return this.#key !== undefined;
  }

  get key(): string {
    this.#key ??= newKey();
    return this.#key;
  }
}

function newKey(): string {
  // A page served over plain HTTP has no randomUUID.
  const uuid: string | undefined = crypto.randomUUID?.();
  if (uuid) return uuid;
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte: number) => byte.toString(16).padStart(2, "0")).join("");
}
