// The timeline in the packaged extension: from a write's acknowledgement to its row, and a history of 100,000 changes.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../../src/model/objects.ts';
import { RecordingWriter } from '../../src/store/recording.ts';
import { apiOf } from '../lab/api.ts';
import { startControlPlane } from '../lab/control-plane.ts';
import { startEditor, type Editor } from '../lab/start-editor.ts';
import { percentile, report, shown } from './measure.ts';

const WRITES = 100;
const CHANGES = 100_000;

function spread(values: number[]): string {
  const at = (share: number) => percentile(values, share).toFixed(0);
  return `median ${at(0.5)} ms, p95 ${at(0.95)} ms, worst ${at(1)} ms`;
}

async function open(editor: Editor, name: string): Promise<number> {
  await editor.command('Linger: Open Timeline…');
  await editor.quickInput.locator('.quick-input-box input').fill(name);
  await editor.quickInput.locator('.monaco-list-row').filter({ hasText: name }).first().waitFor();
  const started = Date.now();
  await editor.page.keyboard.press('Enter');
  await shown(
    editor.webview().locator(`body:has(.row):has(.segment):has(h1:has-text("${name.split('/')[1]}"))`),
  );
  return Date.now() - started;
}

/** Each write changes a field of its own, so that none is folded. */
async function latency(editor: Editor, write: (field: string) => Promise<unknown>): Promise<number[]> {
  const grid = editor.webview().getByRole('treegrid');
  await grid.evaluate((list) => {
    const painted = ((window as never as { painted: Record<string, number> }).painted = {});
    new MutationObserver(() => {
      const fields = list.textContent.match(/field\d+/g) ?? [];
      requestAnimationFrame(() => fields.forEach((field) => (painted[field] ??= Date.now())));
    }).observe(list, { childList: true, subtree: true });
  });
  const acknowledged: number[] = [];
  for (let index = 0; index < WRITES; index++) {
    await write(`field${index}`);
    acknowledged.push(Date.now());
    await sleep(150);
  }
  await grid.getByText(`field${WRITES - 1}`).waitFor();
  await sleep(500);
  const painted = await grid.evaluate(() => (window as never as { painted: Record<string, number> }).painted);
  return acknowledged.map((time, index) => Math.max(0, painted[`field${index}`] - time));
}

/** The costliest kind of history: every change moves a lane. */
function writeRecording(path: string): void {
  const writer = new RecordingWriter(path, () => undefined);
  writer.start({ context: 'bench', namespace: '', masked: false });
  const start = Date.now() - CHANGES * 10;
  let before: KubeObject | undefined;
  for (let index = 0; index < CHANGES; index++) {
    const object = {
      apiVersion: 'example.com/v1',
      kind: 'Gizmo',
      metadata: { name: 'flapping', namespace: 'default', uid: 'flapping', resourceVersion: `${index + 1}` },
      status: { turn: index, conditions: [{ type: 'Ready', status: index % 2 ? 'True' : 'False' }] },
    };
    const event = before ? 'modified' : 'added';
    writer.write(
      { type: 'revision', event, time: start + index * 10, object, partial: false, inferred: false },
      before,
    );
    before = object;
  }
  writer.close(Date.now(), []);
}

/** The time between frames while the expanded list moves by a row each frame. */
async function scrollFrames(editor: Editor): Promise<number[]> {
  await editor.webview().locator('.is-fold').first().click();
  await editor.webview().locator('.nested').first().waitFor();
  return editor
    .webview()
    .getByRole('treegrid')
    .evaluate(async (list) => {
      const frames: number[] = [];
      for (let frame = 0; frame < 300; frame++) {
        list.scrollTop += 24;
        frames.push(await new Promise(requestAnimationFrame));
      }
      return frames.slice(1).map((time, index) => time - frames[index]);
    });
}

/** From typing a text to the final count of the rows that have it. */
async function search(editor: Editor, text: string, matching: number): Promise<number> {
  const started = Date.now();
  await editor.webview().getByRole('textbox').fill(text);
  await shown(editor.webview().locator('.tally', { hasText: new RegExp(`^${matching} of .* rows$`) }));
  return Date.now() - started;
}

export async function benchTimeline(): Promise<void> {
  const plane = await startControlPlane({ audit: false });
  let editor: Editor | undefined;
  try {
    const api = apiOf(plane);
    const gizmo = { ...(await api.installCrd({ kind: 'Gizmo' })), metadata: { name: 'probe' } };
    await api.create({ ...gizmo, spec: {} });
    editor = await startEditor({ kubeconfig: plane.kubeconfig });
    await editor.openView();
    await editor.sidebar
      .getByText(/nothing is stuck/i)
      .first()
      .waitFor();
    await api.create({ ...gizmo, metadata: { name: 'other' } });
    await open(editor, 'default/other');
    report('Opening a timeline of 1 change', `${await open(editor, 'default/probe')} ms`);
    const delays = await latency(editor, (field) => api.patch(gizmo, { spec: { [field]: 1 } }));
    report(`Write acknowledged → row on screen`, `${spread(delays)}`);

    writeRecording(join(editor.folder, 'long.linger'));
    await editor.openFile('long.linger');
    await editor.webview().getByText('flapping').first().waitFor();
    report(`Opening a timeline of ${CHANGES} changes`, `${await open(editor, 'default/flapping')} ms`);
    report(`Frames while scrolling it`, `${spread(await scrollFrames(editor))}`);
    report(`The first search of it`, `${await search(editor, 'turn 500 →', 1)} ms`);
    report(`The next search`, `${await search(editor, 'turn 5000', 11)} ms`);
  } finally {
    await editor?.stop();
    await plane.stop();
  }
}
