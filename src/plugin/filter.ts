/** Tells which files may need a change. The others are not even parsed. */

export const scriptPattern = /\.[cm]?[jt]sx?$/;

export const mayHaveWork = (code: string): boolean =>
  (/['"]polyloom['"]/.test(code) && /\bkernel\b/.test(code)) || /['"]polyloom\/pipeline['"]/.test(code);

/** What `polyloom/runtime` has as well, by entry. */
export const inRuntime: Readonly<Partial<Record<string, readonly string[]>>> = {
  polyloom: ['alloc'],
  'polyloom/pipeline': ['alloc', 'image', 'fromImageData', 'toImageData', 'PipelineError'],
};
