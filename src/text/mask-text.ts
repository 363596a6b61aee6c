// Finds credentials in free text: a message, a log line, a script or a configuration file.
// A text can have megabytes, so each pattern either has a bound or stops where its next match could start.
import {
  isPlaceholder,
  isSensitiveField,
  isSensitiveName,
  kindOfName,
  PASSWORD_FLAGS,
} from './mask-names.ts';

/** Gives the text that stands in for a secret. */
export type Hide = (secret: string) => string;

type Span = [start: number, end: number];

/** Credentials that are known by their form. The group `secret` is masked. */
const FORMS = [
  /(?<secret>-----BEGIN (?!CERTIFICATE|PUBLIC)[\w ]{1,40}-----[^]*?(?:-----END [\w ]{1,40}-----|$))/dg,
  // A URL's password. It may have a `/` or an `@` that is not escaped, and a shortened text may end inside it.
  /:\/\/[^\s:/["]{0,200}:(?<secret>[^\s/"]+)@/dg,
  /:\/\/[^\s:/@["]{0,200}:(?!\d{1,5}[/,…])(?<secret>[^\s"']{1,200}(?=@(?!sha\d+:))|[^\s"'/@…]{1,200}(?=…))/dg,
  /invalid port \\{0,7}":(?<secret>[^\s"'\\]+)\\{0,7}" after/dg,
  /:\/\/(?<secret>[^\s:/@"]{16,200})@/dg,
  /(?<![\w-])[\w-]{1,64}:(?!\/\/)(?<secret>[^\s]{1,200}?)@(?:(?:tcp|unix)\(|(?!sha\d+:)[\w.-]{1,200}:\d{2,5}\b)/dg,
  /\bjdbc:oracle:\w{1,8}:\w{1,128}\/(?<secret>[^\s@]{1,200})@/dg,
  /(?:[?&][\w-]{0,30}(?:sig|signature|code)|, ?signature)=(?<secret>[^\s"'&\\]+)/dgi,
  /(?:hooks\.slack\.com\/\w{1,20}|discord(?:app)?\.com\/api\/webhooks|webhook\.office\.com)\/(?<secret>[\w/@-]+)/dg,
  /api\.telegram\.org\/bot(?<secret>[\w:-]+)/dg,
  /\b[Bb]earer (?!(?:realm|error)=|[A-Za-z][a-z]{0,14}(?![\w~+/=-]|\.\w))(?<secret>[\w.~+/=-]+)/dg,
  /\b(?:Bearer|Basic) (?!(?:tokens?|auth\w*|credentials?|realm|schemes?|headers?|is|and|or)\b)(?<secret>(?<=r )[a-z]+\b|[\w+/]*[\d=][\w+/=]*|[a-zA-Z]{8,}(?<=[a-z][A-Z][a-zA-Z]{0,20}))/dg,
  /(?:^|\s)(?:-u ?|--(?:proxy-)?user[ =])["']?(?!\d+:\d+\b)[^\s:]{1,200}:(?!\/\/)(?<secret>[^\s"']+)/dg,
  /\b(?:token|key|secret|password) \\{0,7}["']?(?<secret>[\da-f]{20}\w*)/dgi,
  /<[\w:-]{0,30}(?:password|passwd|secret|token|key)>(?<secret>[^<]+)<\//dgi,
  /\blogin \S{1,200}\s{1,20}password +(?<secret>\S+)/dg,
  /\b(?:insecure-password |stats auth [^\s:]{1,200}:)(?<secret>\S+)/dg,
  // A password's hash, as in an htpasswd file.
  /(?<secret>\$(?:2[abxy]|apr1|[56y]|argon2(?:id?|d))\$[\w$./+=,-]{20,})/dg,
  // Tokens whose issuer gives them a prefix.
  /(?<![\w-])(?<secret>eyJ[\w-]{8,}\.[\w.-]+|A[KS]IA[A-Z\d]{16}|SG\.[\w-]{16,}\.[\w-]+|AGE-SECRET-KEY-\w+|sha256~[\w-]{20,}|(?:gh[pousr]_|github_pat_|gl(?:pat|rt|dt|sa|c)[-_]|xox[a-z]-|xapp-|hv[sbr]\.|[sr]k_(?:live|test)_|sk-(?=[\w-]{0,40}[A-Z\d]{2})|AIza|ya29\.|npm_|pypi-AgE|dckr_pat_|do[opr]_v1_|hf_|shpat_|tskey-)[\w-]{16,})/dg,
];

/** What stands before a secret value, where no name does. */
const LEADS = [
  /\b(?:password|identified(?: with \w{1,40})? by) (?=\\{0,7}["'])/gi,
  /--from-literal[= ][\w.-]{1,200}=/g,
  // A variable, as JSON, Go or YAML prints it.
  /\bname\\{0,7}["']?: ?\\{0,7}["']?[\w.-]{1,200}\\{0,7}["']?(?:,|\\{1,8}n)?\s{0,80}\\{0,7}["']?value\\{0,7}["']?: ?/gi,
  /\b(?:string|binary)?data\\{0,7}["']?[:=] ?(?=\{|map\[)/gi,
  ...PASSWORD_FLAGS.map(
    ([program, flag]) =>
      new RegExp(String.raw`(?<![\w-])(?:${program}) (?:[^\n;|&]{0,200}? )??-${flag} ?(?![\s-])`, 'g'),
  ),
];

/** How the API server quotes a value that it refuses. */
const REFUSED_VALUE = /(?<![\w.[\]/-])([\w.[\]/-]{1,300}): (?:Invalid|Unsupported|Duplicate) value: /g;
/** A name before its value in XML, or in a call such as PHP's `define`. */
const NAMED_VALUE =
  /\b(?:name|key)=["']([\w.-]{1,120})["']\s{1,80}value=|<name>([\w.-]{1,120})<\/name>\s{0,80}<value>|\(\s?["']([\w.-]{1,120})["'],\s?(?=["'])/g;
/** How the journal names a write that restores a field. What follows may quote several of its values. */
const RESTORED_FIELD = /\b[Rr]estored? (\S{1,300}) of \w{1,64} \S{1,320} to /g;
/** A line of a file that has only spaces between a name and its value, as for Redis, nginx and Fluent Bit. */
const DIRECTIVE =
  /^[ \t]{0,40}(?:ENV |\w{0,20}_header )?([\w.-]{1,120})[ \t]{1,40}(?=["']|\S{1,4000}[ \r]{0,8}$)/gm;
/** `name=`, `name: `, `"name" => `, and a flag with what separates it from the next argument. */
const ASSIGNMENT =
  /(?<![\w.-])(?:([\w.-]{1,120})(\\{0,7}["']?\]?[ \t]{0,40}(?:=>|:=|[:=])[ \t]{0,40})|(--?[a-z][\w.-]{1,120})(\\{0,7}["']?, ?|["']? {0,8}\r?\n[ \t]{0,80}- | \\\r?\n[ \t]{0,80}| {1,40})(?!\\{0,7}["']?-| |\\\s))/gi;
const QUOTED = /("""|\\{0,7}["'`])(?<secret>[^]*?)(?:(?<!\\)\1(?!['\w])|$)/dy;
/** It ends at a space, at a closing quote, or at the separator before the next pair. */
const UNQUOTED =
  /\{\{[ .\w|-]{1,200}\}\}|(?!\\+n)(?:(?:bearer|basic|token|[&!][\w!]{1,40}) )?\S+?(?=[,;&]?(?:\s|$)|\\{0,7}["'](?!\w)|[,;&](?:[\w.-]{1,40}=|\\{0,7}["']))/iy;
const SCHEME_AND_VALUE = new RegExp(String.raw`(?:[a-z][\w-]{0,30} )?(?:${UNQUOTED.source})`, 'iy');
/** After `key` or `Secret`, this is the name of an object. */
const OBJECT_NAME = /[a-z][a-z\d-]{0,62}(?:\/[a-z][a-z\d.-]{0,200}(?![\w/+=])| not found)/y;
const TAG_OR_PORT = /v?\d{1,5}\b|latest\b/y;
const REST_OF_LINE = /(?:[^\r\n]*\S)?/y;
/** In `cannot get secret: Secret "db" not found`, a sentence goes on after the colon. */
const SENTENCE = /(?:[A-Za-z][a-z]{0,14}|(?:[A-Z][a-z]+){2,6}|oauth2|x509|[45]\d\d|RBAC):? [^\s#]/y;
const ERROR_WORD =
  /\\?["']?(?:(?:the|an?|no|not|too|must|cannot|could|unable|failed|error|secrets?|password|rpc|context|dial) |(?:invalid|required|missing|empty|expired|unauthorized|forbidden|denied|timeout|unknown|unsupported|duplicate|failed|AccessDenied|EOF)(?![^\s"\\:,.])|(?:YES|NO)\))/iy;
const BASE64 =
  /-----BEGIN (?:CERTIFICATE|PUBLIC)[A-Z ]{0,20}-----[A-Za-z\d+/=\s\\]*|[A-Za-z\d+/]{32,}={0,2}/g;

export function maskText(text: string, hide: Hide = () => '(masked)'): string {
  // Most values are one short word.
  if (/^[\w./-]{0,18}$/.test(text)) return text;
  // A file that a message quotes has `\n` for its line ends. The copy with real ones has the same positions.
  const unescaped = text.replace(/(?<!\\)\\+n/g, (escape) => '\n'.padStart(escape.length));
  const spans = [...new Set([text, unescaped])].flatMap((each) =>
    [knownForms, afterLeads, assignments, randomWords].flatMap((search) => [...search(each)]),
  );
  const merged: Span[] = [];
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  let [result, done] = ['', 0];
  for (const [start, end] of merged) {
    const secret = text.slice(start, end);
    if (isPlaceholder(secret)) continue;
    result += text.slice(done, start) + hide(secret);
    done = end;
  }
  return result + text.slice(done);
}

function* knownForms(text: string): Generator<Span> {
  for (const form of FORMS)
    for (let match = find(form, text, 0); match; match = form.exec(text))
      if (match.indices?.groups?.secret) yield match.indices.groups.secret;
}

function* afterLeads(text: string): Generator<Span> {
  for (const lead of LEADS) yield* valuesAfter(lead, text, (_match, start) => valueAt(text, start));
  const hasLines = text.includes('\n');
  yield* valuesAfter(DIRECTIVE, text, ([lead, name = ''], start) => {
    // `token revoked` and `Secret "db" not found` are sentences.
    const isProse = lead.trim() === name && (!hasLines || /^secrets?$/i.test(name));
    return isSensitiveName(name) && !isProse && !find(ERROR_WORD, text, start)
      ? valueAt(text, start)
      : undefined;
  });
  yield* valuesAfter(NAMED_VALUE, text, ([, attribute, element, argument], start) =>
    isSensitiveName(attribute ?? element ?? argument ?? '') ? valueAt(text, start, /[^<]*/y) : undefined,
  );
  yield* valuesAfter(RESTORED_FIELD, text, ([, field = ''], start) =>
    isSensitiveField(field) ? [start, start + (find(REST_OF_LINE, text, start)?.[0].length ?? 0)] : undefined,
  );
  yield* valuesAfter(REFUSED_VALUE, text, ([, field = ''], start) =>
    isSensitiveField(field) || /^(?:string)?data\b/i.test(field) ? valueAt(text, start) : undefined,
  );
}

function assignments(text: string): Generator<Span> {
  const hasLines = text.includes('\n');
  const hasSecret = /\bkind: ["']?Secret\b/.test(text);
  return valuesAfter(ASSIGNMENT, text, (match, start) => {
    const [name = '', separator = ''] = match[1] === undefined ? match.slice(3) : match.slice(1);
    const kind = name === 'stringData' || (name === 'data' && hasSecret) ? 'env' : kindOfName(name);
    if (kind === 'setting' || kind === 'other') return undefined;
    const before = text.slice(Math.max(0, match.index - 100), match.index);
    const indent = /(?:^|\n)([ \t]*(?:- |# ?)?)$/.exec(before)?.[1];
    // A quoted file starts right after its quote.
    const depth = indent?.length ?? (before.endsWith('"') ? 0 : undefined);
    const block = depth !== undefined && separator.includes(':') && blockAt(text, start, depth);
    if (block) return block;
    if (kind === 'env') return find(/[[{]/y, text, start) ? valueAt(text, start) : undefined;
    // A part of an ARN or of a user's name, an image's tag, or a host's port.
    const isAddress = /[/@]$/.test(before) || (kind === 'credential' && name.includes('.'));
    if (separator === ':' && (before.endsWith(':') || (isAddress && find(TAG_OR_PORT, text, start))))
      return undefined;
    if (/^(?:key|secret|(?:external|sealed|push)secret)$/i.test(name) && find(OBJECT_NAME, text, start))
      return undefined;
    // In a configuration file, a password needs no quotes to hold spaces.
    const isConfigLine = kind === 'password' && indent !== undefined && match[1] !== undefined;
    if (isConfigLine && hasLines) return valueAt(text, start, REST_OF_LINE);
    if (separator === ': ' && find(ERROR_WORD, text, start)) return undefined;
    if (/authorization$/i.test(name)) return valueAt(text, start, SCHEME_AND_VALUE);
    if (/cookie$/i.test(name) || (isConfigLine && separator.endsWith(' ')))
      return valueAt(text, start, REST_OF_LINE);
    const isProse = separator === ': ' && kind === 'credential' && find(SENTENCE, text, start);
    return isProse ? undefined : valueAt(text, start);
  });
}

/** The search goes on after each value, so that no text is read twice. */
function* valuesAfter(
  lead: RegExp,
  text: string,
  valueOf: (match: RegExpExecArray, start: number) => Span | undefined,
): Generator<Span> {
  for (let match = find(lead, text, 0); match;) {
    const start = match.index + match[0].length;
    const span = valueOf(match, start);
    if (span) yield span;
    match = find(lead, text, span?.[1] ?? start);
  }
}

function valueAt(text: string, start: number, unquoted = UNQUOTED): Span | undefined {
  const quoted = find(QUOTED, text, start)?.indices?.groups?.secret;
  if (quoted) return quoted;
  const opening = find(
    /(?:map\[string\][\w[\] ]{1,20}(?:\{\})?(?=\{)|map(?=\[))?(?!\{\{)(?=[[{])/y,
    text,
    start,
  );
  const plain = start + (find(unquoted, text, start)?.[0].length ?? 0);
  // A password may itself start with a bracket.
  const end = Math.max(plain, opening ? endOfBrackets(text, start + opening[0].length) : 0);
  return end > start ? [start, end] : undefined;
}

/** After the bracket that closes the one at `start`, or the end of a text that was cut before it. */
function endOfBrackets(text: string, start: number): number {
  const token = /(?<!\\)\\*"|[[\]{}]/g;
  let depth = 0;
  let quote: string | undefined;
  for (let match = find(token, text, start); match; match = token.exec(text)) {
    const [found] = match;
    if (found.endsWith('"')) quote = quote === undefined ? found : quote === found ? undefined : quote;
    else if (quote === undefined && (depth += '[{'.includes(found) ? 1 : -1) === 0) return token.lastIndex;
  }
  return text.length;
}

/** The indented lines under a key of YAML that cannot be parsed, such as a Helm template. */
function blockAt(text: string, start: number, indent: number): Span | undefined {
  const head = find(/(?:[|>][+\d-]{0,2})? *\r?\n/y, text, start);
  if (!head) return undefined;
  const first = start + head[0].length;
  const line = /([ \t]*)([^\n]*)\n?/y;
  let end = first;
  for (let match = find(line, text, first); match?.[0]; match = line.exec(text)) {
    const [, spaces = '', rest = ''] = match;
    const isInside = spaces.length > indent || (spaces.length === indent && rest.startsWith('- '));
    if (isInside) end = match.index + spaces.length + rest.length;
    else if (rest.trim() !== '' && !rest.startsWith('{{')) break;
  }
  return end > first ? [first + (find(/[ \t]*/y, text, first)?.[0].length ?? 0), end] : undefined;
}

/** A key in base64 changes between capitals, small letters and digits far more often than a name or a path does. */
function* randomWords(text: string): Generator<Span> {
  for (let match = find(BASE64, text, 0); match; match = BASE64.exec(text)) {
    const { 0: word, index } = match;
    if (word.startsWith('-') || ![/[A-Z]/, /[a-z]/, /\d/].every((sort) => sort.test(word))) continue;
    const changes = word.match(/[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]/g)?.length ?? 0;
    // A path with an id in it changes often too, but has few capitals.
    const capitals = word.match(/[A-Z]/g)?.length ?? 0;
    if (changes > word.length / 6 && capitals > word.length / 7) yield [index, index + word.length];
  }
}

function find(pattern: RegExp, text: string, from: number): RegExpExecArray | null {
  pattern.lastIndex = from;
  return pattern.exec(text);
}
