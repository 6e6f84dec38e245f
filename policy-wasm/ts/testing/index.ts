// For your own tests: a destination that follows a script, ready-made outcomes, and a reset.

export * from "./outcomes.js";
export * from "./reset.js";
export * from "./scripted-fetch.js";
