/** What a compiled pipeline reports about itself. */

import type { Remark } from '../../core/diagnostics.ts';
import type { Explanation } from '../explain.ts';
import type { Version } from './version.ts';

const format = ({ line, kind, message, help }: Remark) =>
  `${line > 0 ? `line ${line} ` : ''}${kind}: ${message}${help && `\n  help: ${help}`}`;

/** There is a version for each part of the pipeline. */
export function explanationOf(wanted: Explanation['target'], versions: readonly Version[]): Explanation {
  const distinct = new Map(versions.flatMap((version) => version.remarks).map((it) => [JSON.stringify(it), it]));
  const remarks = [...distinct.values()].toSorted((a, b) => a.line - b.line || a.column - b.column);
  const loopNest = versions.map((version) => version.loopNest).join('\n');
  const text = () => [loopNest, ...(remarks.length > 0 ? ['', ...remarks.map(format)] : [])].join('\n');
  const target: Explanation['target'] =
    wanted === 'native' && versions.every((version) => version.load().target) ? wanted : 'wasm';
  const explanation = { compiled: versions.length > 0, target, remarks, loopNest };
  return Object.defineProperty(explanation, 'toString', { value: text });
}
