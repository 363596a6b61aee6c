import { rmSync } from 'node:fs';
import { RecordingWriter } from '../../src/store/recording.ts';

/** Writes a recording of these entries, in place of what is at the path. */
export function writeRecording(path: string, entries, end = 1_000_000): void {
  rmSync(path, { force: true });
  const writer = new RecordingWriter(path, () => {});
  writer.start({ context: 'lab', namespace: '', masked: false });
  for (const entry of entries) writer.write(entry);
  writer.close(end, []);
}
