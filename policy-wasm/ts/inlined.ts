// Wasm as ASCII text. Base64 spells the same bytes three ways, which costs a third more after gzip,
// so here each byte has one spelling: a symbol, after an escape if the byte is a rare one.
// The code's bytes are also sorted into five streams, which gzip packs 7% smaller than their mix.

/** Escapes sort before this, and symbols from it. */
const FIRST_SYMBOL = 40;

/** What a byte of code is. Its stream is this modulo `STREAMS`, so alignments go with opcodes. */
export const OPCODE = 0;
const LOCAL = 1;
const CONSTANT = 2;
const OFFSET = 3;
const LABEL = 4;
const ALIGNMENT = 5;
export const STREAMS = 5;

/** Guesses what follows `byte`. A wrong guess costs only size, since both ends make the same one. */
export function kindAfter(kind: number, byte: number): number {
  if (kind === ALIGNMENT) return OFFSET;
  if (kind !== OPCODE) return byte & 0x80 ? kind : OPCODE;
  if (byte === 0x0c || byte === 0x0d) return LABEL;
  if (byte >= 0x20 && byte <= 0x22) return LOCAL;
  if (byte >= 0x28 && byte <= 0x3e) return ALIGNMENT;
  return byte === 0x41 || byte === 0x42 ? CONSTANT : OPCODE;
}

/**
 * `alphabet` spells the bytes from 0 to 255. `starts` has the position of each stream, and then
 * that of the data section, which is in its own order.
 */
export function decode(alphabet: string, text: string, starts: number[]): Uint8Array<ArrayBuffer> {
  const byteOf = new Uint8Array(FIRST_SYMBOL << 7);
  spellings(alphabet).forEach((spelling: number, byte: number) => {
    byteOf[spelling] = byte;
  });
  const sorted = spellings(text);
  const bytes = new Uint8Array(sorted.length);
  const data = starts[STREAMS] as number;
  const next = [...starts];
  for (let at = 0, kind = OPCODE; at < bytes.length; at++) {
    const from = at < data ? (next[kind % STREAMS] as number)++ : at;
    const byte = byteOf[sorted[from] as number] as number;
    bytes[at] = byte;
    kind = kindAfter(kind, byte);
  }
  return bytes;
}

function spellings(text: string): Uint16Array {
  const found = new Uint16Array(text.length);
  let count = 0;
  for (let at = 0; at < text.length; ) {
    const first = text.charCodeAt(at++);
    found[count++] = first < FIRST_SYMBOL ? (first << 7) | text.charCodeAt(at++) : first;
  }
  return found.subarray(0, count);
}
