// Holds back what the extension host sends to the window, as a slow network or a busy machine does.
// A test can then act on a screen that the extension has already replaced.
import type { Page } from 'playwright-core';

interface Link {
  holdFrom(words: string[]): void;
  holding: boolean;
  release(): void;
}
declare const link: Link;

/** Runs in the page, before VS Code opens its sockets. */
function intercept(): void {
  let wanted: string[] | undefined;
  let queue = Promise.resolve();
  let resume = (): void => {};
  const link: Link = {
    holding: false,
    holdFrom: (words) => void (wanted = words),
    release: () => resume(),
  };
  const holdIfWanted = async (data: Blob): Promise<void> => {
    const text = wanted && (await data.text());
    if (!text || !wanted?.every((word) => text.includes(word))) return;
    wanted = undefined;
    link.holding = true;
    await new Promise<void>((resolve) => (resume = resolve));
    link.holding = false;
  };
  class SlowSocket extends WebSocket {
    constructor(url: string) {
      super(url);
      this.addEventListener('message', (event) => {
        // The copy that is sent on below is not trusted.
        if (!event.isTrusted) return;
        event.stopImmediatePropagation();
        queue = queue.then(async () => {
          await holdIfWanted(event.data);
          this.dispatchEvent(new MessageEvent('message', { data: event.data }));
        });
      });
    }
  }
  Object.assign(window, { link, WebSocket: SlowSocket });
}

/** Call this before the page loads VS Code. */
export async function installSlowLink(page: Page) {
  await page.addInitScript(intercept);
  /** Runs `cause`, stops delivery at the first message that has all of `words`, and runs `meanwhile`. */
  return async function whileHeld(
    words: string[],
    cause: () => Promise<unknown>,
    meanwhile: () => Promise<unknown>,
  ): Promise<void> {
    await page.evaluate((all) => link.holdFrom(all), words);
    try {
      await cause();
      await page.waitForFunction(() => link.holding);
      await meanwhile();
    } finally {
      await page.evaluate(() => link.release());
    }
  };
}
