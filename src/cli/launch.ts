#!/usr/bin/env node
// Runs on any Node that loads modules, so that an old one gets a sentence instead of a stack trace.
import module from 'node:module';

const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);

if (major < 22 || (major === 22 && minor < 19)) {
  console.error(
    `linger needs Node.js 22.19 or newer, and this is ${process.versions.node}. Get it from https://nodejs.org.`,
  );
  process.exitCode = 2;
} else {
  // Node's own listener prints warnings, such as the one for node:sqlite, that a user can do nothing about.
  process.removeAllListeners('warning');
  module.enableCompileCache();
  module.createRequire(import.meta.url)('./commands.cjs');
}
