// Wraps gemdeck binaries for Claude Desktop, Gemini CLI and VS Code, each with its maker's own tool.
// make runs it from the top of the repository:
//
//   bundle VERSION BINARY   the bundles for this machine
//   bundle VERSION          those for all that GoReleaser built, beside its archives
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** A binary, with its system and processor as Node.js names them. */
interface Target {
  binary: string;
  platform: string;
  arch: string;
}

/** An entry of GoReleaser's artifacts.json. */
interface Artifact {
  type: string;
  name: string;
  path: string;
  goos: string;
  goarch: string;
}

const [version = 'dev', nativeBinary] = process.argv.slice(2);
const packaging = path.resolve('packaging');
const dist = path.resolve('dist');
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'gemdeck-bundle-'));

// Manifests need a semantic version, which an untagged commit lacks.
const semver = version.match(/^v?(\d+\.\d+\.\d+.*)/)?.[1] ?? `0.0.0-g${version}`;

/** Runs one of our npm tools, away from the user's own client settings. */
function tool(name: string, args: string[], cwd: string): void {
  const env = { PATH: process.env.PATH, HOME: scratch };
  execFileSync(path.join(packaging, 'node_modules', '.bin', name), args, { cwd, env, stdio: ['ignore', 'ignore', 'inherit'] });
}

/** Copies the template folder beside the binary and the licences, and names the binary and version in its manifest. */
function stage(template: string, manifestName: string, target: Target, extra: object = {}): string {
  const dir = fs.mkdtempSync(path.join(scratch, template));
  fs.cpSync(path.join(packaging, template), dir, { recursive: true });
  for (const file of [target.binary, 'LICENSE', path.join(dist, 'THIRD_PARTY_NOTICES.txt')]) {
    fs.copyFileSync(file, path.join(dir, path.basename(file)));
  }
  const manifestPath = path.join(dir, manifestName);
  const text = fs.readFileSync(manifestPath, 'utf8').replaceAll('@BINARY@', path.basename(target.binary));
  const manifest: object = { ...JSON.parse(text), version: semver, ...extra };
  fs.writeFileSync(manifestPath, `${JSON.stringify(manifest, null, 2)}\n`);
  return dir;
}

function claudeDesktop(target: Target): string {
  const out = path.join(dist, `gemdeck_${version}_${target.platform}-${target.arch}.mcpb`);
  const dir = stage('mcpb', 'manifest.json', target, { compatibility: { platforms: [target.platform] } });
  tool('mcpb', ['validate', 'manifest.json'], dir);
  tool('mcpb', ['pack', '.', out], dir);
  return out;
}

function geminiCLI(target: Target): string {
  // Gemini CLI picks a release asset by this name.
  const out = path.join(dist, `${target.platform}.${target.arch}.gemdeck.tar.gz`);
  const dir = stage('gemini', 'gemini-extension.json', target);
  tool('gemini', ['extensions', 'validate', '.'], dir);
  execFileSync('tar', ['-czf', out, '-C', dir, ...fs.readdirSync(dir)]);
  return out;
}

function vsCode(target: Target): string {
  const platform = `${target.platform}-${target.arch}`;
  const out = path.join(dist, `gemdeck_${version}_${platform}.vsix`);
  const dir = stage('vscode', 'package.json', target);
  tool('vsce', ['package', '--target', platform, '--no-dependencies', '--allow-missing-repository', '--out', out], dir);
  return out;
}

/** Moves GoReleaser's archives into dist, and lists them and its binaries. */
function released(): { targets: Target[]; archives: string[] } {
  const artifacts: Artifact[] = JSON.parse(fs.readFileSync(path.join(dist, 'goreleaser', 'artifacts.json'), 'utf8'));
  const targets = artifacts.filter((a) => a.type === 'Binary').map((a) => ({
    binary: a.path,
    platform: a.goos === 'windows' ? 'win32' : a.goos,
    arch: a.goarch === 'amd64' ? 'x64' : a.goarch,
  }));
  const archives = artifacts.filter((a) => a.type === 'Archive').map((a) => {
    fs.renameSync(a.path, path.join(dist, a.name));
    return path.join(dist, a.name);
  });
  return { targets, archives };
}

try {
  const { targets, archives } = nativeBinary
    ? { targets: [{ binary: nativeBinary, platform: process.platform, arch: process.arch }], archives: [] }
    : released();
  const made = [...archives, ...targets.flatMap((target) => [claudeDesktop(target), geminiCLI(target), vsCode(target)])].sort();
  const checksum = (file: string) => `${createHash('sha256').update(fs.readFileSync(file)).digest('hex')}  ${path.basename(file)}\n`;
  fs.writeFileSync(path.join(dist, 'checksums.txt'), made.map(checksum).join(''));
  for (const file of made) console.log(path.relative('.', file));
} finally {
  fs.rmSync(scratch, { recursive: true });
}
