export { default as axios } from "axios";
export { default as got } from "got";
export { default as superagent } from "superagent";
