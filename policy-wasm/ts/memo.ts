/** For two lists of the same length. */
export function areSame(one: unknown[], other: unknown[]): boolean {
  return one.every((value: unknown, at: number) => value === other[at]);
}

/** Skips `compute` while it is asked the same thing again, as a busy client mostly is. */
export function rememberingLast<Given extends unknown[], Result>(
  compute: (...given: Given) => Result,
): (...given: Given) => Result {
  let last: Given | undefined;
  let result: Result;
  return (...given: Given): Result => {
    if (last && areSame(last, given)) return result;
    result = compute(...given);
    last = given;
    return result;
  };
}
