import { smoke } from "./smoke.js";

smoke().then(console.log);
