import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** What each folder of `src` may import at run time. Types may come from anywhere but a confined package. */
const layers = {
  core: [],
  rules: ['core'],
  lint: ['core', 'rules'],
  kube: ['core'],
  store: ['core'],
  engine: ['core', 'rules', 'lint', 'kube', 'store'],
  cli: ['core', 'rules', 'lint', 'engine'],
  editor: ['core', 'rules'],
  webview: ['core'],
};
const pure = ['core', 'rules', 'lint', 'webview'];
const confined = { vscode: 'editor', '@kubernetes/client-node': 'kube', 'node:sqlite': 'store' };

const importRules = Object.entries(layers).map(([layer, allowed]) => ({
  files: [`src/${layer}/**`],
  rules: {
    '@typescript-eslint/no-restricted-imports': [
      'error',
      {
        patterns: [
          ...Object.keys(layers)
            .filter((other) => other !== layer && !allowed.includes(other))
            .map((other) => ({
              regex: `^(\\.\\./)+${other}/`,
              allowTypeImports: true,
              message: `${layer} may not import ${other}.`,
            })),
          ...Object.entries(confined)
            .filter(([, owner]) => owner !== layer)
            .map(([name, owner]) => ({ regex: `^${name}(/|$)`, message: `Only ${owner} uses ${name}.` })),
          ...(pure.includes(layer) ? [{ regex: '^node:', message: `${layer} does no I/O.` }] : []),
        ],
      },
    ],
  },
}));

export default defineConfig(
  { ignores: ['dist', '.lab'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': [
        'error',
        { allowNumber: true, allowBoolean: true },
      ],
      // `async` turns a throw into a rejection, which the engine's interface promises.
      '@typescript-eslint/require-await': 'off',
      '@typescript-eslint/no-confusing-void-expression': 'off',
    },
  },
  importRules,
);
