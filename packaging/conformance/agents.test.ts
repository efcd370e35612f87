// Real coding agents, registered by `gemdeck setup` and driven by a scripted model.
// They try to reach the internet, so run them through `make agents`, which cuts them off.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { gemdeck, geminiReply, listen, picture, User } from "./harness.ts";

const request = "Draw a lamp.";
const toolArguments = { prompt: "a lamp", output_path: "lamp.png" };
const isOurTool = (tool: { name?: string }) => tool.name?.endsWith("generate_image");

function stream(response: ServerResponse, ...events: object[]) {
  response.setHeader("content-type", "text/event-stream");
  response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
}

// Each model calls generate_image when it is offered, and then repeats the result.

function geminiModel(body: any, response: ServerResponse) {
  const tool = body.tools?.flatMap((group: any) => group.functionDeclarations ?? []).find(isOurTool);
  const result = body.contents?.flatMap((turn: any) => turn.parts).find((part: any) => part.functionResponse);
  const part = tool && !result ? { functionCall: { name: tool.name, args: toolArguments } } : { text: `Result: ${JSON.stringify(result)}` };
  stream(response, geminiReply(part));
}

function responsesModel(body: any, response: ServerResponse) {
  const group = body.tools?.find((entry: any) => entry.tools?.some(isOurTool));
  const tool = (group ?? body).tools?.find(isOurTool);
  const result = body.input?.find((item: any) => item.type === "function_call_output");
  const item =
    tool && !result
      ? { type: "function_call", call_id: "1", namespace: group?.name, name: tool.name, arguments: JSON.stringify(toolArguments) }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: `Result: ${JSON.stringify(result)}` }] };
  stream(response, { type: "response.output_item.done", item }, { type: "response.completed", response: { id: "1" } });
}

interface Agent {
  program: string;
  listed: RegExp;
  /** What the agent's own first run leaves behind: a file under the home folder, and its JSON. */
  firstRun?(user: User): [string, object];
  model?: typeof geminiModel;
  ask?(user: User, modelUrl: string): Promise<string>;
}

const agents: Record<string, Agent> = {
  "claude-code": {
    program: "claude",
    listed: /gemdeck: .*Connected/,
    firstRun: (user) => [".claude.json", { projects: { [user.project]: { hasTrustDialogAccepted: true } } }],
  },
  "gemini-cli": {
    program: "gemini",
    listed: /gemdeck: .*Connected/,
    firstRun: () => [".gemini/settings.json", { security: { auth: { selectedType: "gemini-api-key" } } }],
    model: geminiModel,
    ask: (user, url) => user.run("gemini", ["--yolo", "--model", "gemini-3.5-flash", "--prompt", request], { GOOGLE_GEMINI_BASE_URL: url }),
  },
  codex: {
    program: "codex",
    listed: /gemdeck .* enabled/,
    model: responsesModel,
    ask: (user, url) =>
      user.run("codex", [
        ...["exec", "--skip-git-repo-check", "--model", "scripted"],
        ...["-c", "model_provider=scripted", "-c", `model_providers.scripted={name="scripted",base_url="${url}"}`],
        ...["-c", "mcp_servers.gemdeck.default_tools_approval_mode=approve", request],
      ]),
  },
  opencode: {
    program: "opencode",
    listed: /gemdeck .*connected/,
    model: geminiModel,
    ask: (user, baseURL) =>
      user.run("opencode", ["run", "--model", "google/scripted", request], {
        OPENCODE_CONFIG_CONTENT: JSON.stringify({ provider: { google: { options: { baseURL, apiKey: "none" }, models: { scripted: {} } } } }),
      }),
  },
};

for (const [id, agent] of Object.entries(agents)) {
  test(id, async (t) => {
    const user = await User.create(t);
    user.env.GEMINI_CLI_TRUST_WORKSPACE = "true";
    if (agent.firstRun) {
      const [name, settings] = agent.firstRun(user);
      mkdirSync(dirname(join(user.home, name)), { recursive: true });
      writeFileSync(join(user.home, name), JSON.stringify(settings, null, 2));
    }
    await user.run(gemdeck, ["setup", "--client", id, "--yes"]);
    assert.match(await user.run(agent.program, ["mcp", "list"]), agent.listed);

    const { model, ask } = agent;
    if (model && ask) {
      // Gemini CLI hands its own base URL on to gemdeck, so this address serves pictures too.
      const modelUrl = await listen(t, (url, body, response) =>
        body.generationConfig?.responseModalities ? user.answerAsApi(url, response) : model(body, response),
      );
      assert.match(await ask(user, modelUrl), /Result: .*success\W+true.*lamp\.png/);
      assert.equal(user.requests, 1);
      assert.deepEqual(readFileSync(join(user.project, "lamp.png")), picture);
    }

    await user.run(gemdeck, ["remove", "--client", id, "--yes"]);
    assert.doesNotMatch(await user.run(agent.program, ["mcp", "list"]), agent.listed);
  });
}
