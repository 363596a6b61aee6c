#!/usr/bin/env node
// Runs on any Node that loads modules, so that an old one gets a sentence instead of a stack trace.
import module from 'node:module';
import { isNodeTooOld, MIN_NODE } from '../model/node-version.ts';

if (isNodeTooOld(process.versions.node)) {
  console.error(
    `linger needs Node.js ${MIN_NODE} or newer, and this is ${process.versions.node}. Get it from https://nodejs.org.`,
  );
  process.exitCode = 2;
} else {
  // Node's own listener prints warnings, such as the one for node:sqlite, that a user can do nothing about.
  process.removeAllListeners('warning');
  module.enableCompileCache();
  module.createRequire(import.meta.url)('./commands.cjs');
}
