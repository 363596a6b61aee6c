import type { SourceLink } from '../model/source-links.ts';
import { RULES } from './list.ts';

/** Each link from a live finding to Go source, with the lint rule that declares it. */
export const SOURCE_LINKS: readonly (SourceLink & { lintRule: string })[] = RULES.flatMap(
  ({ id, linkedFrom }) => (linkedFrom ? { ...linkedFrom, lintRule: id } : []),
);
