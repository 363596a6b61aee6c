import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { escapeMarkdown, escapeUiText, printable, shellCommand } from '../../src/text/escape.ts';

test('a shell reads a copied command back as the same words', () => {
  const words = ['plain', '', "it's", '$(echo no)', '`echo no`', 'a b;c|d', '*', '~', '[{"op":"test"}]'];
  const output = execFileSync('sh', ['-c', shellCommand(['printf', '%s\\n', ...words])], {
    encoding: 'utf8',
  });
  expect(output.split('\n').slice(0, -1)).toEqual(words);
});

test('PowerShell quotes are doubled, curly ones too', () => {
  expect(shellCommand(['a', "b'c’$d"], 'powershell')).toBe("a 'b''c’’$d'");
});

test('text cannot drive a terminal or start a new line', () => {
  expect(printable('a\x1b[2Jb\nc\u202ed')).toBe('a\\u001b[2Jb c\\u202ed');
});

test('text cannot become a link, an image or an icon', () => {
  expect(escapeMarkdown('![x](https://a) <b> $(zap)')).toBe(
    '\\!\\[x\\]\\(https\\://a\\) \\<b\\> \\$\\(zap\\)',
  );
  expect(escapeUiText('[x](command:y) $(zap)')).not.toMatch(/[\]$]\(/);
});
