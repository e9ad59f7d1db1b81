/**
 * Copies a few elements, for which a loop beats the call of `set`. V8 keeps what it learns about types with the text of a
 * function, so each element type needs a text of its own to stay fast.
 */
import type { ElementName } from './program.ts';
import type { NumericArray } from './views.ts';

export const smallCopyLength = 32;

export type SmallCopy = (to: NumericArray, from: NumericArray, count: number) => void;

// prettier-ignore
export const smallCopies: Readonly<Record<ElementName, SmallCopy>> = {
  i8: (to, from, count) => { for (let i = 0; i < count; i++) to[i] = from[i]; },
  u8: (to, from, count) => { for (let i = 0; i < count; i++) to[i] = from[i]; },
  u8clamped: (to, from, count) => { for (let i = 0; i < count; i++) to[i] = from[i]; },
  i16: (to, from, count) => { for (let i = 0; i < count; i++) to[i] = from[i]; },
  u16: (to, from, count) => { for (let i = 0; i < count; i++) to[i] = from[i]; },
  i32: (to, from, count) => { for (let i = 0; i < count; i++) to[i] = from[i]; },
  u32: (to, from, count) => { for (let i = 0; i < count; i++) to[i] = from[i]; },
  i64: (to, from, count) => { for (let i = 0; i < count; i++) to[i] = from[i]; },
  u64: (to, from, count) => { for (let i = 0; i < count; i++) to[i] = from[i]; },
  f32: (to, from, count) => { for (let i = 0; i < count; i++) to[i] = from[i]; },
  f64: (to, from, count) => { for (let i = 0; i < count; i++) to[i] = from[i]; },
};
