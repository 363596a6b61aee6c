import { randomBytes } from 'node:crypto';
import { open, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { LingerError, messageOf } from '../model/errors.ts';
import type { KubeObject } from '../model/objects.ts';
import { isSecret, withoutSecretData } from '../model/secrets.ts';
import { privateFolder, syncFolder } from './home.ts';

const FORMAT = 1;
const SECRET_NOTE = 'Metadata only. Linger never reads a Secret’s data, so this file cannot bring it back.';

export interface BackupReason {
  context: string;
  server: string;
  /** The write that is about to be made. */
  before: string;
}

/** Saves the object as a `List` that kubectl can create it from. Resolves to the path once that is on the disk. */
export async function writeBackup(
  clusterId: string,
  object: KubeObject,
  reason: BackupReason,
): Promise<string> {
  const time = new Date().toISOString();
  const linger = { format: FORMAT, time, ...reason };
  // A Secret stays out of `items`, because kubectl would create an empty Secret from it.
  const content = isSecret(object)
    ? { linger: { ...linger, note: SECRET_NOTE, secret: withoutSecretData(object) }, items: [] }
    : { linger, items: [object] };
  const subject = [object.kind, object.metadata.namespace, object.metadata.name].filter(Boolean).join('_');
  const name = [
    time.replace(/[-:]|\.\d+/g, ''),
    subject.replace(/[^\w.-]/g, '-').slice(0, 100),
    randomBytes(4).toString('hex'),
  ];
  try {
    const path = join(privateFolder('backups', clusterId), `${name.join('_')}.json`);
    await writeDurably(path, `${JSON.stringify({ apiVersion: 'v1', kind: 'List', ...content }, null, 2)}\n`);
    return path;
  } catch (cause) {
    throw new LingerError(
      'storage',
      `The backup could not be saved (${messageOf(cause)}). Check that folder's permissions and free space, or set LINGER_HOME.`,
      { cause },
    );
  }
}

async function writeDurably(path: string, text: string): Promise<void> {
  const file = await open(path, 'wx', 0o600);
  try {
    await file.writeFile(text);
    await file.sync();
  } catch (error) {
    await file.close();
    await rm(path, { force: true });
    throw error;
  }
  await file.close();
  syncFolder(dirname(path));
}
