import { createHmac, randomBytes } from 'node:crypto';
import type { Hide } from '../text/mask-text.ts';

/** Equal values get equal masks, so that a change still shows. The key is thrown away, so that no value can be guessed. */
export function createHide(): Hide {
  const key = randomBytes(16);
  return (secret) => `masked-${createHmac('sha256', key).update(secret).digest('hex').slice(0, 8)}`;
}
