import { LingerError } from '../model/errors.ts';
import type { ObjectRef } from '../model/objects.ts';
import { listNames } from '../text/format.ts';
import { objectsNamed } from './find.ts';
import type { Source } from './source.ts';

/** The object that has a name now, else the last one that had it. It never picks among the namesakes of several namespaces. */
export function findOne(source: Source, type: string, namespace: string, name: string): ObjectRef {
  const objects = objectsNamed(source, type, namespace, name);
  const namespaces = [...new Set(objects.map((object) => object.namespace))].sort();
  if (namespaces.length === 1) return objects[0];
  throw new LingerError(
    'bad-input',
    `${type}/${name} is in more than one namespace: ${listNames(namespaces, 10)}. Give the namespace.`,
  );
}
