import type { Site } from './effects.ts';
import { declarationOf } from './resolve.ts';
import type { Source, Sources } from './sources.ts';
import type { TypeDeclaration } from './types.ts';

/** A type of the workspace that controller-gen makes a CRD from, and that has a status. */
export interface RootType {
  source: Source;
  declared: TypeDeclaration;
  /** `unclear` if a marker is near the type, but not where controller-gen is known to read it. */
  subresource: 'marked' | 'missing' | 'unclear';
}

export const SUBRESOURCE_MARKER = 'kubebuilder:subresource:status';

/** The root type of a variable. */
export function rootTypeOf(sources: Sources, { source, fn }: Site, object: string): RootType | undefined {
  const type = fn.variables.typeOf(object);
  const found = type && declarationOf(sources, source, type);
  if (found?.declared.type.kind !== 'struct') return undefined;
  const { markers, span } = found.declared;
  if (!found.declared.type.fields.some(({ json }) => json === 'status')) return undefined;
  if (markers.some((marker) => marker.startsWith(SUBRESOURCE_MARKER)))
    return { ...found, subresource: 'marked' };
  if (!markers.some((marker) => /^kubebuilder:object:root(:?=true)?$/.test(marker))) return undefined;
  const { text } = found.source;
  const above = text.slice(text.lastIndexOf('\n}', span.start) + 1, span.start);
  return { ...found, subresource: above.includes(`+${SUBRESOURCE_MARKER}`) ? 'unclear' : 'missing' };
}
