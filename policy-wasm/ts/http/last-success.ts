// The engine judges a reply by asking about it, and each question crosses out of wasm, which is slow.
// A reply that answers the last success's questions in the same way must get the same judgement.

import type { Content } from "../content.js";
import { type Asked, isPlainSuccess, type Machine, type Observation } from "../machine.js";
import { areSame } from "../memo.js";
import type { Part } from "../wasm/client.js";

interface Question {
  part: Part;
  name: string;
  answer: unknown;
}

export class LastSuccess {
  #given: unknown[] = [];
  #questions: Question[] = [];
  #seen: Observation | undefined;

  constructor(private readonly machine: Machine) {}

  /** Gives what the machine's `observeReply` would. */
  observe(asked: Asked, status: number, content: Content, arrival: number): Observation {
    const given = [status, arrival, asked.flags, asked.method, asked.path];
    const isAlike = (it: Question): boolean => content.ask(it.part, it.name) === it.answer;
    if (this.#seen && areSame(given, this.#given) && this.#questions.every(isAlike))
      return this.#seen;

    const questions: Question[] = [];
    function ask(part: Part, name: string): ReturnType<Content["ask"]> {
      const answer = content.ask(part, name);
      questions.push({ part, name, answer });
      return answer;
    }
    const seen = this.machine.observeReply(asked, status, { ask }, arrival);
    // Any other judgement can also depend on the time, as a wait until some date does.
    this.#seen = isPlainSuccess(seen) ? seen : undefined;
    this.#given = given;
    this.#questions = questions;
    return seen;
  }
}
