import { smoke } from "./smoke.js";

smoke()
  .catch(String)
  .then((result) => {
    const control = new URLSearchParams(location.search).get("control");
    return fetch(`${control}/report`, { method: "POST", body: JSON.stringify(result) });
  });
