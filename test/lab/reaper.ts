// Outlives its parent just long enough to clean up after it, even when the parent gets SIGKILL.
// Each line of input is the whole current list of process groups and folders.
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { createInterface } from 'node:readline';

let owned: { pids: number[]; folders: string[] } = { pids: [], folders: [] };
for await (const line of createInterface({ input: process.stdin })) owned = JSON.parse(line);

for (const pid of owned.pids) {
  try {
    if (process.platform === 'win32') spawnSync('taskkill', ['/pid', String(pid), '/t', '/f']);
    else process.kill(-pid, 'SIGKILL');
  } catch {
    // It has already ended.
  }
}
for (const folder of owned.folders) rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
