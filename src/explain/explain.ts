import type { Explanation, Finding } from '../model/findings.ts';
import { refOf, toRef, type KubeObject, type ObjectRef } from '../model/objects.ts';
import { foldSkipped } from '../model/skipped.ts';
import { causesOf } from '../rules/causes.ts';
import { RoundFacts } from './facts.ts';
import type { Round } from './pass.ts';
import { Trace } from './trace.ts';

export interface Explained extends Explanation {
  trace: Trace;
}

export interface ExplainOptions {
  trace?: Trace;
  /** The kubeconfig that the user named, which commands must name too. */
  kubeconfig?: string;
}

/** Undefined for an object that has gone. */
export async function explainRef(
  round: Round,
  ref: ObjectRef,
  options: ExplainOptions = {},
): Promise<Explained | undefined> {
  const { trace = new Trace() } = options;
  const object = await new RoundFacts(round, trace).objectOf(ref);
  return object && { ...(await explainObject(round, object, { ...options, trace })), object: toRef(ref) };
}

export async function explainObject(
  round: Round,
  object: KubeObject,
  options: ExplainOptions = {},
): Promise<Explained> {
  const { trace = new Trace(), kubeconfig } = options;
  const findings = aimed(await causesOf(new RoundFacts(round, trace), object), round, kubeconfig);
  return { object: refOf(object), findings, skipped: foldSkipped(trace.skipped.values()), trace };
}

/** Points each command at this cluster, and takes out what cannot be done from here. */
export function aimed(findings: Finding[], round: Round, kubeconfig?: string): Finding[] {
  const { reads, readOnly } = round.setting;
  const where = reads && [
    '--context',
    reads.cluster.client.context,
    ...(kubeconfig ? ['--kubeconfig', kubeconfig] : []),
  ];
  return findings.map((finding) => ({
    ...finding,
    ...(finding.fixes && {
      fixes: finding.fixes.map(({ text, command, write, logs }) => ({
        text,
        ...(command &&
          where &&
          !(readOnly && command[0] === 'linger') && { command: [...command, ...where] }),
        ...(write && !readOnly && { write }),
        ...(logs && reads && { logs }),
      })),
    }),
    ...(finding.causes && { causes: aimed(finding.causes, round, kubeconfig) }),
  }));
}
