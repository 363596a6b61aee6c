import type { ComponentChildren, VNode } from 'preact';
import { labelOf, type ObjectRef } from '../model/objects.ts';
import { printable } from '../text/escape.ts';
import { ask } from './host.ts';

export function classes(...names: (string | false | undefined)[]): string {
  return names.filter(Boolean).join(' ');
}

export function Icon({ name }: { name: string }): VNode {
  return <span class={`codicon codicon-${name}`} aria-hidden="true" />;
}

interface IconButtonProps {
  icon: string;
  label: string;
  onClick: () => void;
  pressed?: boolean;
  disabled?: boolean;
}

export function IconButton({ icon, label, onClick, pressed, disabled }: IconButtonProps): VNode {
  return (
    <button
      class="icon-button"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      // A button with `disabled` would lose the focus when its own click turns it off.
      aria-disabled={disabled}
      tabIndex={disabled ? -1 : undefined}
      onClick={disabled ? undefined : onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

/** Opens an object's own timeline. */
export function ObjectLink({ object, children }: { object: ObjectRef; children?: ComponentChildren }): VNode {
  const label = printable(labelOf(object));
  return (
    <button
      class="link"
      title={`Open the timeline of ${label}`}
      onClick={() => ask({ type: 'link', object })}
    >
      {children ?? label}
    </button>
  );
}

export function Banner({
  tone,
  children,
}: {
  tone: 'error' | 'warning' | 'info';
  children: ComponentChildren;
}): VNode {
  return (
    <div class={`banner ${tone}`} role={tone === 'info' ? 'note' : 'alert'}>
      <Icon name={tone} />
      {children}
    </div>
  );
}
