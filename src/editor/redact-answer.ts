import type { Finding } from '../model/findings.ts';
import { isList, isRecord } from '../model/json.ts';
import { maskFinding } from '../text/mask-findings.ts';
import { maskText } from '../text/mask-text.ts';

/** An answer of the engine with its secrets masked, so that it may leave the machine. */
export function redact(answer: unknown): unknown {
  if (typeof answer === 'string') return maskText(answer);
  if (isList(answer)) return answer.map(redact);
  if (!isRecord(answer)) return answer;
  const masked =
    'rule' in answer && 'evidence' in answer ? maskFinding(answer as unknown as Finding) : answer;
  return Object.fromEntries(
    Object.entries(masked).flatMap(([key, item]) => (key === 'write' ? [] : [[key, redact(item)]])),
  );
}
