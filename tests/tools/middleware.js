export { default as compression } from "compression";
export { default as cors } from "cors";
export { default as session } from "express-session";
export { HTTPException } from "hono/http-exception";
