// Hands the bundled gemdeck to VS Code. Everything but the key's storage is gemdeck's own work.
import { execFile } from 'node:child_process';
import * as vscode from 'vscode';

const KEY = 'GEMINI_API_KEY';

const TASKS = [
  { label: 'Images', task: 'image', capability: 'generate_image' },
  { label: 'Text', task: 'text', capability: 'text' },
  { label: 'Analysis', task: 'analyze', capability: 'analyze_image' },
  { label: 'Speech', task: 'speech', capability: 'speech' },
  { label: 'Video', task: 'video', capability: 'generate_video' },
];

interface Model {
  id: string;
  premium?: boolean;
}

export function activate(context: vscode.ExtensionContext): void {
  const gemdeck = new Gemdeck(context);
  const command = (name: string, action: () => Promise<void>) =>
    vscode.commands.registerCommand(`gemdeck.${name}`, () =>
      action().catch((error: Error) => void vscode.window.showErrorMessage(error.message)),
    );
  context.subscriptions.push(
    gemdeck.changed,
    context.secrets.onDidChange(() => gemdeck.changed.fire()),
    vscode.lm.registerMcpServerDefinitionProvider('gemdeck', gemdeck),
    command('setKey', () => gemdeck.setKey()),
    command('clearKey', () => gemdeck.clearKey()),
    command('chooseModel', () => gemdeck.chooseModel()),
    command('openDashboard', () => gemdeck.openDashboard()),
  );
}

class Gemdeck implements vscode.McpServerDefinitionProvider<vscode.McpStdioServerDefinition> {
  readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeMcpServerDefinitions = this.changed.event;
  private readonly binary: string;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.binary = context.asAbsolutePath(process.platform === 'win32' ? 'gemdeck.exe' : 'gemdeck');
  }

  provideMcpServerDefinitions(): vscode.McpStdioServerDefinition[] {
    const version = this.context.extension.packageJSON.version;
    const server = new vscode.McpStdioServerDefinition('gemdeck', this.binary, ['serve'], {}, version);
    server.cwd = vscode.workspace.workspaceFolders?.[0]?.uri;
    return [server];
  }

  // The key joins only at launch, since VS Code caches what is provided.
  async resolveMcpServerDefinition(server: vscode.McpStdioServerDefinition): Promise<vscode.McpStdioServerDefinition> {
    const resolved = new vscode.McpStdioServerDefinition(server.label, server.command, server.args, await this.environment(), server.version);
    resolved.cwd = server.cwd;
    return resolved;
  }

  async setKey(): Promise<void> {
    const key = await vscode.window.showInputBox({
      title: 'Gemini API key',
      prompt: 'Get one at https://aistudio.google.com/apikey. Image models need billing.',
      password: true,
      ignoreFocusOut: true,
    });
    if (!key) return;
    await vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title: 'Testing the key' }, () =>
      this.run(['login', 'gemini', '--stdin', '--dry-run'], key),
    );
    await this.context.secrets.store(KEY, key.trim());
    void vscode.window.showInformationMessage('The key works, and is saved. If gemdeck is running, restart it from "MCP: List Servers".');
  }

  async clearKey(): Promise<void> {
    await this.context.secrets.delete(KEY);
    void vscode.window.showInformationMessage('The key is removed. If gemdeck is running, restart it from "MCP: List Servers".');
  }

  async chooseModel(): Promise<void> {
    const choice = await vscode.window.showQuickPick(TASKS, { title: 'Choose the default model for' });
    if (!choice) return;
    const listing = await this.run(['models', '--json', '--include-paid', '--capability', choice.capability]);
    const models: Model[] = JSON.parse(listing).models;
    const model = await vscode.window.showQuickPick(
      models.map(({ id, premium }) => ({ label: id, description: premium ? 'premium' : undefined })),
      { title: choice.label },
    );
    if (!model) return;
    void vscode.window.showInformationMessage(await this.run(['models', 'use', choice.task, model.label]));
  }

  async openDashboard(): Promise<void> {
    vscode.window
      .createTerminal({
        name: 'gemdeck',
        shellPath: this.binary,
        env: await this.environment(),
        location: vscode.TerminalLocation.Editor,
        isTransient: true, // or VS Code would save its environment, and the key with it
      })
      .show();
  }

  private async environment(): Promise<Record<string, string>> {
    const key = await this.context.secrets.get(KEY);
    return key ? { [KEY]: key } : {};
  }

  /** Returns gemdeck's output, or fails with its own message. */
  private async run(args: string[], input = ''): Promise<string> {
    const env = { ...process.env, ...(await this.environment()) };
    return new Promise((resolve, reject) => {
      const child = execFile(this.binary, args, { env }, (error, stdout, stderr) =>
        error ? reject(new Error(stderr.trim() || error.message)) : resolve(stdout.trim()),
      );
      child.stdin?.end(input);
    });
  }
}
