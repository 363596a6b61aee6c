// The string formats that the API server checks, as loosely or strictly as it does. It ignores any other.
import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';

const patterns = new LRUCache<string, { compiled?: RE2JS }>({
  max: 2000,
  memoMethod: (pattern) => {
    try {
      return { compiled: RE2JS.compile(pattern) };
    } catch {
      return {};
    }
  },
});

/** Matches with Go's regular expression syntax, in linear time. A pattern that does not compile is the CRD's fault, not the value's. */
export function matches(pattern: string, text: string): boolean {
  return patterns.memo(pattern).compiled?.matcher(text).find() ?? true;
}

type Test = (text: string) => boolean;
const like =
  (pattern: RegExp): Test =>
  (text) =>
    pattern.test(text);

function isDate(text: string): boolean {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(text);
}

function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.toLowerCase().split('t');
  return isDate(date) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$/.test(time);
}

const isDuration: Test = (text) =>
  matches(String.raw`^[-+]?(0|((\d+\.?\d*|\.\d+)([nuµμm]?s|m|h))+)$`, text) ||
  matches(
    String.raw`(?i)\d\s*(([nuµm]?s|m|hr?|d|wk?)([^a-zµ]|$)|nano|micro|milli|sec|min|hour|day|week)`,
    text,
  );

const isDotted: Test = (text) =>
  /^\d+(\.\d+){3}$/.test(text) && text.split('.').every((part) => Number(part) < 256);
const isIpv6: Test = (text) => /^[\da-f:.]+$/i.test(text) && URL.canParse(`http://[${text}]`);

function isCidr(text: string): boolean {
  const [, address = '', bits] = /^([^/]+)\/(\d+)$/.exec(text) ?? [];
  return isDotted(address) ? Number(bits) <= 32 : isIpv6(address) && Number(bits) <= 128;
}

function isUri(text: string): boolean {
  const [target = ''] = text.split('?');
  const [, scheme, rest = ''] = /^([a-z][a-z\d+.-]*:)?(.*)$/is.exec(target) ?? [];
  if (/[^ -~\u0080-\uffff]/.test(text)) return false;
  if (!rest.startsWith('/')) return scheme !== undefined || text === '*';
  const authority = (scheme && /^\/\/([^/]*)/.exec(rest)?.[1]) ?? '';
  const host = authority.slice(authority.lastIndexOf('@') + 1);
  return (
    !/%(?![\da-f]{2})/i.test(rest) &&
    !/[ \\^`{|}#]/.test(authority) &&
    /^(\[.*\]|[^:[][^:]*|.*:\d*|)$/.test(host)
  );
}

const ATOM = String.raw`[^\s"(),.:;<>@\[\\\]]+`;
const ADDRESS = String.raw`(${ATOM}(\.${ATOM})*|"[^"]+")@(${ATOM}(\.${ATOM})*|\[[\d.]+\])`;
const LETTER = String.raw`[a-zA-Z0-9\p{S}\p{L}]`;

function isHostname(text: string): boolean {
  const labels = text.split('.');
  const last = labels.pop() ?? '';
  if (text.length > 255 || [...labels, last].some((label) => label.length > 63)) return false;
  if (labels.length === 0) return matches(`^${LETTER}-?${LETTER}*$`, last);
  const inner = `^${LETTER}((${LETTER}|-)*${LETTER})?$`;
  return labels.every((label) => matches(inner, label)) && /^[a-zA-Z\p{L}]{2,}$/u.test(last);
}

function checksum(text: string, weigh: (digit: number, index: number) => number): number {
  return Array.from(text, (char, index) => weigh(char === 'X' ? 10 : Number(char), index)).reduce(
    (a, b) => a + b,
    0,
  );
}

const isIsbn10: Test = (text) => {
  const digits = text.replace(/[\s-]/g, '');
  return /^\d{9}[\dX]$/.test(digits) && checksum(digits, (digit, index) => digit * (index + 1)) % 11 === 0;
};
const isIsbn13: Test = (text) => {
  const digits = text.replace(/[\s-]/g, '');
  return (
    /^\d{13}$/.test(digits) && checksum(digits, (digit, index) => digit * (index % 2 ? 3 : 1)) % 10 === 0
  );
};
const isCard: Test = (text) => {
  const digits = text.replace(/\D/g, '');
  const luhn = (digit: number, index: number): number =>
    (digits.length - index) % 2 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  return (
    /^(4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}|(2131|1800|35\d{3})\d{11})$/.test(
      digits,
    ) && checksum(digits, luhn) % 10 === 0
  );
};

const uuid = (version = '[\\da-f]', variant = '[\\da-f]'): Test =>
  like(
    new RegExp(`^[\\da-f]{8}-?[\\da-f]{4}-?${version}[\\da-f]{3}-?${variant}[\\da-f]{3}-?[\\da-f]{12}$`, 'i'),
  );
const CHANNEL = String.raw`\s*(0|[1-9]\d?|1\d\d|2[0-4]\d|25[0-5])\s*`;

const FORMATS = new Map<string, Test>(
  Object.entries({
    bsonobjectid: like(/^[\da-f]{24}$/i),
    byte: (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text),
    cidr: isCidr,
    creditcard: isCard,
    date: isDate,
    datetime: isDateTime,
    duration: isDuration,
    email: (text) => matches(String.raw`^\s*(${ADDRESS}|[^<>@]*<${ADDRESS}>)\s*(\(.*\)\s*)?$`, text),
    hexcolor: like(/^#?([\da-f]{3}){1,2}$/i),
    hostname: isHostname,
    ipv4: (text) => isDotted(text) || (text.includes('.') && isIpv6(text)),
    ipv6: isIpv6,
    isbn: (text) => isIsbn10(text) || isIsbn13(text),
    isbn10: isIsbn10,
    isbn13: isIsbn13,
    mac: (text) =>
      /^([\da-f]{2}([:-])([\da-f]{2}\2)+[\da-f]{2}|[\da-f]{4}(\.[\da-f]{4})+)$/i.test(text) &&
      [12, 16, 40].includes(text.replace(/\W/g, '').length),
    password: () => true,
    rgbcolor: like(new RegExp(`^rgb\\(${CHANNEL},${CHANNEL},${CHANNEL}\\)$`)),
    ssn: like(/^\d{3}[- ]\d\d[- ]\d{4}$/),
    uri: isUri,
    uuid: uuid(),
    uuid3: uuid('3'),
    uuid4: uuid('4', '[89ab]'),
    uuid5: uuid('5', '[89ab]'),
  } satisfies Record<string, Test>),
);

/** Undefined for a format that the server does not know. */
export function formatTest(format: string | undefined): Test | undefined {
  return FORMATS.get(format?.replaceAll('-', '') ?? '');
}
