// Times as the page shows them, in the reader's own time zone.

export const TIME_ZONE = new Intl.DateTimeFormat().resolvedOptions().timeZone;

const pad = (value: number, length = 2): string => String(value).padStart(length, '0');

export function clock(time: number): string {
  const date = new Date(time);
  return `${pad(date.getHours())}:${pad(date.getMinutes())}:${pad(date.getSeconds())}`;
}

export function fraction(time: number): string {
  return `.${pad(new Date(time).getMilliseconds(), 3)}`;
}

const DAY = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric' });

export function day(time: number): string {
  return Number.isNaN(new Date(time).getTime()) ? '' : DAY.format(time);
}

export function sameDay(a: number, b: number): boolean {
  return new Date(a).toDateString() === new Date(b).toDateString();
}

export function fullTime(time: number, precise = true): string {
  return `${day(time)}, ${new Date(time).getFullYear()}, ${clock(time)}${precise ? fraction(time) : ''}`;
}
