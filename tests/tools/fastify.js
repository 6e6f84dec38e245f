export { default as fastifyCors } from "@fastify/cors";
export { default as fastify } from "fastify";
