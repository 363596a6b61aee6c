// The rows that a record of the command's output makes.
import { randomUUID } from 'node:crypto';
import { INJECTED, type LogDetail } from '../model/run.ts';
import { isSecret } from '../model/secrets.ts';
import { CANCELLED, CONFLICT, saysWait } from '../rules/controller/wording.ts';
import { CUT_CONNECTION } from '../rules/shared/injected.ts';
import { safeText, searchedText } from '../text/log-lines.ts';
import { ownTime, parseRecord, type LogRecord } from '../text/log-records.ts';
import type { WritableSource } from '../watch/source.ts';
import { mentionsIn } from './log-subjects.ts';

/** `Secret`, `secretName` or `v1.Secret{`, but not the kind `SealedSecret`, the name `secret-sync` or the file `secret.go`. */
const SECRET = /(?<![\w-])secret(s|_?(name|ref|data|key\w*))?(?![\w-]|\.(go|py|java)\b|\/\w+\.go\b)/i;
/** A Secret's data as Go or Python prints it, or a value that follows a name such as `dbSecret`. */
const SECRET_DATA =
  /secret(?: is)?[ :=]{0,3}(?:\{|map\[)|\bstring_?data\b|map\[string\]\[\](?:byte|uint8)|map\[[\w.-]+:\[\d+ \d/i;
/** What the API server says about a Secret without quoting it. */
const HARMLESS =
  /\bsecrets? "[\w./-]+" (not found|already exists|is forbidden: User "[^"]+" cannot \w+ resource "secrets" in API group ""( in the namespace "[\w-]+")?)/i;
const WITHHELD = '(not kept, since it names a Secret: see the output of the command)';
const NATURES = [new RegExp(INJECTED), CANCELLED, CONFLICT, CUT_CONNECTION];

/** Returns whether the record is about any object. `started` is when the command was. */
export function recordLogNotes(
  sources: readonly WritableSource[],
  record: LogRecord,
  { started, slackMs }: { started: number; slackMs: number },
): boolean {
  const parsed = parseRecord(record);
  const { fields, text, isError } = parsed;
  if (text === '') return false;
  const whole = searchedText(record, parsed);
  const time = timeOf(record, ownTime(record, fields), started);
  const times = { time: time ?? record.time, earliest: time ?? started };
  const mentions = mentionsIn(sources, { fields, text: whole, ...times }, slackMs);
  if (mentions.length === 0) return false;

  // Linger never reads a Secret's data, so it could not find that in the text.
  const namesSecret =
    SECRET.test(whole) || SECRET_DATA.test(text) || mentions.some(({ object }) => isSecret(object));
  const kept = namesSecret ? HARMLESS.exec(text)?.[0] : text;
  const note = {
    type: 'note',
    kind: 'log',
    key: `log ${randomUUID()}`,
    text: withNature(kept === undefined ? WITHHELD : safeText(kept), text),
    writer: {},
    // Without its words, a wait that is logged as an error would look like a failure.
    alarming: isError && (kept !== undefined || !saysWait(text)),
  } as const;
  for (const { source, object, time, isSubject } of mentions)
    if (!isSecret(object))
      source.record({ ...note, object, time, detail: { isSubject } satisfies LogDetail });
  return true;
}

/** Puts back the fixed words by which the rules know an error that is no failure, if `kept` has lost them. */
function withNature(kept: string, text: string): string {
  const [words] = NATURES.flatMap((nature) => nature.exec(text)?.[0] ?? []);
  return words === undefined || kept.includes(words) ? kept : `${kept} … ${words}`;
}

/** `go test` prints a package's output when it has ended. A time outside the run is in another zone, or from an old log. */
function timeOf({ time: arrived }: LogRecord, own: number | undefined, started: number): number | undefined {
  if (own === undefined || own < started - 1000 || own > arrived) return undefined;
  const isRounded = own % 1000 === 0;
  return isRounded && arrived - own < 1200 ? arrived : own;
}
