// Importing it replaces the dispatcher of Node's own fetch, so it has a file to itself.
export * as undici from "undici";
