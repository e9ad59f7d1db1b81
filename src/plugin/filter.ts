/** Tells which files may need a change. The others are not even parsed. */

export const scriptPattern = /\.[cm]?[jt]sx?$/;

export const mayHaveWork = (code: string): boolean => /['"]polyloom['"]/.test(code) && /\bkernel\b/.test(code);
