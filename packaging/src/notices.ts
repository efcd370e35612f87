// Prints the licences of everything that is linked or embedded into gemdeck, on any system.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** A module, and the folders of it that hold linked packages or embedded files. */
interface Module {
  root: string;
  folders: Set<string>;
}

const go = (args: string[], env: NodeJS.ProcessEnv = {}): string =>
  execFileSync('go', args, { encoding: 'utf8', env: { ...process.env, CGO_ENABLED: '0', ...env } }).trim();

const LICENCE = /^((un)?licen[cs]e|copying|notice|patents)|-licen[cs]e$/i;
const HEIC = 'github.com/gen2brain/heic';

/** Returns the modules in the binary, by path and version. */
function linkedModules(): Map<string, Module> {
  const line = '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}\t{{$.Dir}}{{range $.EmbedFiles}}\t{{.}}{{end}}{{end}}{{end}}';
  const modules = new Map<string, Module>();
  for (const GOOS of ['linux', 'darwin', 'windows']) {
    for (const row of go(['list', '-tags', 'nodynamic', '-deps', '-f', line, './cmd/gemdeck'], { GOOS }).split('\n')) {
      const [name, root, dir, ...embedded] = row.split('\t');
      if (!name || !root || !dir) continue; // our own packages and Go's
      const folders = modules.get(name)?.folders ?? new Set([root]);
      for (let folder of [dir, ...embedded.map((file) => path.dirname(path.join(dir, file)))]) {
        for (; folder !== root; folder = path.dirname(folder)) folders.add(folder);
      }
      modules.set(name, { root, folders });
    }
  }
  return modules;
}

function section(name: string, { root, folders }: Module): string {
  const files = [...folders].sort().flatMap((folder) =>
    fs.readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isFile() && LICENCE.test(entry.name) && !entry.name.endsWith('.go'))
      .map((entry) => path.join(folder, entry.name)));
  if (files.length === 0) throw new Error(`${name} has no licence file`);
  return files.map((file) => `==== ${name}: ${path.relative(root, file)}\n\n${fs.readFileSync(file, 'utf8').trim()}\n`).join('\n');
}

const modules = linkedModules();
const heic = [...modules.keys()].find((name) => name.startsWith(`${HEIC} `));
const goroot = go(['env', 'GOROOT']);

console.log(`gemdeck is under the MIT licence. It includes the software below, under these terms.

gemdeck reads HEIC pictures with libheif and libde265, which are under the GNU Lesser
General Public License, version 3. They are embedded as one WebAssembly file by the Go
module ${heic}, whose lib/Makefile names their versions, fetches
their source and patches it. To run gemdeck with your own build of them, rebuild
lib/heif.wasm.gz in a copy of that module, then in gemdeck's source run
\`go mod edit -replace ${HEIC}=COPY && make build\`.
`);
console.log(section('Go', { root: goroot, folders: new Set([goroot]) }));
for (const [name, module] of [...modules].sort(([a], [b]) => a.localeCompare(b, 'en'))) console.log(section(name, module));
