// What a recording needs besides its subject, so that a reader with no cluster reaches the same causes.
import { everyFinding } from '../model/causes.ts';
import { textAt } from '../model/json.ts';
import { kindKey, type KubeObject, type ObjectRef } from '../model/objects.ts';
import { PassFacts } from './facts.ts';
import { ExplainPass } from './pass.ts';
import { Trace } from './trace.ts';
import type { ExplainedSource } from './tracker.ts';

const RBAC = 'rbac.authorization.k8s.io';
const MAX_OBJECTS = 500;
/** No cause depends on what these hold, and it may be private. */
const DATA_KINDS = ['Secret', 'ConfigMap'];

/** The latest state of what the causes of these objects name, and the role behind each binding among that. */
export async function evidenceFor(
  { source, causes: tracker }: ExplainedSource,
  uids: Iterable<string>,
  signal?: AbortSignal,
): Promise<KubeObject[]> {
  const named = new Map<string, ObjectRef>();
  for (const uid of uids)
    for (const { object, evidence } of everyFinding(tracker.of(uid)?.findings ?? []))
      for (const ref of [...evidence.map((each) => each.object), object])
        if (ref && !DATA_KINDS.includes(kindKey(ref))) named.set(ref.uid, ref);
  // Thousands of objects may wait on one controller, and it is the controller that must fit.
  const waits = ({ uid }: ObjectRef): number => Number(source.index.get(uid)?.deletion !== undefined);
  const refs = [...named.values()].sort((a, b) => waits(a) - waits(b)).slice(0, MAX_OBJECTS);

  const facts = new PassFacts(new ExplainPass(tracker.scope(signal)), new Trace());
  const readWithRole = async (ref: ObjectRef): Promise<(KubeObject | null | undefined)[]> => {
    const object = await facts.get(kindKey(ref), ref.namespace, ref.name);
    if (object?.metadata.uid !== ref.uid) return [];
    if (!kindKey(ref).endsWith(`RoleBinding.${RBAC}`)) return [object];
    const [kind = '', name = ''] = ['kind', 'name'].map((key) => textAt(object, 'roleRef', key));
    return [object, await facts.get(`${kind}.${RBAC}`, kind === 'Role' ? ref.namespace : '', name)];
  };
  const found = (await Promise.all(refs.map(readWithRole))).flat().flatMap((object) => object ?? []);
  signal?.throwIfAborted();
  return [...new Map(found.map((object) => [object.metadata.uid, object])).values()];
}
