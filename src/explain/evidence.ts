// What a recording needs besides its subject, so that a reader with no cluster reaches the same causes.
import type { Finding } from '../model/findings.ts';
import { textAt } from '../model/json.ts';
import { kindKey, type KubeObject, type ObjectRef } from '../model/objects.ts';
import { RoundFacts } from './facts.ts';
import { Probes } from './dry-run-results.ts';
import { Reads } from './reads.ts';
import { roundOf } from './pass.ts';
import { Trace } from './trace.ts';
import type { Source } from '../watch/source.ts';

const RBAC = 'rbac.authorization.k8s.io';
const MOST_OBJECTS = 500;
/** No cause rests on what these hold, and it may be private. */
const DATA_KINDS = ['Secret', 'ConfigMap'];

/** The latest state of what the causes of these objects name, and the role behind each binding among that. */
export async function evidenceFor(
  source: Source,
  uids: Iterable<string>,
  signal?: AbortSignal,
): Promise<KubeObject[]> {
  const named = new Map<string, ObjectRef>();
  const visit = ({ object, evidence, causes = [] }: Finding): void => {
    for (const ref of [...evidence.map((each) => each.object), object])
      if (ref && !DATA_KINDS.includes(kindKey(ref))) named.set(ref.uid, ref);
    causes.forEach(visit);
  };
  for (const uid of uids) source.explanation(uid)?.findings.forEach(visit);
  // Thousands of objects may wait on one controller, and it is the controller that must fit.
  const waits = ({ uid }: ObjectRef): number => Number(source.index.get(uid)?.deletion !== undefined);
  const refs = [...named.values()].sort((a, b) => waits(a) - waits(b)).slice(0, MOST_OBJECTS);

  const reads = source.cluster && new Reads(source.cluster, signal);
  const facts = new RoundFacts(
    roundOf(source, { reads, probes: new Probes(), background: false }),
    new Trace(),
  );
  const whole = async (ref: ObjectRef): Promise<(KubeObject | null | undefined)[]> => {
    const object = await facts.get(kindKey(ref), ref.namespace, ref.name);
    if (object?.metadata.uid !== ref.uid) return [];
    if (!kindKey(ref).endsWith(`RoleBinding.${RBAC}`)) return [object];
    const [kind = '', name = ''] = ['kind', 'name'].map((key) => textAt(object, 'roleRef', key));
    return [object, await facts.get(`${kind}.${RBAC}`, kind === 'Role' ? ref.namespace : '', name)];
  };
  const found = (await Promise.all(refs.map(whole))).flat().flatMap((object) => object ?? []);
  signal?.throwIfAborted();
  return [...new Map(found.map((object) => [object.metadata.uid, object])).values()];
}
