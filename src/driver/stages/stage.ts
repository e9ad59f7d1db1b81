/** One view of a program, and how its rows are put together. */

import { row, type Row } from '../../core/rows.ts';

export const stageNames = ['ssa', 'recurrences', 'schedule', 'loops', 'wasm', 'c', 'wgsl'] as const;
export type StageName = (typeof stageNames)[number];

/** Plain data, which a worker can post. */
export interface Stage {
  readonly name: StageName;
  /** A kernel's lines count from its function's first, as its remarks do, and a pipeline's from its file's. */
  readonly lines: Row[];
  /** Why there are no lines, in a sentence. */
  readonly unavailable?: string;
}

/** From the rows of each stage, or the reason why it has none. */
export function stagesOf(contents: Readonly<Record<StageName, Row[] | string>>): Stage[] {
  return stageNames.map((name) => {
    const content = contents[name];
    return typeof content === 'string' ? { name, lines: [], unavailable: content } : { name, lines: content };
  });
}

/** With an empty row between each two. */
export const paragraphs = (parts: readonly (readonly Row[])[]): Row[] =>
  parts.filter((rows) => rows.length > 0).flatMap((rows, at) => (at > 0 ? [row(''), ...rows] : rows));

/** Links the rows of a report that name a line, such as `for y (line 3)`. */
export const linkedByMention = (text: string): Row[] =>
  text ? text.split('\n').map((it) => row(it, { line: Number(/\bline (\d+)/.exec(it)?.[1] ?? 0) })) : [];
