// What a request asked for. An audit log has its body, but only the proxy of `linger run` has its content type.
import { listKey } from '../../model/diff.ts';
import type { Evidence } from '../../model/findings.ts';
import type { AuditedRequest } from '../../model/history.ts';
import { at, isList, isRecord, textAt, type Path } from '../../model/json.ts';
import { count, duration } from '../../text/format.ts';
import type { RefusalsInput } from '../warning-inputs.ts';
import { quote } from './finding-parts.ts';
import { isZero } from './zero-defaults.ts';

/** In an audit log, a merge patch with `apiVersion` and `kind` is treated as an apply, for which the rules assume less. */
export function styleOf({ verb, sent, proxied }: AuditedRequest): 'full-object' | 'json' | 'apply' | 'merge' {
  if (verb !== 'patch') return 'full-object';
  if (isList(sent)) return 'json';
  if (proxied) return proxied.contentType.includes('apply') ? 'apply' : 'merge';
  return textAt(sent, 'apiVersion') && textAt(sent, 'kind') ? 'apply' : 'merge';
}

/** People and operators use the Python and Node.js clients under the same name. An operator has a ServiceAccount, or is under `linger run`. */
export function isOperatorOnClientLibrary({
  writer: { manager = '', user = '' },
  proxied,
}: Pick<AuditedRequest, 'writer' | 'proxied'>): boolean {
  const isOperator = proxied !== undefined || user.startsWith('system:serviceaccount:');
  return isOperator && /^(openapi-generator|node-fetch)/i.test(manager);
}

export function requestEvidence({ verb, writer, proxied }: AuditedRequest, what: string): Evidence {
  const target = writer.subresource ? ` of /${writer.subresource}` : '';
  return {
    text: `${proxied ? 'Linger forwarded' : 'The audit log has'} the ${verb}${target}${writer.user ? ` by ${writer.user}` : ''}: ${what}.`,
  };
}

/** For each item of `list`, the matching item of `other`: by key, or by position if the lists have the same length. */
export function counterparts(list: unknown[], other: unknown[]): unknown[] {
  const key = listKey(list, other);
  if (key === undefined) return list.length === other.length ? other : [];
  const byKey = new Map(other.map((item) => [textAt(item, key), item]));
  return list.map((item) => byKey.get(textAt(item, key)));
}

/** The value in `body` of the field that `path` names in `object`. Their lists may be in a different order. */
export function valueFor(body: unknown, object: unknown, [step, ...rest]: Path): unknown {
  if (step === undefined) return body;
  const child = isList(body) && isList(object) ? at(counterparts(object, body), step) : at(body, step);
  return valueFor(child, at(object, step), rest);
}

/** Go adds and drops empty values by itself, and a null asks the server to drop the field. */
export function isEmpty(value: unknown): boolean {
  return isRecord(value)
    ? Object.values(value).every(isEmpty)
    : value === null || value === undefined || isZero(value);
}

/** Whether a client has retried more often than a healthy one needs to. A client that waits between retries makes fewer. */
export function keepsFailing({ count: times, spanMs }: RefusalsInput): boolean {
  return times >= 10 || (times >= 5 && spanMs >= 10_000);
}

export function refusalEvidence({ request, refusal, count: times, spanMs }: RefusalsInput): Evidence {
  const repeats = times > 1 ? ` ${count(times, 'time')} in ${duration(Math.max(1000, spanMs))}` : '';
  return requestEvidence(
    request,
    `it got ${refusal.code}${repeats}${refusal.message && `, with ${quote(refusal.message)}`}`,
  );
}
