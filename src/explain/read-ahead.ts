// On a distant cluster each read costs a round trip, so a scan starts those for the causes while it is still listing.
import {
  isCustomGroup,
  kindKey,
  resourceName,
  type KubeObject,
  type ResourceType,
} from '../model/objects.ts';
import { KIND } from '../rules/cause-context.ts';
import { leaderLeases } from '../rules/controller/leases.ts';
import { readRbac } from '../rules/controller/rbac.ts';
import { webhooksOf } from '../rules/shared/webhooks.ts';
import { PassFacts } from './facts.ts';
import { ExplainPass } from './pass.ts';
import type { ExplainScope } from './scope.ts';
import { Trace } from './trace.ts';

/** More objects of a kind, or the CRDs of more kinds, are better read with one list once all are known. */
const MAX_OBJECTS = 12;
const MAX_KINDS = 3;

/** Returns a function to call with each page. `scope.reads` keeps the answers, and the failures, for the rules. */
export function readAhead(scope: ExplainScope): (page: KubeObject[], type: ResourceType) => void {
  const facts = new PassFacts(new ExplainPass(scope), new Trace());
  const seenByKind = new Map<string, number>();
  return (page, type) => {
    const kind = kindKey(type);
    const terminating = isCustomGroup(type.group)
      ? page.filter(({ metadata }) => metadata.deletionTimestamp)
      : [];
    if (terminating.length === 0) return;
    const seen = (seenByKind.get(kind) ?? 0) + terminating.length;
    seenByKind.set(kind, seen);
    const objects = seen <= MAX_OBJECTS ? terminating : [];
    const isAmongFirstKinds = seenByKind.size <= MAX_KINDS;
    void Promise.allSettled([
      readRbac(facts, ''),
      leaderLeases(facts, ''),
      webhooksOf(facts),
      isAmongFirstKinds ? facts.getMetadata(KIND.crd, '', resourceName(type)) : undefined,
      ...objects.flatMap(({ metadata: { namespace = '', name } }) => [
        facts.get(kind, namespace, name),
        namespace && isAmongFirstKinds ? facts.getMetadata('Namespace', '', namespace) : undefined,
      ]),
    ]);
  };
}
