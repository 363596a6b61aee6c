import { defineConfig } from 'vitest/config';

/**
 * A test's file name says what it needs: `.api.test.ts` a control plane, `.e2e.test.ts` an editor too,
 * and `.operators.test.ts` a control plane and the builds of `npm run test:operators`.
 */
export default defineConfig({
  test: {
    execArgv: ['--disable-warning=ExperimentalWarning'],
    setupFiles: ['test/isolate.ts'],
    // Tests on a server mostly wait for it, so even two cores are not kept busy by two workers.
    maxWorkers: 4,
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/**/*.{api,e2e,operators}.test.ts'],
          testTimeout: 60_000,
        },
      },
      {
        extends: true,
        test: {
          name: 'api',
          include: ['test/**/*.api.test.ts'],
          testTimeout: 120_000,
          hookTimeout: 180_000,
          expect: { poll: { timeout: 60_000, interval: 100 } },
          sequence: { groupOrder: 1 },
        },
      },
      {
        extends: true,
        test: {
          name: 'e2e',
          include: ['test/**/*.e2e.test.ts'],
          testTimeout: 180_000,
          hookTimeout: 300_000,
          expect: { poll: { timeout: 60_000, interval: 200 } },
          maxWorkers: 2,
          sequence: { groupOrder: 2 },
        },
      },
      {
        extends: true,
        test: {
          name: 'operators',
          include: ['test/**/*.operators.test.ts'],
          testTimeout: 180_000,
          hookTimeout: 180_000,
          expect: { poll: { timeout: 60_000, interval: 200 } },
          sequence: { groupOrder: 3 },
        },
      },
    ],
  },
});
