// Audit events shaped as the API server writes them, for what a real server cannot be made to log on demand.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_SETTINGS } from '../../../src/model/settings.ts';
import { privateFolder } from '../../../src/store/home.ts';
import { FileSource } from '../../../src/watch/file-source.ts';
import type { Json } from '../../lab/http.ts';

let clock = Date.UTC(2026, 0, 1);

export function widget(version: number, metadata: object = {}, rest: object = {}): Json {
  return {
    apiVersion: 'example.com/v1',
    kind: 'Widget',
    metadata: { name: 'a', namespace: 'shop', uid: 'uid-a', resourceVersion: String(version), ...metadata },
    spec: { size: version },
    ...rest,
  };
}

/** Each event is 10 ms after the last. `ref` adds to its objectRef. */
export function event(verb: string, responseObject?: Json, { ref, ...rest }: Json = {}): Json {
  clock += 10;
  const isStatus = responseObject?.kind === 'Status';
  return {
    kind: 'Event',
    apiVersion: 'audit.k8s.io/v1',
    level: responseObject ? 'RequestResponse' : 'Metadata',
    auditID: `id-${clock}`,
    stage: 'ResponseComplete',
    requestURI: '/apis/example.com/v1/namespaces/shop/widgets',
    verb,
    user: { username: 'ops' },
    userAgent: 'manager/v0.0.0 (linux/amd64)',
    objectRef: {
      resource: 'widgets',
      namespace: 'shop',
      name: responseObject?.metadata?.name ?? 'a',
      apiGroup: 'example.com',
      apiVersion: 'v1',
      ...ref,
    },
    responseStatus: isStatus ? { code: 200, ...responseObject } : { code: 200 },
    responseObject,
    requestReceivedTimestamp: new Date(clock - 5).toISOString(),
    stageTimestamp: new Date(clock).toISOString(),
    ...rest,
  };
}

export function status(code: number, reason: string, details: object = { name: 'a', kind: 'widgets' }): Json {
  return {
    kind: 'Status',
    apiVersion: 'v1',
    status: code < 300 ? 'Success' : 'Failure',
    reason,
    code,
    details,
  };
}

/** The creation of the CRD of Widgets. */
export function definition(statusSubresource: boolean): Json {
  const versions = [{ name: 'v1', subresources: statusSubresource ? { status: {} } : {} }];
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'widgets.example.com', uid: 'uid-crd', resourceVersion: '1' },
    spec: { group: 'example.com', names: { plural: 'widgets', kind: 'Widget' }, versions },
  };
  const ref = { resource: 'customresourcedefinitions', apiGroup: 'apiextensions.k8s.io', namespace: '' };
  return event('create', crd, { ref });
}

export function open(lines: Json[]): Promise<FileSource> {
  return openFile(
    lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join(''),
  );
}

export async function openFile(content: string | Buffer): Promise<FileSource> {
  const path = join(privateFolder('files'), `${crypto.randomUUID()}.log`);
  writeFileSync(path, content);
  const source = new FileSource(path, {
    id: path,
    settings: DEFAULT_SETTINGS,
    emit: () => {},
  });
  await source.loaded;
  return source;
}

export function story(source: FileSource): string[] {
  return [...source.history.allRows(undefined)].map(
    ({ object, phrases, inferred }) => `${object.uid}: ${phrases.join('; ')}${inferred ? ' (inferred)' : ''}`,
  );
}
