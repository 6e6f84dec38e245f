export async function register() {
  if (process.env.NEXT_RUNTIME === "nodejs") (await import("./lib/shop.js")).ledger.settle();
}
