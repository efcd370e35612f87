// The official conformance scenarios that suit any server. The rest need fixture tools.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { User } from "./harness.ts";

const conformance = join(import.meta.dirname, "node_modules/.bin/conformance");
const scenarios = ["server-initialize", "ping", "tools-list", "dns-rebinding-protection", "server-sse-multiple-streams"];

test("official scenarios", async (t) => {
  const user = await User.create(t);
  const url = await user.serveHttp(t, "--no-auth"); // the suite cannot send a token
  for (const scenario of scenarios) {
    await t.test(scenario, async () => {
      const report = await user.run(conformance, ["server", "--url", url.href, "--scenario", scenario]);
      assert.match(report, /Passed: [1-9]\d*\/\d+, 0 failed/);
    });
  }
});
