// Which objects a record of the command's output is about. It picks none where it cannot tell namesakes apart.
import type { JsonRecord } from '../model/json.ts';
import { groupOf, isCustomGroup, type ObjectRef } from '../model/objects.ts';
import { objectsAmong } from '../store/run-rows.ts';
import { givesKind, mentionOf } from '../text/log-lines.ts';
import type { WritableSource } from '../watch/source.ts';

export interface Mention {
  source: WritableSource;
  object: ObjectRef;
  /** The record's time, by the source's clock. A time in whole seconds is moved up to the object's creation. */
  time: number;
  isSubject: boolean;
}

const WORD = /\w(?:[\w.-]*\w)?/g;
const MAX_WORDS = 200;
/** A record that names more objects than this is a list, and is about none of them. */
const MAX_NAMES = 5;

/**
 * Times are by this machine's clock. An object counts if it existed within `slackMs` of `time`. `earliest` is when the
 * record may have been written, if `go test` has held it back.
 */
export function mentionsIn(
  sources: readonly WritableSource[],
  { fields, text, time, earliest }: { fields: JsonRecord; text: string; time: number; earliest: number },
  slackMs: number,
): Mention[] {
  const words = [...new Set(text.match(WORD))].slice(0, MAX_WORDS);
  const all = sources.flatMap((source) => {
    const at = time + (source.cluster ? source.now() - Date.now() : 0);
    const from = (source.status.run?.envtest ? earliest : at) - slackMs;
    // The objects of an API server that has stopped were never deleted.
    if (source.now() < from) return [];
    return objectsAmong(source.history, words, from, at + slackMs).flatMap(({ since, ...object }) => {
      const mention = mentionOf(fields, text, object);
      return mention ? { source, object, time: Math.max(at, since), isSubject: mention === 'subject' } : [];
    });
  });
  const namespaces = all.map(({ object }) => object.namespace);
  const byName = Map.groupBy(
    all.filter(({ object }) => object.kind !== 'Namespace' || !namespaces.includes(object.name)),
    ({ object }) => `${object.namespace}/${object.name}`,
  );
  return byName.size > MAX_NAMES ? [] : [...byName.values()].flatMap((each) => onlyOne(each, text));
}

function onlyOne(namesakes: Mention[], text: string): Mention[] {
  const clues: ((mention: Mention) => boolean)[] = [
    ({ object }) => text.includes(object.uid),
    (mention) => !isChildOfNamesake(mention, namesakes),
    ({ object }) => givesKind(text, object),
  ];
  let left = namesakes;
  for (const fits of clues) if (left.length > 1 && left.some(fits)) left = left.filter(fits);
  return left.length === 1 ? left : [];
}

/** An operator gives its Pods and Secrets the name of their owner, and logs under the owner. */
function isChildOfNamesake({ source, object }: Mention, namesakes: Mention[]): boolean {
  if (isCustomGroup(groupOf(object.apiVersion))) return false;
  const owners =
    source.index.get(object.uid)?.owners ??
    source.history.latest(object.uid)?.object.metadata.ownerReferences;
  return namesakes.some((other) => owners?.some(({ uid }) => uid === other.object.uid));
}
