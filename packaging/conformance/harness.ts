// A throwaway user, and a stand-in for the Gemini API on loopback.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { crc32, deflateSync } from "node:zlib";

export const gemdeck = join(import.meta.dirname, "../../bin/gemdeck");

/** What the stand-in draws, whatever it is asked for: a grey 64×64 PNG. */
export const picture = (() => {
  const side = 64;
  const word = (n: number) => Buffer.from(n.toString(16).padStart(8, "0"), "hex");
  const chunk = (type: string, data: Buffer) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([word(data.length), body, word(crc32(body))]);
  };
  const row = Buffer.alloc(1 + side, 128).fill(0, 0, 1);
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([word(side), word(side), Buffer.from([8, 0, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.concat(Array(side).fill(row)))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
})();

export function geminiReply(part: object) {
  return {
    candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 10, totalTokenCount: 20 },
  };
}

/** Serves HTTP on a free loopback port until the test ends, and returns the address. */
export async function listen(t: TestContext, answer: (url: string, body: any, response: ServerResponse) => unknown) {
  const server = createServer(async (request, response) => {
    await answer(request.url ?? "", await json(request).catch(() => ({})), response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export class User {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), "gemdeck-")));
  readonly project = join(this.home, "my project");
  readonly env: Record<string, string> = {
    HOME: this.home,
    PATH: process.env.PATH ?? "",
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${this.home}/no-bus`,
  };
  /** How many pictures the API has been asked for. */
  requests = 0;
  /** The API holds back each picture until this settles. */
  gate: Promise<unknown> = Promise.resolve();

  static async create(t: TestContext) {
    const user = new User();
    mkdirSync(user.project);
    user.env.GEMINI_API_KEY = "conformance-key-0123456789-abcdefghijkl";
    user.env.GEMDECK_KEYRING = "off";
    user.env.GOOGLE_GEMINI_BASE_URL = await listen(t, (url, _, response) => user.answerAsApi(url, response));
    process.once("exit", () => rmSync(user.home, { recursive: true, force: true }));
    return user;
  }

  async answerAsApi(url: string, response: ServerResponse) {
    response.setHeader("content-type", "application/json");
    if (!url.includes(":generateContent")) return response.end(JSON.stringify({ models: [] }));
    this.requests++;
    await this.gate;
    response.end(JSON.stringify(geminiReply({ inlineData: { mimeType: "image/png", data: picture.toString("base64") } })));
  }

  /** Runs a command in the project, and returns all that it printed. */
  run(command: string, args: string[], env: Record<string, string> = {}) {
    return new Promise<string>((resolve, reject) => {
      const options = { cwd: this.project, env: { ...this.env, ...env }, timeout: 120_000 };
      execFile(command, args, options, (error, stdout, stderr) =>
        error ? reject(new Error(error.message + stdout)) : resolve(stdout + stderr),
      ).stdin?.end();
    });
  }

  /** Starts `gemdeck serve --http` until the test ends, and returns its address. */
  async serveHttp(t: TestContext, ...flags: string[]) {
    const server = spawn(gemdeck, ["serve", "--http", "--port", "0", ...flags], { cwd: this.home, env: this.env });
    const exited = once(server, "exit");
    t.after(() => server.kill() && exited);
    for await (const line of createInterface(server.stderr)) {
      const address = line.match(/http:\/\/127\.0\.0\.1:\d+\/mcp/);
      if (address) return new URL(address[0]);
    }
    throw new Error("gemdeck serve --http ended without naming its address");
  }
}
