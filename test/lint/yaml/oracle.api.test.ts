// The API server is the oracle: our verdict on a manifest must be that of a strict dry run.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { LintWorkspace } from '../../../src/lint/workspace.ts';
import { admit } from '../../../src/lint/yaml/admit.ts';
import { checkYaml } from '../../../src/lint/yaml/check.ts';
import { readDocuments } from '../../../src/lint/yaml/documents.ts';
import { toJson } from '../../../src/lint/yaml/tree.ts';
import { crd, useCluster } from '../../lab/cluster.ts';
import { generator, ODD_VALUES, STRINGS } from './generate.ts';

const cluster = useCluster();
const own = join(import.meta.dirname, '../fixtures/crds');
const files = [own, process.env.LINGER_EXTRA_CRDS || []]
  .flat()
  .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))
  .filter((file) => /\.ya?ml$/.test(file));

/** Installs the CRDs in a text, less CEL and conversion, which only a server with webhooks could judge. */
async function install(text) {
  const workspace = new LintWorkspace();
  workspace.set('/crd.yaml', text);
  const definitions = parseAllDocuments(text)
    .map((document) => document.toJS())
    .filter((each) => each?.kind === 'CustomResourceDefinition');
  for (const each of definitions) {
    const stripped = JSON.stringify(each, (key, value) =>
      key === 'x-kubernetes-validations' ? undefined : value,
    );
    const definition = JSON.parse(stripped);
    delete definition.spec.conversion;
    await cluster.installCrd(definition);
  }
  const offered = workspace.crds.types().map(({ apiVersion, kind }) => `${apiVersion} ${kind}`);
  const served = definitions.flatMap(({ spec }) =>
    spec.versions.filter((each) => each.served).map(({ name }) => `${spec.group}/${name} ${spec.names.kind}`),
  );
  expect(offered.sort()).toEqual(served.sort());
  return { facts: workspace.factsFor('/manifest.yaml', ''), specs: definitions.map(({ spec }) => spec) };
}

async function judge(facts, spec, manifest) {
  const text = JSON.stringify(manifest, null, 1);
  const documents = readDocuments(text);
  const report = checkYaml(text, documents, facts);
  expect(report.checked).toBe(1);
  const ours = report.findings.filter(
    ({ rule, severity }) => rule.startsWith('yaml-') && severity !== 'hint',
  );
  const scope = spec.scope === 'Namespaced' ? 'namespaces/default/' : '';
  const path = `/apis/${manifest.apiVersion}/${scope}${spec.names.plural}?dryRun=All&fieldValidation=Strict`;
  const { status, body } = await cluster.request('POST', path, { body: manifest }).catch((error) => {
    // An older server panics on some invalid manifests, and hangs up.
    if (error.code !== 'ECONNRESET') throw error;
    return { status: 500, body: { message: error.message } };
  });
  const accepted = status === 201;
  const disagreement =
    accepted === (ours.length === 0)
      ? []
      : [
          `server: ${accepted ? 'accepts' : body.message}; we: ${ours[0]?.message ?? 'accept'}; ${JSON.stringify(manifest).slice(0, 400)}`,
        ];
  return { ours, accepted, body, disagreement, root: documents[0].manifests[0].root };
}

/** Metadata is the server's to fill in, in an embedded resource too. */
const comparable = (value) =>
  JSON.parse(JSON.stringify(value, (key, each) => (key === 'metadata' ? undefined : each)));

test.for(files.map((file) => [basename(file), file]))(
  'agrees on manifests of %s',
  { timeout: 600_000 },
  async ([, file]) => {
    const { facts, specs } = await install(readFileSync(file, 'utf8'));
    const generate = generator(1);
    const tally = { accepted: 0, refused: 0 };
    const disagreements = [];
    for (const spec of specs)
      for (const version of spec.versions) {
        const type = { apiVersion: `${spec.group}/${version.name}`, kind: spec.names.kind };
        const amount = !version.served ? 2 : version.storage ? (file.startsWith(own) ? 600 : 200) : 40;
        const manifests = Array.from({ length: amount }, (_, n) =>
          generate(type, version.schema.openAPIV3Schema, n % 5 > 0),
        );
        await pLimit(4).map(manifests, async (manifest) => {
          const { accepted, body, disagreement, root } = await judge(facts, spec, manifest);
          tally[accepted ? 'accepted' : 'refused']++;
          disagreements.push(...disagreement);
          // Another version comes back through the storage version's schema.
          if (!accepted || disagreement.length > 0 || !version.storage) return;
          const { value } = admit(root, facts.schema(type).schema, false);
          expect
            .soft(comparable(value.spec ?? null), JSON.stringify(manifest))
            .toEqual(comparable(body.spec ?? null));
        });
      }
    console.log(basename(file), tally);
    expect(disagreements).toEqual([]);
    expect(Math.min(tally.accepted, tally.refused)).toBeGreaterThan(20);
  },
);

