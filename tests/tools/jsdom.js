export { JSDOM } from "jsdom";
