// The rarer ways to run the package. ./dev soak provides the runtimes.

import assert from "node:assert/strict";
import { cp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { openControl } from "../client/support/control.js";
import { judge } from "../client/support/judge.js";
import { install, ROOT, SMOKE } from "./install.js";

const { folder, run } = await install();
await cp(join(ROOT, "tests/client/support"), join(folder, "support"), { recursive: true });

const RUNTIMES = [
  { name: "node", flags: [], net: [], hasErrorCodes: true },
  { name: "deno", flags: ["run"], net: ["--allow-net=127.0.0.1"], hasErrorCodes: false },
  { name: "bun", flags: ["run"], net: [], hasErrorCodes: false },
];

for (const { name, flags, net, hasErrorCodes } of RUNTIMES) {
  const command = join(process.env.RUNTIMES, name);

  test(`${name}, with no permissions`, async () => {
    assert.equal(await run(command, ...flags, "main.js"), SMOKE);
  });

  test(`every fault, in ${name}`, async (t) => {
    const control = await openControl();
    t.after(control.close);
    const script = `import { asker, runTrials } from "./support/trials.js";
      import { runRuntimeCases } from "./support/runtime-cases.js";
      const control = "${control.url}";
      await asker(control)("/report", [await runTrials(control), await runRuntimeCases(control)]);`;
    await writeFile(join(folder, "trials.js"), script);
    await run(command, ...flags, ...net, "trials.js");
    const [trials, { resent }] = await control.reported;
    await judge(t, trials, { hasErrorCodes });
    assert.deepEqual([resent.kind, resent.truth.commits], ["indeterminate", 1]);
  });
}

test("from a git URL", async () => {
  const fromGit = await install(`git+${pathToFileURL(ROOT)}`);
  assert.equal(await fromGit.run(process.execPath, "main.js"), SMOKE);
});
