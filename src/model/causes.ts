// Reading a tree of findings: its root causes, and which objects have the same ones.
import { lessSureOf } from './confidence.ts';
import type { Confidence, Evidence, Finding } from './findings.ts';
import { isForcing } from './fixes.ts';
import { kindKey, labelOf, qualifiedName, type ObjectRef } from './objects.ts';
import { uniqueBy } from './unique.ts';

/** Each finding, followed by its causes at any depth. */
export function everyFinding(findings: readonly Finding[]): Finding[] {
  return findings.flatMap((finding) => [finding, ...everyFinding(finding.causes ?? [])]);
}

function endsOf(findings: readonly Finding[], limit: Confidence): Finding[] {
  return findings.flatMap((finding) => {
    const confidence = lessSureOf(limit, finding.confidence);
    return finding.causes?.length ? endsOf(finding.causes, confidence) : { ...finding, confidence };
  });
}

/**
 * The causes that have no cause of their own, each once. Where only one can be shown, it is the first.
 * Each is only as certain as the weakest link of its chain.
 */
export function rootCauses(findings: readonly Finding[]): Finding[] {
  const roots = endsOf(findings, 'confirmed').filter(({ severity }) => severity === 'cause');
  return uniqueBy(roots, (root) => `${root.rule} ${root.message} ${quotedError(root)}`);
}

export interface Group<Member> {
  /** What the members share, as text. */
  key: string;
  members: [Member, ...Member[]];
}

function groupBy<Member>(members: Iterable<Member>, keyOf: (member: Member) => string): Group<Member>[] {
  return [...Map.groupBy(members, keyOf)].map(([key, alike]) => ({
    key,
    members: alike as Group<Member>['members'],
  }));
}

/**
 * Groups objects whose findings all say the same, so that the first can be shown for all. The objects of a long chain
 * need only have the same root causes. The order is kept.
 */
export function groupByFindings<Member>(
  objects: Iterable<Member>,
  findingsOf: (object: Member) => readonly Finding[],
): Group<Member>[] {
  return groupBy(objects, (object) => {
    const findings = findingsOf(object);
    return isShortened(findings) ? `chain ${signatureOf(rootCauses(findings))}` : signatureOf(findings);
  });
}

/** Whether the middle of a long chain is left out. */
export function isShortened(findings: readonly Finding[]): boolean {
  return findings.some(({ leftOut, causes = [] }) => leftOut !== undefined || isShortened(causes));
}

function signatureOf(findings: readonly Finding[]): string {
  return findings
    .map((finding) => {
      const { rule, message, confidence, finalizer, causes = [] } = finding;
      return [rule, message, confidence, finalizer, quotedError(finding), `(${signatureOf(causes)})`].join(
        ' ',
      );
    })
    .join('\n');
}

/** The first error that a cause quotes. One reason, such as `ReconcileError`, can stand for very different errors. */
export function quotedError({ severity, evidence, object }: Finding): string {
  return severity === 'cause' ? errorPattern(evidence.map(quoteIn).find(Boolean) ?? '', object) : '';
}

/** The words of a controller or of the API server, if the evidence has any. */
export function quoteIn({ text }: Evidence): string | undefined {
  return /: "(.*)"/s.exec(text)?.[1];
}

/** An error without what differs for each object that gets it: the object's name, and ids, addresses, times and counts. */
export function errorPattern(error: string, object: ObjectRef | undefined): string {
  const isOwn = (word: string): boolean =>
    [object?.name, object?.namespace].some(
      (name) => name && `-${word.replaceAll('.', '-')}-`.includes(`-${name.replaceAll('.', '-')}-`),
    );
  const isHttpError = (word: string): boolean => /^[45]\d\d$/.test(word);
  return error.replace(/\w([\w.-]*\w)?/g, (word) =>
    isOwn(word) || (/\d/.test(word) && !isHttpError(word)) ? '#' : word,
  );
}

/**
 * For showing findings to people: a cause that holds several finalizers of one object becomes one finding,
 * which has the fixes of all of them and no `finalizer`.
 */
export function mergeFinalizers(findings: readonly Finding[]): Finding[] {
  return groupBy(findings.entries(), ([position, finding]) => mergeKey(finding) ?? String(position)).map(
    ({ members }) => {
      const all = members.map(([, finding]) => finding);
      const { finalizer = '', ...first } = members[0][1];
      const causes = first.causes && { causes: mergeFinalizers(first.causes) };
      const finalizers = [...new Set(all.map((each) => each.finalizer))].join(', ');
      if (all.length === 1) return { ...members[0][1], ...causes };
      const named = first.message.includes(finalizer);
      return {
        ...first,
        message: first.message.replace(finalizer, () => finalizers),
        evidence: [
          ...(named ? [] : [{ text: `This holds the finalizers ${finalizers}` }]),
          ...uniqueTexts(all.flatMap(({ evidence }) => evidence)),
        ],
        fixes: uniqueTexts(all.flatMap(({ fixes = [] }) => fixes)).sort(
          (a, b) => Number(isForcing(a)) - Number(isForcing(b)),
        ),
        ...causes,
      };
    },
  );
}

function mergeKey(finding: Finding): string | undefined {
  const { rule, severity, message, confidence, object, finalizer, evidence, causes = [] } = finding;
  if (severity !== 'cause' || !finalizer) return undefined;
  const general = (text: string): string => text.replaceAll(finalizer, '');
  // A message about one finalizer, such as that it has no controller, is the same cause only with the same evidence.
  const details = message.includes(finalizer)
    ? evidence.map(({ text }) => general(text))
    : quotedError(finding);
  return JSON.stringify([
    rule,
    object?.uid,
    confidence,
    general(message),
    details,
    general(signatureOf(causes)),
  ]);
}

function uniqueTexts<Item extends { text: string; command?: string[] }>(items: Item[]): Item[] {
  return uniqueBy(items, ({ text, command }) => JSON.stringify([text, command]));
}

/**
 * An object that is created again and again has the same fault under each of its UIDs, and that is one fault.
 * `warnings` are oldest first, and the newest is kept.
 */
export function oncePerName(warnings: readonly Finding[]): Finding[] {
  return [...new Map(warnings.map((warning) => [faultOfName(warning), warning])).values()];
}

/** The same for one fault of one writer, on each object that has had a name. */
export function faultOfName({ object, rule, severity, field, finalizer, manager, message }: Finding): string {
  // Without a field or a finalizer, only the message tells one fault from another, such as two refusals.
  const about = (field ?? finalizer) ? [field, finalizer] : [errorPattern(message, object)];
  return JSON.stringify([object && [kindKey(object), qualifiedName(object)], rule, severity, manager, about]);
}

/** Groups the warnings of one rule about one field or finalizer of one kind: one bug in one controller. */
export function groupWarnings(warnings: readonly Finding[]): Group<Finding>[] {
  return groupBy(warnings, ({ object, rule, field = '', finalizer = '' }) =>
    [object && kindKey(object), rule, withoutListItems(field), finalizer].join(' '),
  );
}

/** `spec.ports[0].name` and `spec.ports[1].name` are one field of the kind: `spec.ports[].name`. */
export function withoutListItems(field: string): string {
  return field.replace(/\[[^\]"]*\]/g, '[]');
}

export function byObject(a: Finding, b: Finding): number {
  const [first = '', second = ''] = [a, b].map(({ object }) => object && labelOf(object));
  return first < second ? -1 : Number(first > second);
}
