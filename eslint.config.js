import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** A folder of `src` imports only from those before it, types included. docs/architecture.md says what each is for. */
const engineLayers =
  'model async text protocol rules lint kube store watch explain writes capture views'.split(' ');
const layers = {
  ...Object.fromEntries(engineLayers.map((layer, position) => [layer, engineLayers.slice(0, position)])),
  engine: engineLayers,
  cli: engineLayers,
  // These run in processes of their own, which reach a cluster and the history only through the engine.
  language: ['model', 'async', 'text', 'protocol', 'rules', 'lint'],
  editor: ['model', 'async', 'text', 'protocol', 'rules'],
  webview: ['model', 'text', 'protocol'],
};
const pure = ['model', 'text', 'protocol', 'rules', 'webview'];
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
