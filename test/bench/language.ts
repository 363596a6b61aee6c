// Hover, completion and diagnostics on a 1,000-line manifest, timed through the built language server.
// And the memory that `linger lint` needs for a large List.
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { parseAllDocuments, stringify } from 'yaml';
import { crd, type Json } from '../lab/api.ts';
import { cliPath } from '../lab/cli.ts';
import { startServer } from '../language/client.ts';
import { generator } from '../lint/yaml/generate.ts';
import { FIXTURES } from '../lint/yaml/widget.ts';
import { check, timed } from './measure.ts';

const LINES = 1000;
const RUNS = 40;
const LIST_BYTES = 8_000_000;

function largestCrd(): { name: string; text: string } {
  const folder = process.env.LINGER_EXTRA_CRDS;
  if (folder) {
    const files = readdirSync(folder)
      .filter((name) => /\.ya?ml$/.test(name))
      .map((name) => join(folder, name));
    const [file] = files.sort((a, b) => statSync(b).size - statSync(a).size);
    return { name: basename(file), text: readFileSync(file, 'utf8') };
  }
  const description = 'Says what the field is for, at the length of a real description. '.repeat(2);
  const level = (depth: number): Json => {
    if (depth === 0) return { type: 'string', pattern: '^[a-z]+$', description };
    const fields = Array.from({ length: 13 }, (_, n) => [`field${n}`, level(depth - 1)]);
    const object = { type: 'object', description, properties: Object.fromEntries(fields) };
    return depth === 2 ? { type: 'array', items: object } : object;
  };
  return { name: 'generated', text: stringify(crd({ kind: 'Large', spec: level(3) })) };
}

/** One object, grown to size by repeating the items of its lists. */
function manifestFor(text: string): string {
  const { spec } = parseAllDocuments(text)
    .map((document) => document.toJS())
    .find((each) => each?.spec);
  const version = spec.versions.find((each: Json) => each.storage);
  const type = { apiVersion: `${spec.group}/${version.name}`, kind: spec.names.kind };
  const generate = generator(1);
  const merge = (into: Json, more: Json): Json => {
    if (Array.isArray(into)) return [...into, ...more];
    if (typeof into !== 'object') return into ?? more;
    for (const [key, value] of Object.entries(more)) into[key] = merge(into[key], value);
    return into;
  };
  const manifest = { ...type, metadata: { name: 'large' }, spec: {} };
  for (let round = 0; round < 10_000; round++) {
    merge(manifest.spec, generate(type, version.schema.openAPIV3Schema, false).spec);
    const yaml = stringify(manifest, { compat: 'yaml-1.1' });
    if (yaml.split('\n').length > LINES) return yaml;
  }
  throw new Error(`${type.kind} has no lists from which to make ${LINES} lines.`);
}

/** A List as kubectl prints it. Its values are short, which is the worst case for memory. */
async function lintList(folder: string, name: string, write: (list: Json) => string) {
  const item = (n: number) => ({
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name: `widget-${10_000 + n}`, namespace: 'shop', labels: { app: 'shop', tier: 'web' } },
    spec: {
      image: 'example.com/widget:1',
      replicas: 3,
      env: { A: 'b' },
      routes: [{ path: '/a' }, { path: '/b' }],
    },
  });
  const list = (length: number) =>
    write({ apiVersion: 'v1', items: Array.from({ length }, (_, n) => item(n)), kind: 'List' });
  const items = Math.round(LIST_BYTES / (list(2).length - list(1).length));
  writeFileSync(join(folder, name), list(items));
  const args = [cliPath, 'lint', join(folder, name), '--crd', join(FIXTURES, 'crds'), '-o', 'json'];
  const { ms, peak, stdout } = await timed(process.execPath, args, '');
  check(JSON.parse(stdout).checked.customResources === items, `not every item of ${name} was checked`);
  return { items, ms: Math.round(ms), peakMegabytes: peak };
}

/** Milliseconds for a round trip. Completion and diagnostics each follow an edit, as they do when typing. */
export async function benchLanguage() {
  const { name, text } = largestCrd();
  const manifest = manifestFor(text);
  const lines = manifest.split('\n');
  const line = lines.findLastIndex((each) => /^ {2}\w+:/.test(each));
  const position = { line, character: 2 };
  const folder = mkdtempSync(join(tmpdir(), 'linger-bench-'));
  writeFileSync(join(folder, 'crd.yaml'), text);
  const started = performance.now();
  const server = await startServer(folder);
  let edits = 0;
  const edit = () => server.type('a.yaml', `${manifest}  misspelt${edits++}: 1\n`);

  async function time(method: string, edited: boolean, answered: (result: Json) => boolean) {
    const begin = performance.now();
    if (edited) await edit();
    const result = await server.ask(`textDocument/${method}`, 'a.yaml', { position });
    if (!answered(result)) throw new Error(`No answer to ${method}: ${JSON.stringify(result)}`);
    return performance.now() - begin;
  }
  async function measure(...request: Parameters<typeof time>) {
    const times = [];
    for (let run = 0; run < RUNS; run++) times.push(await time(...request));
    times.sort((a, b) => a - b);
    return { medianMs: round(times[RUNS / 2]), p95Ms: round(times[RUNS * 0.95 - 1]) };
  }
  const round = (value: number) => Math.round(value * 10) / 10;
  const misspelt = ({ items }: Json) => items.some(({ message }: Json) => message.includes('misspelt'));

  try {
    await time('diagnostic', true, misspelt);
    return {
      crd: name,
      crdKilobytes: Math.round(text.length / 1000),
      lines: lines.length,
      firstDiagnosticsMs: round(performance.now() - started),
      diagnostics: await measure('diagnostic', true, misspelt),
      hover: await measure('hover', false, (hover) => hover?.contents.value.includes('Schema from')),
      completion: await measure('completion', true, (items) => items.length > 0),
      yamlList: await lintList(folder, 'list.yaml', (list) => stringify(list, { indentSeq: false })),
      jsonList: await lintList(folder, 'list.json', (list) => JSON.stringify(list, null, 4)),
    };
  } finally {
    await server.stop();
    rmSync(folder, { recursive: true });
  }
}

if (import.meta.main) console.log(JSON.stringify(await benchLanguage(), null, 2));
