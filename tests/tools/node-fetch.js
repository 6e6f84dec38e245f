export * as nodeFetch from "node-fetch";
