// Wasm as ASCII text. Base64 spells the same bytes three ways, which costs a third more after gzip,
// so here each byte has one spelling: a symbol, after an escape if the byte is a rare one.

/** Escapes sort before this, and symbols from it. */
const FIRST_SYMBOL = 40;

/** `alphabet` spells the bytes from 0 to 255. */
export function decode(alphabet: string, text: string): Uint8Array<ArrayBuffer> {
  const byteOf = new Uint8Array(FIRST_SYMBOL << 7);
  spellings(alphabet).forEach((spelling: number, byte: number) => {
    byteOf[spelling] = byte;
  });
  return new Uint8Array(spellings(text).map((spelling: number) => byteOf[spelling] as number));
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
