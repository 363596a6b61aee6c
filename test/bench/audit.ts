// Time and peak memory of `linger history` on a generated audit log. Usage: node test/bench/audit.ts [MEGABYTES]
import { spawnSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cliPath } from '../lab/cli.ts';

const OBJECTS = 20_000;

/** Status updates at level RequestResponse, with two reads for each, over objects of about 2.5 KB. */
function* events(): Generator<object> {
  const settings = Object.fromEntries(
    Array.from({ length: 40 }, (_, n) => [`setting${n}`, `the value of setting ${n}`]),
  );
  const claims = Object.fromEntries(Object.keys(settings).map((key) => [`f:${key}`, {}]));
  const managedFields = [{ manager: 'kubectl', operation: 'Update', fieldsV1: { 'f:spec': claims } }];
  for (let n = 0; ; n++) {
    const name = `w${n % OBJECTS}`;
    const object = (version: number) => ({
      apiVersion: 'example.com/v1',
      kind: 'Widget',
      metadata: {
        name,
        namespace: 'shop',
        uid: `uid-${name}`,
        resourceVersion: String(version),
        finalizers: ['example.com/cleanup'],
        managedFields,
      },
      spec: settings,
      status: { handled: n },
    });
    const common = {
      kind: 'Event',
      apiVersion: 'audit.k8s.io/v1',
      auditID: crypto.randomUUID(),
      stage: 'ResponseComplete',
      requestURI: `/apis/example.com/v1/namespaces/shop/widgets/${name}`,
      user: { username: 'system:serviceaccount:ops:operator' },
      userAgent: 'manager/v0.0.0',
      objectRef: {
        resource: 'widgets',
        namespace: 'shop',
        name,
        apiGroup: 'example.com',
        apiVersion: 'v1',
        subresource: 'status',
      },
      responseStatus: { code: 200 },
      stageTimestamp: new Date(Date.UTC(2026, 0, 1) + n * 20).toISOString(),
    };
    const read = { ...common, level: 'Metadata', verb: 'get' };
    yield* [read, read];
    yield {
      ...common,
      level: 'RequestResponse',
      verb: 'update',
      requestObject: object(n),
      responseObject: object(n + OBJECTS),
    };
  }
}

export function benchAudit(megabytes = 1024) {
  const folder = mkdtempSync(join(tmpdir(), 'linger-audit-'));
  try {
    const log = join(folder, 'audit.log');
    const file = openSync(log, 'w');
    let [bytes, lines] = [0, 0];
    for (const event of events()) {
      bytes += writeSync(file, `${JSON.stringify(event)}\n`);
      if (++lines % 3 === 0 && bytes >= megabytes * 2 ** 20) break;
    }
    closeSync(file);
    const probe = join(folder, 'usage.cjs');
    writeFileSync(
      probe,
      `process.on('exit', () => require('node:fs').writeSync(2, JSON.stringify(process.resourceUsage())));`,
    );
    const started = performance.now();
    const args = ['--require', probe, cliPath, 'history', log, 'widget/w0', '-o', 'json'];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8' });
    const seconds = (performance.now() - started) / 1000;
    const writes = lines / 3;
    if (status !== 0 || JSON.parse(stdout).changes.length !== Math.ceil(writes / OBJECTS))
      throw new Error(`linger history misread the log:\n${stderr}`);
    const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr);
    return {
      megabytes,
      lines,
      writes,
      seconds: Math.round(seconds),
      cpuSeconds: Math.round((userCPUTime + systemCPUTime) / 1e6),
      peakMegabytes: Math.round(maxRSS / 1024),
    };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

if (import.meta.main) console.log(benchAudit(Number(process.argv[2] ?? 1024)));
