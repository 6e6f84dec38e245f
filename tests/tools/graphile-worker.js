export * as graphile from "graphile-worker";
