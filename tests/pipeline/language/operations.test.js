// Every operation and cast on every type, against plain JavaScript.

import { describe, expect, test } from 'vitest';
import * as language from '../../../src/pipeline/language/index.ts';
import { bool, double, f32, faultsOf, floats, inType, integers, isFloat, isSigned, saturate } from './harness.js';

const { u8, u16, u32, i16, i32, i64, u64, clamp, lerp, mux, reinterpret, saturatingCast, select } = language;

/** A method of the first operand, or else a function of the language. */
const operation =
  (name) =>
  (a, ...rest) =>
    name in a ? a[name](...rest) : language[name](a, ...rest);

const size = (a) => (a < 0n ? -a : a);
const modulo = (a, b) => (b === 0n ? 0n : ((a % b) + size(b)) % size(b));
const quotient = (a, b) => (b === 0n ? 0n : (a - modulo(a, b)) / b);
const limited = (amount) => (amount > 200n ? 200n : amount < -200n ? -200n : amount);
const roundedShift = (a, amount) => (((a << 1n) >> limited(amount)) + 1n) >> 1n;
const digits = (a, type) => BigInt.asUintN(type.bits, a).toString(2).padStart(type.bits, '0');

const comparisons = {
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  gt: (a, b) => a > b,
  ge: (a, b) => a >= b,
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
};
const ring = { add: (a, b) => a + b, sub: (a, b) => a - b, mul: (a, b) => a * b };
const bitwise = { and: (a, b) => a & b, or: (a, b) => a | b, xor: (a, b) => a ^ b };
const extrema = { min: (a, b) => (a < b ? a : b), max: (a, b) => (a > b ? a : b) };

const onTwoIntegers = {
  ...comparisons,
  ...ring,
  ...bitwise,
  ...extrema,
  div: quotient,
  mod: modulo,
  divRoundToZero: (a, b) => (b === 0n ? 0n : a / b),
  modRoundToZero: (a, b) => (b === 0n ? 0n : a % b),
  shl: (a, b) => a << limited(b),
  shr: (a, b) => a >> limited(b),
  roundingShiftRight: roundedShift,
  roundingShiftLeft: (a, b) => roundedShift(a, -b),
  absd: (a, b) => size(a - b),
  saturatingAdd: (a, b, type) => saturate(type, a + b),
  saturatingSub: (a, b, type) => saturate(type, a - b),
  halvingAdd: (a, b) => (a + b) >> 1n,
  halvingSub: (a, b) => (a - b) >> 1n,
  roundingHalvingAdd: (a, b) => (a + b + 1n) >> 1n,
};

const onOneInteger = {
  neg: (a) => -a,
  not: (a) => ~a,
  abs: size,
  popcount: (a, type) => digits(a, type).replaceAll('0', '').length,
  countLeadingZeros: (a, type) => /^0*/.exec(digits(a, type))[0].length,
  countTrailingZeros: (a, type) => /0*$/.exec(digits(a, type))[0].length,
};

const expectNone = (faults) => expect(faults.flat(3).slice(0, 12)).toEqual([]);
const narrower = integers.filter(({ bits }) => bits < 64);

