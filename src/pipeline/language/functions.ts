/** Every function and type that users may call on expressions, in JavaScript or by name in a template. */

export { clamp, likely, max, min, mux, select } from './choices.ts';
export * from './fixed-point.ts';
export * from './math.ts';
export { bool, cast, f32, f64, i16, i32, i64, i8, reinterpret, saturatingCast, u16, u32, u64, u8 } from './types.ts';
