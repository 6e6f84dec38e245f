// The rarer ways to run the package. ./dev soak provides the runtimes.

import assert from "node:assert/strict";
import { cp, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { openControl } from "../client/support/control.js";
import { judge } from "../client/support/judge.js";
import { startPostgres } from "../ledger/support/postgres.js";
import { install, ROOT, SMOKE } from "./install.js";

const { folder, run } = await install();
await cp(join(ROOT, "tests/client/support"), join(folder, "support"), { recursive: true });

const postgres = startPostgres();
after(postgres.stop);

async function assertServes(project, command, ...flags) {
  for (const name of ["pg", "@opentelemetry"]) {
    const link = join(project.folder, "node_modules", name);
    await rm(link, { force: true });
    await symlink(join(ROOT, "tests/tools/node_modules", name), link);
  }
  const url = await postgres.ask("database");
  assert.equal(await project.run(command, ...flags, "service.js", url), "it all works");
}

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

  test(`the other entry points, in ${name}`, async () => {
    const pgNeeds = name === "deno" ? ["--allow-env", "--allow-read"] : [];
    await assertServes({ folder, run }, command, ...flags, ...net, ...pgNeeds);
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
  await assertServes(fromGit, process.execPath);
});
