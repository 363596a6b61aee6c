import { resourcePath, type ApiRequest } from '../../kube/api.ts';
import { LingerError, messageOf } from '../../model/errors.ts';
import { isList, isRecord, parseJson, textAt, type JsonRecord, type Path } from '../../model/json.ts';
import { isCustomGroup, LAST_APPLIED, type KubeObject, type ResourceType } from '../../model/objects.ts';
import { claims, isDeployTool } from '../../model/ownership.ts';
import type { Schema } from '../../model/schema.ts';
import { isSecret } from '../../model/secrets.ts';
import type { ApplyPreview, Callout } from '../../protocol/preview.ts';
import { toYaml } from '../../text/yaml.ts';
import { assertWritable, type WriteDestination } from '../destination.ts';
import { typeAt } from '../target.ts';
import {
  recordOr,
  threeWayPatch,
  withLastApplied,
  withoutNulls,
  withPatchStrategies,
} from './apply-patch.ts';
import { calloutsOf, prunedIn, withoutUnknown } from './callouts.ts';

const CLIENT_SIDE = 'kubectl-client-side-apply';
const MAX_DRY_RUNS = 3;

interface ApplyMethod extends Pick<ApiRequest, 'body' | 'contentType'> {
  how: string;
  manager: string;
  serverSide: boolean;
  callouts?: Callout[];
}

export async function dryApply(
  destination: WriteDestination,
  given: JsonRecord,
  signal?: AbortSignal,
): Promise<ApplyPreview> {
  assertWritable(destination);
  const { cluster } = destination;
  const [apiVersion, kind, name] = [
    textAt(given, 'apiVersion'),
    textAt(given, 'kind'),
    textAt(given, 'metadata', 'name'),
  ];
  if (!apiVersion || !kind || !name)
    throw new LingerError(
      'bad-input',
      'To be applied, a manifest needs apiVersion, kind and metadata.name. Add what is missing.',
    );
  if (isSecret({ apiVersion, kind }))
    throw new LingerError(
      'refused',
      'Linger never reads or sends a Secret’s data, so it cannot preview one. Use kubectl diff.',
    );
  const type = await typeAt(cluster, { apiVersion, kind }, signal);
  const namespace = type.namespaced ? textAt(given, 'metadata', 'namespace') || cluster.client.namespace : '';
  const manifest = { ...given, metadata: { ...recordOr(given.metadata), namespace: namespace || undefined } };
  // Without a schema, most previews only word their callouts less exactly.
  const schema = await cluster.schema(type).then(
    (found) => found?.schema,
    () => undefined,
  );

  for (let attempt = 1; ; attempt++) {
    const live = await cluster.client.get(type, namespace, name, { signal });
    let applying = applyMethodFor(manifest, live, type, schema);
    const send = (): ReturnType<typeof cluster.client.request> =>
      cluster.client.request({
        method: live ? 'PATCH' : 'POST',
        path: resourcePath(type, namespace, live && name),
        query: {
          dryRun: 'All',
          fieldManager: applying.manager,
          fieldValidation: 'Warn',
          force: applying.serverSide ? 'true' : undefined,
        },
        contentType: applying.contentType,
        body: applying.body,
        signal,
      });
    const { body, warnings } = await send().catch((error: unknown) => {
      if (!schema || !messageOf(error).includes('field not declared in schema')) throw error;
      const { known, callouts } = withoutUnknown(manifest, schema);
      applying = { ...applying, body: known, callouts };
      return send();
    });
    const after = body as KubeObject;
    // A dry run keeps the resourceVersion that it started from, so a newer one means another client's write.
    const raced = live !== undefined && after.metadata.resourceVersion !== live.metadata.resourceVersion;
    if (raced && attempt < MAX_DRY_RUNS) continue;
    return {
      how:
        applying.how +
        (raced ? ' Another client keeps writing the object, so the diff may show its changes too.' : ''),
      before: live ? yamlForDiff(live) : '',
      after: yamlForDiff(after),
      callouts: [
        ...calloutsOf({ ...applying, manifest, live, after, schema }),
        ...(applying.callouts ?? []),
        ...prunedIn(warnings),
      ],
    };
  }
}

function applyMethodFor(
  manifest: JsonRecord,
  live: KubeObject | undefined,
  type: ResourceType,
  schema: Schema | undefined,
): ApplyMethod {
  const clientSide = { manager: CLIENT_SIDE, serverSide: false };
  if (!live)
    return {
      ...clientSide,
      how: 'Created, since the cluster has no such object.',
      body: withoutNulls(withLastApplied(manifest)),
    };
  const lastApplied = live.metadata.annotations?.[LAST_APPLIED];
  const manager = lastApplied ? undefined : applyManager(manifest, live);
  if (manager !== undefined) {
    const how = `Server-side apply as "${manager}", which manages the object.`;
    return { how, manager, serverSide: true, contentType: 'application/apply-patch+yaml', body: manifest };
  }
  let strategies: Schema | undefined;
  if (!isCustomGroup(type.group)) {
    if (!schema)
      throw new LingerError(
        'api',
        `The server did not give the schema that says how a ${type.kind} is merged. Try again, or use kubectl diff.`,
      );
    strategies = withPatchStrategies(schema, type.kind);
  }
  return {
    ...clientSide,
    how: lastApplied
      ? 'Client-side apply, since the object has a last-applied annotation.'
      : 'Client-side apply, as plain kubectl apply would do: the object has never been applied, so no field is removed.',
    contentType: `application/${strategies ? 'strategic-' : ''}merge-patch+json`,
    body: threeWayPatch(
      lastApplied ? parseApplied(lastApplied) : {},
      withLastApplied(manifest),
      live,
      strategies,
    ),
  };
}

function parseApplied(text: string): JsonRecord {
  try {
    return recordOr(parseJson(text));
  } catch {
    throw new LingerError(
      'bad-input',
      'The live object’s last-applied annotation is not JSON, so kubectl apply would fail too. Repair it with kubectl apply set-last-applied.',
    );
  }
}

/** Controllers apply too, to add a finalizer or a label. The manifest's manager is the one that owns most of its fields. */
function applyManager(manifest: JsonRecord, live: KubeObject): string | undefined {
  const paths = (value: unknown, path: Path): Path[] => {
    if (isList(value) && value.length > 0)
      return value.flatMap((item, index) => paths(item, [...path, index]));
    return isRecord(value) ? Object.keys(value).flatMap((key) => paths(value[key], [...path, key])) : [path];
  };
  const fields = paths(manifest, []);
  return (live.metadata.managedFields ?? [])
    .filter((entry) => entry.operation === 'Apply' && !entry.subresource)
    .map((entry) => {
      const { manager = '' } = entry;
      const owned = fields.filter((path) => claims(entry, live, path)).length;
      return {
        manager,
        score: owned + (isDeployTool(manager) ? 0.5 : 0) + (claims(entry, live, ['spec']) ? 0.25 : 0),
      };
    })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)[0]?.manager;
}

/** The last-applied annotation repeats every change on one unreadable line, so it is left out too. */
function yamlForDiff(object: KubeObject): string {
  const kept = Object.entries(object.metadata.annotations ?? {}).filter(([key]) => key !== LAST_APPLIED);
  const annotations = kept.length > 0 ? Object.fromEntries(kept) : undefined;
  return toYaml({ ...object, metadata: { ...object.metadata, annotations, managedFields: undefined } });
}
