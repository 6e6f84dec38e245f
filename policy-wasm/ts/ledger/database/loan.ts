// A transaction of this package's own, while the user's code has it as `tx`.

import { sharedByCopies } from "../../runtime.js";

const loans = (): WeakMap<object, Loan> => sharedByCopies("loans", () => new WeakMap());

export class Loan {
  #hasEnded = false;
  readonly #afterwards: (() => void)[] = [];

  constructor(tx: object) {
    loans().set(tx, this);
  }

  static of(tx: unknown): Loan | undefined {
    return loans().get(Object(tx));
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  onEnd(then: () => void): void {
    if (this.#hasEnded) then();
    else this.#afterwards.push(then);
  }

  end(): void {
    this.#hasEnded = true;
    for (const then of this.#afterwards.splice(0)) then();
  }
}
