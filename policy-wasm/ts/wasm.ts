// The client's wasm instance, and the names that its numbers stand for.

import compile from "#client-module";
import type * as data from "./generated.js";
import { initSync, linear_memory, vocabulary } from "./wasm/client.js";

export interface Instance {
  memory: WebAssembly.Memory;
  signals: data.Signal[];
  settings: data.Setting[];
  findings: data.Finding[];
  kinds: data.AttemptKind[];
  abandonments: data.Abandoned[];
  suppressions: data.Suppression[];
  verdicts: data.Verdict[];
  advice: data.RetryAdvice[];
  reasons: data.Reason[];
  terminalClasses: data.TerminalClass[];
  reasonFindings: data.Finding[];
  reasonSentences: string[];
  suppressionSentences: string[];
}

let loaded: Instance | undefined;

/** Compiles on first use, so that an import costs nothing and can be shaken out of a bundle. */
export function instance(): Instance {
  if (!loaded) initSync({ module: compile() });
  loaded ??= { memory: linear_memory(), ...vocabulary() } as Instance;
  return loaded;
}
