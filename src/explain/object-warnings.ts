import type { Finding } from '../model/findings.ts';
import { apiVersionOf, isCustomGroup, type KubeObject, type ResourceType } from '../model/objects.ts';
import { isSecret } from '../model/secrets.ts';
import { isMuted, objectWarnings } from '../rules/warnings.ts';
import { readSchema, type ExplainScope } from './scope.ts';
import type { Trace } from './trace.ts';

/** The warnings that objects of one kind show by themselves, with no history. `partial` ones are metadata only. */
export async function checkObjects(
  scope: ExplainScope,
  { type, objects, partial }: { type: ResourceType; objects: KubeObject[]; partial: boolean },
  trace: Trace,
): Promise<Finding[]> {
  const schema =
    !partial && objects.length > 0 && isCustomGroup(type.group)
      ? await readSchema(scope, type, `Defaults in ${apiVersionOf(type)}`, trace)
      : undefined;
  const { settings, now } = scope;
  return objects
    .flatMap((object) =>
      objectWarnings({ object, partial: partial || isSecret(object), schema, now, settings }),
    )
    .filter((finding) => !isMuted(finding, settings));
}
