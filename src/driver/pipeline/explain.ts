/** What a compiled pipeline reports about itself. */

import type { Remark } from '../../core/diagnostics.ts';
import type { Explanation } from '../explain.ts';
import type { Version } from './version.ts';

const format = ({ line, kind, message, help }: Remark) =>
  `${line > 0 ? `line ${line} ` : ''}${kind}: ${message}${help && `\n  help: ${help}`}`;

export interface PipelineExplanation extends Explanation {
  /** What the autoscheduler chose, as TypeScript to paste. Empty if it chose nothing. */
  readonly schedule: string;
}

/** There is a version for each part of the pipeline. */
export function explanationOf(wanted: Explanation['target'], versions: readonly Version[]): PipelineExplanation {
  const distinct = new Map(versions.flatMap((version) => version.remarks).map((it) => [JSON.stringify(it), it]));
  const remarks = [...distinct.values()].toSorted((a, b) => a.line - b.line || a.column - b.column);
  const loopNest = versions.map((version) => version.loopNest).join('\n');
  const schedule = versions.flatMap((version) => version.schedule || []).join('\n');
  const sections = () => [
    loopNest,
    schedule && `// The automatic schedule\n${schedule}`,
    remarks.map(format).join('\n'),
  ];
  const text = () => sections().filter(Boolean).join('\n\n');
  const isOnTarget = (version: Version) => (wanted === 'native' ? version.load() : version).target === wanted;
  const target: Explanation['target'] = versions.every(isOnTarget) ? wanted : 'wasm';
  const explanation = { compiled: versions.length > 0, target, remarks, loopNest, schedule };
  return Object.defineProperty(explanation, 'toString', { value: text });
}
