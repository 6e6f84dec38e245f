export { serve } from "@hono/node-server";
export { default as express } from "express";
export { Hono } from "hono";
