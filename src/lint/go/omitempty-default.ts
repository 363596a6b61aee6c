import { shorten } from '../../text/format.ts';
import type { LintFinding } from '../finding.ts';
import { defaultOf, excludesZero, isNonZero } from './markers.ts';
import { droppable, dropsZero, resolve } from './resolve.ts';
import type { Source, Sources } from './sources.ts';
import { fieldsIn, type GoField } from './types.ts';

const ZERO = { bool: 'false', number: '0', string: '""', slice: '[]', map: '{}' };

/** Hardly anybody asks for port 0, or for a timeout of 0, unless the type says that 0 is allowed. */
function mayMeanZero({ name, markers }: GoField): boolean {
  if (/Port(Number)?$/.test(name)) return false;
  const isTime = /(Timeout|Interval|(?<!Grace)Period)(In)?(Sec(ond)?s?|Ms|Millis(econds)?|Minutes)?$/.test(
    name,
  );
  return !isTime || markers.some((marker) => /:minimum:?=0$/i.test(marker));
}

function check(sources: Sources, source: Source, field: GoField): LintFinding | undefined {
  // controller-gen takes a default from a field only, never from its type.
  const given = defaultOf(field.markers);
  if (!given || field.omits.length === 0) return undefined;
  const { type, markers } = resolve(sources, source, field.type);
  const kind = droppable(type);
  if (!kind || !dropsZero(field, type) || !isNonZero(given.value, kind)) return undefined;
  if (excludesZero([...field.markers, ...markers], kind)) return undefined;

  const { start, end } = field.typeSpan;
  const written = shorten(source.text.slice(start, end), 60);
  const options = field.omits.map((omit) => omit.option).join(' and ');
  const value = shorten(given.value, 60);
  return {
    rule: 'go-omitempty-default',
    severity: kind === 'bool' || (kind === 'number' && mayMeanZero(field)) ? 'warning' : 'hint',
    message: `An explicit ${ZERO[kind]} in ${field.name} is reset to ${value} when Go code writes the object: with ${options} it is left out, and the API server fills in the default.`,
    confidence: 'confirmed',
    evidence: [
      { text: `+${shorten(given.marker, 100)} sets the default.` },
      { text: `${written} is not a pointer, so ${ZERO[kind]} cannot be told from unset.` },
    ],
    field: field.json,
    span: field.span,
    fixes: [
      { title: `Make ${field.name} a pointer (*${written})`, edits: [{ start, end: start, text: '*' }] },
      { title: `Drop ${options}`, edits: field.omits.map(({ start, end }) => ({ start, end, text: '' })) },
    ],
  };
}

/** A field whose zero value is dropped on write, and so replaced by a default that differs. */
export function omitemptyDefault(sources: Sources, source: Source): LintFinding[] {
  return [...source.facts.types.values()]
    .flatMap(({ type }) => fieldsIn(type))
    .flatMap((field) => check(sources, source, field) ?? []);
}