test('agrees on each odd value in each field', { timeout: 600_000 }, async () => {
  const { facts, specs } = await install(readFileSync(join(own, 'gadget.yaml'), 'utf8'));
  const fields = Object.keys(specs[0].versions[0].schema.openAPIV3Schema.properties.spec.properties);
  const specsToTry = fields.flatMap((field) => ODD_VALUES.map((value) => ({ [field]: value })));
  const results = await pLimit(4).map(specsToTry, (spec) =>
    judge(facts, specs[0], { apiVersion: 'example.org/v1', kind: 'Gadget', metadata: { name: 'a' }, spec }),
  );
  expect(results.flatMap(({ disagreement }) => disagreement)).toEqual([]);
});

test('agrees on each string in each format', async () => {
  const formats =
    `bsonobjectid byte cidr creditcard date date-time duration email hexcolor hostname ipv4 ipv6 isbn isbn10 isbn13
    k8s-long-name k8s-short-name mac password rgbcolor ssn uri uuid uuid3 uuid4 uuid5 made-up`.split(/\s+/);
  const properties = Object.fromEntries(
    formats.map((format) => [format, { type: 'array', items: { type: 'string', format } }]),
  );
  const { facts, specs } = await install(
    JSON.stringify(crd({ kind: 'Format', spec: { type: 'object', properties } })),
  );
  for (const format of formats) {
    const manifest = {
      apiVersion: 'example.com/v1',
      kind: 'Format',
      metadata: { name: 'a' },
      spec: { [format]: STRINGS },
    };
    const { ours, body } = await judge(facts, specs[0], manifest);
    const acceptedBy = (causes) =>
      STRINGS.filter((_, n) => !causes.some(({ field }) => field === `spec.${format}[${n}]`));
    expect.soft(acceptedBy(ours), format).toEqual(acceptedBy(body.details?.causes ?? []));
  }
});

test('reads JSON objects that follow each other, as kubectl does', async () => {
  const objects = ['a', 'b', 'c'].map((name) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name },
  }));
  const input = objects.map((each, indent) => `${JSON.stringify(each, null, indent)}\n`).join('');
  const { stdout } = await cluster.kubectl(['create', '--dry-run=server', '-o', 'name', '-f', '-'], {
    input,
  });
  const ours = readDocuments(input).map(
    ({ manifests }) => `configmap/${toJson(manifests[0].root).metadata.name}`,
  );
  expect(ours).toEqual(stdout.trim().split('\n'));
});

test('reads YAML as kubectl does', async () => {
  await cluster.installCrd({ kind: 'Scalar' });
  const scalars =
    `y Y yes Yes YES yEs n No off OFF oFF on true True tRUE ~ null Null nULL 0 -0 +1 010 0644 089 0o10 0O10 0x1F -0x1f 0b11 -0b11 1_000 _1 1_ 0x
    1e3 1E+3 1. .5 -.5 ._5 .5_0 1.0 1_0.5 . e3 + 123e4567 1e-999 12:30 2024-02-29 2024-02-29T12:00:00Z 1.2.3 9007199254740993 9223372036854775808 99999999999999999999
    .Nan inf = "off" '010' "a\\tb"`.split(/\s+/);
  const text = `apiVersion: example.com/v1
kind: Scalar
metadata: {name: a}
spec:
  values:
${scalars.map((scalar) => `  - ${scalar}`).join('\n')}
  tagged: [!!str off, !!int "3", !!float 1, !!bool "yes", !custom 5]
  keys: {on: 1, n: 2, 010: 3, 1.5: 4, "<<": 5}
  twice: 1
  twice: 2
  base: &base {a: 1, b: 1}
  other: &other {a: 3, c: 3}
  before: {<<: *base, a: 2}
  after: {a: 2, <<: *base}
  several: {<<: [*base, *other]}
  block: |
    off
  folded: >-
    a
    b
  brackets: [
  1, {a: b},
  2
  ]
  braces: {
    a: 1
}
  tight: "a"#comment
  words: [two
  words, "and
  more"] # [
${Array.from({ length: 30 }, (_, n) => `  wrapped${n}: 'line ${n}\n  goes on'`).join('\n')}
  paragraphs: 'it''s one  

  and "two": #
at the margin' # it's a comment
  escaped: "a \\" b\\
  c\\\\
  \\ d"
  inList:
  - 'a
  - b'
  - "key": |
      text
    next: 'a
    b'
    last: |
     text
`;
  const { stdout, stderr } = await cluster.kubectl(['create', '--dry-run=server', '-o', 'json', '-f', '-'], {
    input: text,
  });
  expect(stderr).toBe('');
  const [{ error, manifests }] = readDocuments(text);
  expect(error).toBeUndefined();
  expect(comparable(toJson(manifests[0].root).spec)).toEqual(JSON.parse(stdout).spec);
});