describe('integers', () => {
  test.each(Object.entries(onTwoIntegers))('%s', (name, reference) => {
    const check = (type, limits) =>
      faultsOf(name, [type, type], operation(name), (a, b) => reference(a, b, type), { limits });
    expectNone([
      integers.map((type) => check(type)),
      [u16, i32, i64].map((type) =>
        check(type, [
          [isSigned(type) ? -300 : 0, 1000],
          [1, 9],
        ]),
      ),
    ]);
  });

  const withConstants = /^(mul|div|mod|sh|saturating|rounding|halvingAdd)/;
  test.each(Object.entries(onTwoIntegers).filter(([name]) => withConstants.test(name)))(
    '%s by a constant',
    (name, reference) => {
      const check = (type, b) =>
        faultsOf(
          `${name} ${b}`,
          [type],
          (a) => operation(name)(a, b),
          (a) => reference(a, b, type),
        );
      expectNone(integers.map((type) => [0n, 1n, 7n, 32n, isSigned(type) ? -3n : 255n].map((b) => check(type, b))));
    },
  );

  test.each(Object.entries(onOneInteger))('%s', (name, reference) => {
    expectNone(integers.map((type) => faultsOf(name, [type], operation(name), (a) => reference(a, type))));
  });

  test.each([3, 5, 6, 9, 25, 49, 100, 255, 1000])('every dividend of 16 bits over %i', (divisor) => {
    const check = (type, low, high) => {
      const rows = Array.from({ length: Math.ceil((high - low + 1) / 16) * 16 }, (_, at) => [BigInt(at)]);
      return faultsOf(
        'div',
        [type],
        (a) => a.div(divisor),
        (a) => quotient(a, BigInt(divisor)),
        { rows, limits: [[low, high]] },
      );
    };
    expectNone([check(u16, 0, 65535), check(u16, 0, Math.min(32767, 255 * divisor)), check(i16, -2000, 2000)]);
  });

  test('widening operations, also of mixed signs', () => {
    const pairs = [...narrower.map((type) => [type, type]), [u8, language.i8], [i32, u32], [u8, u16]];
    const widening = { wideningAdd: ring.add, wideningSub: ring.sub, wideningMul: ring.mul };
    expectNone([
      Object.entries(widening).map(([name, reference]) =>
        pairs.map((types) => faultsOf(name, types, operation(name), reference)),
      ),
      narrower.map((type) => faultsOf('wideningShiftLeft', [type, i16], language.wideningShiftLeft, onTwoIntegers.shl)),
    ]);
  });

  test.each([
    ['mulShiftRight', onTwoIntegers.shr],
    ['roundingMulShiftRight', roundedShift],
  ])('%s', (name, shift) => {
    const check = (type, by) =>
      faultsOf(
        name,
        [type, type],
        (a, b) => language[name](a, b, by),
        (a, b) => saturate(type, shift(a * b, BigInt(by))),
      );
    expectNone([
      narrower.map((type) => [0, 3, type.bits - 1, type.bits].map((by) => check(type, by))),
      narrower.map((type) =>
        faultsOf(name, [type, type, u8], language[name], (a, b, by) => saturate(type, shift(a * b, by))),
      ),
    ]);
  });

  test('lerp rounds to the nearest', () => {
    const reference = (type, weight) => (a, b, w) => {
      const whole = 2n ** BigInt(type.bits) - 1n;
      const exact = () => BigInt(Math.trunc(type.bits === 32 ? w * Number(whole) : Math.fround(w * Number(whole))));
      const share = isFloat(weight) ? exact() : (w * whole) / BigInt(weight.max);
      return quotient(2n * (a * (whole - share) + b * share) + whole, 2n * whole);
    };
    const check = (type, weight) =>
      faultsOf('lerp', [type, type, weight], lerp, reference(type, weight), {
        limits: isFloat(weight) ? [undefined, undefined, [0, 1]] : [],
      });
    expectNone(narrower.map((type) => [u8, u16, u32, f32].map((weight) => check(type, weight))));
  });
});

const roundEven = (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));
const fromMath = 'abs sqrt floor ceil trunc exp log sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh';

const onOneFloat = {
  ...Object.fromEntries(fromMath.split(' ').map((name) => [name, Math[name]])),
  neg: (a) => -a,
  round: roundEven,
  fract: (a) => a - Math.trunc(a),
  isNaN: Number.isNaN,
  isFinite: Number.isFinite,
  isInf: (a) => Math.abs(a) === Infinity,
};

const onTwoFloats = {
  ...comparisons,
  ...ring,
  div: (a, b) => a / b,
  mod: (a, b, round) => a - round(b * Math.floor(round(a / b))),
  min: (a, b) => Math.min(a, b),
  max: (a, b) => Math.max(a, b),
  absd: (a, b) => Math.abs(a - b),
  pow: Math.pow,
  atan2: Math.atan2,
  hypot: (a, b, round) => Math.sqrt(round(round(a * a) + round(b * b))),
};

const rounding = (type) => (x) => inType(type, x);

describe('floats', () => {
  test.each(Object.entries(onOneFloat))('%s', (name, reference) => {
    expectNone(floats.map((type) => faultsOf(name, [type], operation(name), reference)));
  });

  test.each(Object.entries(onTwoFloats))('%s', (name, reference) => {
    const withConstant = (type, b) =>
      faultsOf(
        `${name} ${b}`,
        [type],
        (a) => operation(name)(a, b),
        (a) => reference(a, b, rounding(type)),
      );
    expectNone([
      floats.map((type) => faultsOf(name, [type, type], operation(name), (a, b) => reference(a, b, rounding(type)))),
      floats.map((type) => [0, -0, 2, -3].map((b) => withConstant(type, b))),
    ]);
  });

  test('lerp', () => {
    const check = (type, weight) =>
      faultsOf('lerp', [type, type, weight], lerp, (a, b, w) => {
        const round = rounding(type);
        const share = isFloat(weight) ? w : round(Number(w) / weight.max);
        return round(a * round(1 - share)) + round(b * share);
      });
    expectNone(floats.map((type) => [type, u8].map((weight) => check(type, weight))));
  });
});

