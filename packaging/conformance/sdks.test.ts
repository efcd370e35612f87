// Both official TypeScript clients, over both transports, in each protocol era that they speak.
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioV2 } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as HttpV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { pathToFileURL } from "node:url";
import { gemdeck, picture, User } from "./harness.ts";

type Address =
  | { command: string; args: string[]; cwd: string; env: Record<string, string> }
  | { url: URL; requestInit: RequestInit };
type Call = { name: string; arguments: Record<string, unknown> };
type Options = { onprogress?: (tick: { progress: number; message?: string }) => void };

/** What the two SDKs have in common. */
interface Session {
  client: { listTools(): Promise<{ tools: { name: string }[] }>; close(): Promise<void>; onerror?: (error: Error) => void };
  call(call: Call, options?: Options): Promise<any>;
}

const identity = { name: "conformance", version: "1" };
const capabilities = { roots: {} };

async function connectV1(address: Address, roots: { uri: string }[]): Promise<Session> {
  const client = new ClientV1(identity, { capabilities });
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots }));
  await client.connect("url" in address ? new HttpV1(address.url, address) : new StdioV1(address));
  return { client, call: (call, options) => client.callTool(call, undefined, options) };
}

function connectV2(mode: v2.VersionNegotiationMode, revision: string) {
  return async (address: Address, roots: { uri: string }[]): Promise<Session> => {
    const client = new v2.Client(identity, { capabilities, versionNegotiation: { mode } });
    client.setRequestHandler("roots/list", () => ({ roots }));
    await client.connect("url" in address ? new v2.StreamableHTTPClientTransport(address.url, address) : new StdioV2(address));
    assert.equal(client.getNegotiatedProtocolVersion(), revision);
    return { client, call: (call, options) => client.callTool(call, options) };
  };
}

const clients = {
  "SDK 1, 2025-11-25": connectV1,
  "SDK 2, 2025-11-25": connectV2("legacy", "2025-11-25"),
  "SDK 2, 2026-07-28": connectV2("auto", "2026-07-28"),
};

// Neither starts the server in the project, so only roots can lead it there.
const transports: Record<string, (t: TestContext, user: User) => Promise<Address>> = {
  stdio: async (_, user) => ({ command: gemdeck, args: ["serve"], cwd: user.home, env: user.env }),
  HTTP: async (t, user) => {
    const token = (await user.run(gemdeck, ["token"])).trim();
    return { url: await user.serveHttp(t), requestInit: { headers: { authorization: `Bearer ${token}` } } };
  },
};

for (const [clientName, connect] of Object.entries(clients)) {
  for (const [transportName, start] of Object.entries(transports)) {
    test(`${clientName} over ${transportName}`, { timeout: 60_000 }, async (t) => {
      const user = await User.create(t);
      const { client, call } = await connect(await start(t, user), [{ uri: pathToFileURL(user.project).href }]);
      const errors: Error[] = [];
      client.onerror = (error) => errors.push(error);
      t.after(() => client.close());

      await t.test("lists the tools", async () => {
        const { tools } = await client.listTools();
        assert.ok(tools.some((tool) => tool.name === "generate_image"));
        assert.ok(Buffer.byteLength(JSON.stringify(tools)) <= 24_000);
      });

      await t.test("saves under the client's root, paying once", async () => {
        const result = await call({ name: "generate_image", arguments: { prompt: "a lamp", output_path: "art/lamp.png" } });
        assert.ok(!result.isError, result.content[0].text);
        assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
        assert.equal(result.structuredContent.images[0].path, join(user.project, "art/lamp.png"));
        assert.deepEqual(readFileSync(join(user.project, "art/lamp.png")), picture);
        assert.equal(user.requests, 1);
      });

      await t.test("reports rising progress during a slow call", async () => {
        const ticks: number[] = [];
        const { promise, resolve } = Promise.withResolvers<void>();
        user.gate = promise;
        // SDK 2 makes up a tick of its own when it is asked for its roots.
        const onprogress: Options["onprogress"] = (tick) =>
          !tick.message?.startsWith("Fulfilling input") && ticks.push(tick.progress) === 2 && resolve();
        const result = await call({ name: "generate_image", arguments: { prompt: "slowly" } }, { onprogress });
        assert.equal(result.structuredContent.images.length, 1);
        assert.ok(ticks[1] > ticks[0], `progress went ${ticks}`);
      });

      await t.test("returns a preview", async () => {
        const result = await call({ name: "generate_image", arguments: { prompt: "a lamp", preview: true } });
        assert.deepEqual(result.content.map((block: { type: string }) => block.type), ["text", "image"]);
      });

      await t.test("returns a failure as a result", async () => {
        const result = await call({ name: "generate_image", arguments: { promt: "a lamp" } });
        assert.equal(result.isError, true);
        assert.equal(result.structuredContent.error.code, "INVALID_INPUT");
      });

      assert.deepEqual(errors, []);
    });
  }
}
