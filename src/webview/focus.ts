// Keeps the keyboard working when what had the focus is gone.

/**
 * A zoom or a new row replaces the marks in the lanes, some buttons go once they are pressed, and VS Code loads the
 * page again after another editor has covered it. Each would leave the focus on the body, which takes no keys.
 */
export function keepFocus(): void {
  let inLanes = false;
  let focused: Element | undefined;
  const restore = (): void => {
    // Without the first test, this would take the focus from the rest of VS Code.
    if (!document.hasFocus() || document.activeElement !== document.body) return;
    document.querySelector<HTMLElement>(inLanes ? '.chart' : '.scroller')?.focus({ preventScroll: true });
  };
  document.addEventListener('focusin', ({ target }) => {
    focused = target as Element;
    inLanes = focused.closest('.chart') !== null;
  });
  document.addEventListener('keydown', () => (document.body.dataset.keyboard = ''), { once: true });
  window.addEventListener('focus', restore);
  new MutationObserver(() => !focused?.isConnected && restore()).observe(document.body, {
    childList: true,
    subtree: true,
  });
}
