/** What TypeScript infers and refuses. `typing.test.js` compiles this file, and nothing runs it. */

import { func, rdom, repeatEdge } from '../../../src/pipeline/funcs/index.ts';
import * as language from '../../../src/pipeline/language/index.ts';
import type { Expr } from '../../../src/pipeline/language/index.ts';

const { abs, clamp, expr, f32, f64, i8, input, lerp, max, mux, param, select, sqrt, u16, u8, vars } = language;

type Same<A, B> = [A, B] extends [B, A] ? unknown : never;
const has =
  <Wanted extends string>() =>
  <Found extends Expr>(value: Found & Same<Found['type']['name'], Wanted>) =>
    value;

const [x, y] = vars('x', 'y');
const src = input('src', u8, 2);
const pixel = src.at(x, y.add(1));
const gain = param('gain', f32);

has<'u8'>()(pixel.add(1).div(pixel).shr(2));
has<'u16'>()(pixel.add(u16(1)));
has<'i8'>()(pixel.mul(i8(1)));
has<'i32'>()(pixel.add(x));
has<'f32'>()(pixel.mul(gain));
has<'f64'>()(sqrt(gain.add(f64(1))));
has<'bool'>()(x.lt(0).and(y.gt(0)).not());
has<'u32'>()(abs(x));
has<'u16'>()(max(0, pixel, u16(3)));
has<'f32'>()(max(...[gain, gain].map((it) => it.neg())));
has<'i32'>()(clamp(x, 0, src.width().sub(1)));
has<'u8'>()(select(x.lt(0), 0, y.lt(0), pixel, 1));
has<'f32'>()(select(x.lt(0), [pixel, 0], [0, gain])[1]);
has<'u8'>()(mux(x, [pixel, 0, 1]));
has<'u8'>()(lerp(pixel, 255, gain));
has<'i16'>()(language.wideningSub(pixel, pixel));
has<'u8'>()(expr<'u8'>`${pixel} + 1`);

let total = f32(0);
for (const offset of [-1, 0, 1]) total = total.add(src.at(x.add(offset), y));

const twice = (value: Expr): Expr => value.mul(2);
src.at(twice(x), expr`${y} + 1`);
src.at(...([x, 0] as const));
export const someInput: language.Input = src;

// @ts-expect-error The input has two dimensions.
src.at(x);
// @ts-expect-error A float is no coordinate.
src.at(gain, y);
// @ts-expect-error The product is a float.
export const byte: Expr<'u8'> = pixel.mul(gain);
// @ts-expect-error A string is no operand.
x.add('1');

const plane = func('plane', [x, y], pixel);
const r = rdom([[0, 3]]).where(x.lt(3));
const place = [r, y];
plane.update([r.x, expr`${y}`], plane.at(0, twice(y))).specialize(expr`${gain} > 0`);
plane.update(place, 0).specialize(true);
plane.addRequirement(gain.gt(0), 'gain is', gain);

// @ts-expect-error The func has two dimensions.
repeatEdge(src).at(x);
// @ts-expect-error So has its update.
plane.update([x], 1);
// @ts-expect-error A float is no coordinate of a func.
plane.at(gain, y);
// @ts-expect-error Nor of an update.
plane.update([gain, y], 1);
// @ts-expect-error The func is u8.
plane.update([x, y], gain);
// @ts-expect-error A condition is a bool.
r.where(r.x);
// @ts-expect-error So is that of a specialization.
plane.specialize(gain);
