import { sitesOf } from './effects.ts';
import type { GoFinding } from './finding.ts';
import { rootTypeOf, SUBRESOURCE_MARKER } from './root-types.ts';
import type { Source, Sources } from './sources.ts';
import { insertion, lineBreakAt } from './syntax.ts';

/** A write to `/status` of a type whose CRD has no such subresource. */
export function statusSubresourceMissing(sources: Sources, source: Source): GoFinding[] {
  return sitesOf(source).flatMap((site) =>
    site.fn.steps.flatMap((step): GoFinding | [] => {
      if (step.kind !== 'call' || !step.status || !/^(Update|Patch)$/.test(step.name)) return [];
      const root = rootTypeOf(sources, site, step.operands[2] ?? '');
      if (root?.subresource !== 'missing') return [];
      const { name, span } = root.declared;
      const { file, text } = root.source;
      const rootMarker = text.lastIndexOf('//', text.lastIndexOf('+kubebuilder:object:root', span.start));
      const marker = insertion(rootMarker, `// +${SUBRESOURCE_MARKER}${lineBreakAt(text, rootMarker)}`);
      return {
        rule: 'go-status-subresource-missing',
        severity: 'warning',
        message: `${name} has no status subresource, so this write fails with "not found". Add +${SUBRESOURCE_MARKER} to the type, then generate and apply its CRD again.`,
        confidence: 'likely',
        evidence: [
          { text: `${source.quote(step.span)} writes to /status.` },
          { text: `${name} has the marker +kubebuilder:object:root, but not +${SUBRESOURCE_MARKER}.` },
        ],
        span: step.span,
        kind: name,
        related: { file, span, message: 'The type' },
        fixes: [{ title: `Add +${SUBRESOURCE_MARKER} to ${name}`, file, edits: [marker] }],
      };
    }),
  );
}
