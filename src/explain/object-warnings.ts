import { messageOf } from '../model/errors.ts';
import type { Finding } from '../model/findings.ts';
import { apiVersionOf, isCustomGroup, type KubeObject, type ResourceType } from '../model/objects.ts';
import { isSecret } from '../model/secrets.ts';
import { isMuted, objectWarnings } from '../rules/warnings.ts';
import type { ExplainScope } from './scope.ts';
import type { Trace } from './trace.ts';

/** The warnings that objects of one kind show by themselves, with no history. `partial` ones are metadata only. */
export async function checkObjects(
  { reads, settings }: ExplainScope,
  { type, objects, partial }: { type: ResourceType; objects: KubeObject[]; partial: boolean },
  trace: Trace,
): Promise<Finding[]> {
  const schema =
    !partial && objects.length > 0 && isCustomGroup(type.group)
      ? await reads?.cluster.schema(type).catch((error: unknown) => {
          trace.skip({ what: `Defaults in ${apiVersionOf(type)}`, reason: messageOf(error) });
          return undefined;
        })
      : undefined;
  const now = Date.now();
  return objects
    .flatMap((object) =>
      objectWarnings({ object, partial: partial || isSecret(object), schema, now, settings }),
    )
    .filter((finding) => !isMuted(finding, settings));
}
