export * as otel from "@opentelemetry/api";
export { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
export * as metricsSdk from "@opentelemetry/sdk-metrics";
export * as traceSdk from "@opentelemetry/sdk-trace-base";
