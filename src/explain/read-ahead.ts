// On a distant cluster each read costs a round trip, so a scan starts those for the causes while it is still listing.
import { isCustomGroup, kindKey, resourceName, type KubeObject, type ResourceType } from '../model/objects.ts';
import { KIND } from '../rules/cause-context.ts';
import { leaderLeases } from '../rules/controller/leases.ts';
import { readRbac } from '../rules/controller/rbac.ts';
import { webhooksOf } from '../rules/shared/webhooks.ts';
import { PassFacts } from './facts.ts';
import { ExplainPass } from './pass.ts';
import type { ExplainScope } from './scope.ts';
import { Trace } from './trace.ts';

/** The reads for more objects are better shared, which is possible only once all are known. */
const MAX_OBJECTS = 10;

/** Returns a function to call with each page. `scope.reads` keeps the answers, and the failures, for the rules. */
export function readAhead(scope: ExplainScope): (page: KubeObject[], type: ResourceType) => void {
  const facts = new PassFacts(new ExplainPass(scope), new Trace());
  let left = MAX_OBJECTS;
  return (page, type) => {
    if (!isCustomGroup(type.group)) return;
    for (const { metadata } of page) {
      if (!metadata.deletionTimestamp || left-- <= 0) continue;
      const { namespace = '', name } = metadata;
      void Promise.allSettled([
        facts.get(kindKey(type), namespace, name),
        facts.getMetadata(KIND.crd, '', resourceName(type)),
        namespace ? facts.getMetadata('Namespace', '', namespace) : undefined,
        readRbac(facts, namespace),
        leaderLeases(facts, namespace),
        webhooksOf(facts),
      ]);
    }
  };
}