test('bools', () => {
  const all = Object.entries({ ...comparisons, ...bitwise, ...extrema });
  expectNone([
    all.map(([name, reference]) => faultsOf(name, [bool, bool], operation(name), reference)),
    faultsOf(
      'not',
      [bool],
      (a) => a.not(),
      (a) => !a,
    ),
    faultsOf('lerp', [bool, bool, u8], lerp, (a, b, w) => (w > 127n ? b : a)),
  ]);
});

const everyType = [bool, ...integers, ...floats];

test('choices', () => {
  expectNone([
    everyType.map((type) => faultsOf('select', [bool, type, type], select, (c, a, b) => (c ? a : b))),
    integers.map((type) =>
      faultsOf(
        'mux',
        [type, f32, f32],
        (at, a, b) => mux(at, [a, 7, b]),
        (at, a, b) => [a, 7][at] ?? b,
      ),
    ),
    integers.map((type) =>
      faultsOf('clamp', [type, type, type], clamp, (x, low, high) => extrema.max(extrema.min(x, high), low)),
    ),
    floats.map((type) =>
      faultsOf('clamp', [type, type, type], clamp, (x, low, high) => Math.max(Math.min(x, high), low)),
    ),
  ]);
});

/** With one rounding, to the nearest and to even. */
function nearestFloat(whole, precision) {
  const dropped = BigInt(Math.max(0, size(whole).toString(2).length - precision));
  const [unit, below] = [1n << dropped, whole >> dropped];
  const twiceRest = 2n * (whole - below * unit);
  return Number((below + BigInt(twiceRest > unit || (twiceRest === unit && below % 2n !== 0n))) * unit);
}

function converted(from, to, x) {
  if (to === bool) return Number(x) !== 0;
  if (!isFloat(from)) return isFloat(to) ? nearestFloat(x, to.bits === 32 ? 24 : 53) : x;
  return isFloat(to) ? x : saturate(to, Number.isNaN(x) ? 0 : Math.trunc(x));
}

describe('casts', () => {
  test.each(everyType.map((type) => [type.name, type]))('from %s', (_, from) => {
    const largest = 3.4028234663852886e38;
    const nearest = (to, x) => {
      if (from === double && to === f32) return Math.max(Math.min(x, largest), -largest);
      return isFloat(from) || isFloat(to) || to === bool ? converted(from, to, x) : saturate(to, x);
    };
    const check = (to, limits) => faultsOf(to.name, [from], to, (x) => converted(from, to, x), { limits });
    expectNone([
      everyType.map((to) => check(to)),
      from.bits > 8 ? everyType.map((to) => check(to, [[from.min < 0 ? -300 : 0, 1000]])) : [],
      everyType.map((to) =>
        faultsOf(
          `saturating ${to.name}`,
          [from],
          (x) => saturatingCast(to, x),
          (x) => nearest(to, x),
        ),
      ),
    ]);
  });

  test('of clamped floats', () => {
    const check = (from, to, [low, high]) =>
      faultsOf(
        `${to.name} of ${low} to ${high}`,
        [from],
        (x) => to(clamp(x, low, high)),
        (x) => converted(from, to, Math.max(Math.min(x, high), low)),
      );
    const limits = [
      [0, 255],
      [-5.5, 9],
      [3, 70000],
      [-(2 ** 31), 2 ** 31],
    ];
    expectNone(floats.map((from) => [u8, i16, i32, u32].map((to) => limits.flatMap((ends) => check(from, to, ends)))));
  });

  test('reinterpret', () => {
    const bitsAs = (from, to, x) => {
      const [cell] = new to.Array(from.Array.of(from.bits === 64 ? x : Number(x)).buffer);
      return cell;
    };
    const withoutNaN = (x) => (isFloat(x.type) ? select(x.eq(x), x, 1) : x);
    const check = (from, to) =>
      faultsOf(
        `as ${to.name}`,
        [from],
        (x) => reinterpret(to, withoutNaN(x)),
        (x) => bitsAs(from, to, Number.isNaN(x) ? 1 : x),
      );
    const groups = [
      [u8, language.i8],
      [u32, i32, f32],
      [u64, i64, double],
    ];
    expectNone(groups.map((group) => group.map((from) => group.flatMap((to) => check(from, to)))));
  });
});
