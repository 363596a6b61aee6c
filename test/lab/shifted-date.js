// Sets this process's clock wrong, as a laptop's can be. As a preload (`--import`), it shifts by SHIFT_DATE_MS.

/** Returns a function that sets the clock right again. */
export function shiftDate(milliseconds) {
  const RealDate = Date;
  const now = () => RealDate.now() + milliseconds;
  globalThis.Date = new Proxy(RealDate, {
    construct: (target, args) => new target(...(args.length > 0 ? args : [now()])),
    get: (target, key) => (key === 'now' ? now : target[key]),
  });
  return () => void (globalThis.Date = RealDate);
}

if (process.env.SHIFT_DATE_MS) shiftDate(Number(process.env.SHIFT_DATE_MS));
