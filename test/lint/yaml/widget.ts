import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export const FIXTURES = join(import.meta.dirname, '../fixtures');
export const WIDGET_CRD = readFileSync(join(FIXTURES, 'crds/widget.yaml'), 'utf8');
export const WIDGET_TYPES = readFileSync(join(FIXTURES, 'shop/api/v1/widget_types.go'), 'utf8');
export const HEAD = 'apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: a\n';

/** A valid Widget, with more lines under `spec`. The first of them is line 7. */
export const widget = (...lines: string[]) =>
  `${HEAD}spec:\n${['image: a', ...lines].map((line) => `  ${line}\n`).join('')}`;
