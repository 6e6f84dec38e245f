export { default as Stripe } from "stripe";
export * as undici from "undici";
