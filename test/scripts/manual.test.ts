import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../scripts/setup/programs.js';

const pages = readdirSync(join(root, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
const prose = (page) => readFileSync(join(root, page), 'utf8').replace(/^```[^]*?^```/gm, '');
const anchors = (page) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.for(['README.md', ...pages])(
  'every link in %s leads to a file and heading that the VSIX holds',
  (page) => {
    const broken = [...prose(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].filter(
      ([, path, anchor]) => {
        const target = path ? posix.join(posix.dirname(page), path) : page;
        const isShipped = /^docs\/|^LICENSE$/.test(target) || target === page;
        return !isShipped || !existsSync(join(root, target)) || (anchor && !anchors(target).includes(anchor));
      },
    );
    expect(broken.map(([link]) => link)).toEqual([]);
  },
);
