import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useState, type Dispatch, type StateUpdater } from 'preact/hooks';
import type { Head } from '../protocol/timeline-page.ts';
import { save, saved, type Saved } from './host.ts';

/** State that is restored when the page is loaded again. */
export function useSaved<Key extends keyof Saved>(
  key: Key,
): [Saved[Key], Dispatch<StateUpdater<Saved[Key]>>] {
  const [value, setValue] = useState(saved[key]);
  useLayoutEffect(() => save({ [key]: value }), [value]);
  return [value, setValue];
}

export function useSize(element: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return undefined;
    const measure = (): void => setSize({ width: target.clientWidth, height: target.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(target);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}

/** The source's clock, ticking each second. In a file, time does not pass. */
export function useNow({ now, source }: Head): number {
  const [ticked, setTicked] = useState({ since: now, elapsed: 0 });
  const still = source.state === 'recorded';
  useEffect(() => {
    if (still) return undefined;
    const received = Date.now();
    const timer = setInterval(() => setTicked({ since: now, elapsed: Date.now() - received }), 1000);
    return () => clearInterval(timer);
  }, [now, still]);
  return now + (ticked.since === now ? ticked.elapsed : 0);
}
