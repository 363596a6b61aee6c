// Runs the cause rules on one object. `why`, `scan`, the tree and a write's confirmation all get their causes here.
import type { Explanation, Finding } from '../model/findings.ts';
import { isForcing } from '../model/fixes.ts';
import { kindKey, refOf, toRef, type KubeObject, type ObjectRef } from '../model/objects.ts';
import { notReadyOf } from '../model/readiness.ts';
import { causesOf, causesOfReadError, liveObjectWarnings } from '../rules/causes.ts';
import { isMuted } from '../rules/warnings.ts';
import { foldWithCommands, lackedKind } from './collect-commands.ts';
import { PassFacts } from './facts.ts';
import type { ExplainPass } from './pass.ts';
import { factsFor } from './saved-facts.ts';
import type { ExplainScope } from './scope.ts';
import { Trace } from './trace.ts';

const NO_MANAGED_FIELDS = {
  what: 'Who wrote what, and when',
  reason:
    'The dump has objects with no managedFields. kubectl get prints them only with --show-managed-fields. A state that has no time of its own is then counted from the creation of its object.',
};

/** Takes the object from the history where it can, and reads it otherwise. Undefined for one that is gone. */
export async function explainRef(
  pass: ExplainPass,
  ref: ObjectRef,
  trace = new Trace(),
): Promise<Explanation | undefined> {
  const object = await new PassFacts(pass, trace).objectOf(ref);
  return object && { ...(await explainObject(pass, object, trace)), object: toRef(ref) };
}

/** As `explainRef`, but always asks the server, and so also finds why an object cannot be read. */
export async function explainAfterRead(
  pass: ExplainPass,
  ref: ObjectRef,
  trace: Trace,
): Promise<Explanation | undefined> {
  return (await explainIfUnreadable(pass, ref, trace)) ?? explainRef(pass, ref, trace);
}

/** Asks the server for the object. Undefined unless that fails, with a known cause. */
export async function explainIfUnreadable(
  pass: ExplainPass,
  ref: ObjectRef,
  trace = new Trace(),
): Promise<Explanation | undefined> {
  const read = trace.branch();
  await new PassFacts(pass, read).get(kindKey(ref), ref.namespace, ref.name);
  trace.merge(read);
  const [failure] = read.skipped.values();
  return failure && explainUnreadable(pass, ref, failure.reason, trace);
}

export async function explainObject(
  pass: ExplainPass,
  object: KubeObject,
  trace = new Trace(),
): Promise<Explanation> {
  const ref = refOf(object);
  const { dump, saved } = pass.scope.known ?? {};
  const readError = saved?.find('readError', ref.uid)?.value;
  const unreadable = typeof readError === 'string' && (await explainUnreadable(pass, ref, readError, trace));
  if (unreadable) return unreadable;
  const lacked = dump && !object.metadata.managedFields && lackedKind(dump, kindKey(ref), ref.namespace);
  if (lacked) for (const entry of [lacked, NO_MANAGED_FIELDS]) trace.skip(entry);
  const explaining = causesOf(factsFor(pass, trace), object);
  if (object.metadata.deletionTimestamp) return explanationOf(pass, ref, await explaining, trace);

  const [causes, warnings] = await Promise.all([explaining, liveWarnings(pass, ref, trace)]);
  const shown = causes.filter((finding) => !isMuted(finding, pass.scope.settings));
  // The index may have seen when the state began.
  const indexed = pass.scope.known?.index.get(ref.uid);
  const isIndexed = indexed?.resourceVersion === object.metadata.resourceVersion;
  const notReady = shown.some(({ severity }) => severity === 'cause')
    ? ((isIndexed ? indexed.notReady : undefined) ?? notReadyOf(object))
    : undefined;
  const explanation = explanationOf(pass, ref, shown, trace);
  return {
    ...explanation,
    findings: [...explanation.findings, ...warnings],
    ...(notReady && {
      notReady: { shownBy: notReady.shownBy, state: notReady.state, since: notReady.since },
    }),
  };
}

/** If the namespace of a live object is gone, nothing can change or delete the object properly. */
export async function liveWarnings(pass: ExplainPass, ref: ObjectRef, trace: Trace): Promise<Finding[]> {
  const found = await liveObjectWarnings({ facts: factsFor(pass, trace), ref });
  const warnings = found.filter((finding) => !isMuted(finding, pass.scope.settings));
  return withUsableFixes(warnings, pass.scope);
}

/** What stops a read can also stop the deletion. Undefined if `error` points to no such cause. */
export async function explainUnreadable(
  pass: ExplainPass,
  ref: ObjectRef,
  error: string,
  trace: Trace,
): Promise<Explanation | undefined> {
  const findings = await causesOfReadError({ facts: factsFor(pass, trace), ref }, error);
  if (findings.length === 0) return undefined;
  pass.scope.onAnswer?.('readError', ref.uid, { value: error, skipped: [] });
  trace.skip({
    what: 'The object itself',
    reason: 'It cannot be read, so whether it is terminating is not known.',
    failed: true,
  });
  return explanationOf(pass, ref, findings, trace);
}

function explanationOf(
  { scope }: ExplainPass,
  ref: ObjectRef,
  findings: Finding[],
  trace: Trace,
): Explanation {
  return {
    object: toRef(ref),
    findings: withUsableFixes(findings, scope),
    skipped: foldWithCommands(scope, trace.skipped.values()),
  };
}

/** Points each command at this cluster, and takes out what cannot be done in a file or a read-only context. */
export function withUsableFixes(findings: Finding[], scope: ExplainScope): Finding[] {
  const { reads, readOnly } = scope;
  const flags = reads?.cluster.contextFlags;
  return findings.map((finding) => ({
    ...finding,
    ...(finding.fixes && {
      fixes: finding.fixes.map(({ text, command, write, forces, logs }) => ({
        text,
        ...(command &&
          flags &&
          !(readOnly && command[0] === 'linger') && { command: [...command, ...flags] }),
        ...(write && !readOnly && { write }),
        ...(readOnly && isForcing({ text, write, forces }) && { forces: true as const }),
        ...(logs && reads && { logs }),
      })),
    }),
    ...(finding.causes && { causes: withUsableFixes(finding.causes, scope) }),
  }));
}
