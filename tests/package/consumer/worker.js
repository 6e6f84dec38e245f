import { smoke } from "./smoke.js";

export default {
  async test() {
    console.log(await smoke());
  },
};
