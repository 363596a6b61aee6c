// Unquoted scalars as kubectl reads them. That is go-yaml v2's own dialect, which no setting of a YAML library matches.
import { exactDigits, parseJson } from '../../model/json.ts';

const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|[1-9]\d*|0)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

/** `.inf` and `.nan` come back as such, though JSON cannot hold them. */
export function readScalar(text: string): unknown {
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (/^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  if (/^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return false;
  if (!/^[-+.\d]/.test(text)) return text;
  if (/^[-+]?\.(inf|Inf|INF)$/.test(text)) return Infinity;
  if (/^\.(nan|NaN|NAN)$/.test(text)) return NaN;
  const digits = text.startsWith('.') ? text.replace(/(?<=\d)_(?=\d)/g, '') : text.replaceAll('_', '');
  const [, sign, magnitude] = (digits.length < 100 && INTEGER.exec(digits)) || [];
  if (magnitude !== undefined) {
    const integer = BigInt(magnitude.replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n);
    if (BigInt.asIntN(64, integer) === integer) return (parseJson(`[${integer}]`) as unknown[])[0];
    if (sign === '' && integer < 2n ** 64n) return Number(integer);
  }
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) + 0 : text;
}

/** JSON keys are strings, so `on:` is the key `true`. */
export function keyText(value: unknown): string {
  return exactDigits(value) ?? String(value);
}

/** A JSON value as one line of YAML that kubectl reads back as the same value. */
export function writeValue(value: unknown): string {
  const plain = typeof value === 'string' && /^[\w/][\w./-]*$/.test(value) && readScalar(value) === value;
  return plain ? value : JSON.stringify(value);
}
