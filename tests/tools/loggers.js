export { default as pino } from "pino";
export { default as winston } from "winston";
