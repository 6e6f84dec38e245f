// Lets another runtime open destinations, learn the truth, load a page and hand back its results.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { openDestination } from "./destination.js";

const PAGE = '<!doctype html><title>Test</title><script type="module" src="/page.js"></script>';

export async function openControl(pageScript = "") {
  const destinations = new Map();
  let report;
  const reported = new Promise((resolve) => {
    report = resolve;
  });
  const routes = {
    async "/open"(setup) {
      const destination = await openDestination(setup);
      destinations.set(destination.url, destination);
      return destination.url;
    },
    "/commits": (url) => destinations.get(url).truth.commits,
    "/settle": (url) => destinations.get(url).settle(),
    "/report": (results) => report(results) ?? null,
  };
  const server = createServer(async (request, response) => {
    const route = routes[request.url];
    response.setHeader("access-control-allow-origin", "*");
    if (route) return response.end(JSON.stringify(await route(await json(request))));
    const isScript = request.url === "/page.js";
    response.setHeader("content-type", isScript ? "text/javascript" : "text/html");
    response.end(isScript ? pageScript : PAGE);
  });
  // A socket that closed as it was reused would lose a POST.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    reported,
    async close() {
      await Promise.all([...destinations.values()].map((destination) => destination.settle()));
      server.close();
      server.closeAllConnections();
    },
  };
}
