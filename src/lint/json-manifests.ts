// Most .json files in a repository are settings or data. They must cause no finding and no failure.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { MAX_FILE_SIZE } from './source-files.ts';
import { isToolFile } from './yaml/documents.ts';

const STRING = String.raw`"([^"\\]*(?:\\.[^"\\]*)*)"`;
const TOKEN = new RegExp(String.raw`[[\]{}]|${STRING}(?:\s*(:)\s*(?:${STRING})?)?`, 'g');
/** kubectl refuses a comment or a Markdown fence before the object, so such a file gets a syntax error. */
const OBJECT_START = /^\s*((\/\/|#|```).*[\r\n]\s*)*\{/;

export const isJson = (file: string): boolean => /\.json$/i.test(file);

/** Whether the file starts with a Kubernetes object. It may still be broken, too large or in a wrong encoding. */
export async function isJsonManifest(path: string): Promise<boolean> {
  if (!(await stat(path).catch(() => undefined))?.isFile()) return false;
  const bytes = await buffer(createReadStream(path, { end: MAX_FILE_SIZE }));
  // Without its NUL bytes, ASCII is the same in every Unicode encoding.
  const text = bytes.toString('latin1').replace(/[\0\xbb\xbf\xef\xfe\xff]/g, '');
  if (!OBJECT_START.test(text) || !text.includes('"apiVersion"')) return false;
  const fields = topLevelFields(text);
  const apiVersion = fields.get('apiVersion')?.replace('\\/', '/') ?? '';
  return (
    /^([\w.-]+\/)?v\d\w*$/.test(apiVersion) &&
    !isToolFile({ apiVersion }) &&
    // kubectl writes the kind of a List after its items.
    ['kind', 'items', 'metadata'].some((key) => fields.has(key))
  );
}

/** The keys of the first object, each with its value if that is a string. */
function topLevelFields(text: string): Map<string, string | undefined> {
  const fields = new Map<string, string | undefined>();
  let depth = 0;
  for (const [token, key, colon, value] of text.matchAll(TOKEN)) {
    if (key === undefined) depth += token === '{' || token === '[' ? 1 : -1;
    else if (colon && depth === 1) fields.set(key, value);
    if (depth === 0) break;
  }
  return fields;
}
