/** Built-ins that compile for their usual arguments, written in JavaScript. The `throw` is a cold path for all other arguments. */

/** A number is printed and read again, which only truncates it unless it is printed with an exponent. */
export const parseInteger = `function (x, radix) {
  if (typeof x !== 'number' || (radix !== void 0 && radix !== 10)) throw 0;
  if (x !== x) return x;
  if (x > 2147483647 || x < -2147483647 || (x !== 0 && x < 1e-6 && x > -1e-6)) throw 0;
  return x < 0 && x > -1 ? -0 : x | 0;
}`;

export const codePointAt = `function (text, at) {
  const first = text.charCodeAt(at);
  if (first !== first) return;
  if (first < 0xd800 || first > 0xdbff) return first;
  const second = text.charCodeAt((at | 0) + 1);
  return second >= 0xdc00 && second <= 0xdfff ? (first - 0xd800) * 0x400 + second + 0x2400 : first;
}`;

/** For one character, or none. */
export const indexOfCharacter = `function (text, wanted) {
  if (wanted === void 0) throw 0;
  if (wanted === '') return 0;
  const code = wanted.charCodeAt(0);
  for (let i = 0; i < text.length; i++) if (text.charCodeAt(i) === code) return i;
  return -1;
}`;

const clamped = 'const clamped = (at, most) => (at > most ? most : at >= 1 ? at | 0 : 0);';
const fromEnd = `${clamped} const fromEnd = (at) => (at <= -1 ? length - clamped(-at, length) : clamped(at, length));`;

/** For each method that gives a part of a string, where that starts and how long it is. */
export const partsOfText: Readonly<Record<string, string | undefined>> = {
  substring: `function (length, start, end = length) {
    ${clamped}
    const a = clamped(start, length), b = clamped(end, length);
    return a < b ? [a, b - a] : [b, a - b];
  }`,
  slice: `function (length, start, end = length) {
    ${fromEnd}
    const a = fromEnd(start), b = fromEnd(end);
    return [a, a < b ? b - a : 0];
  }`,
  substr: `function (length, start, count = length) {
    ${fromEnd}
    const a = fromEnd(start);
    return [a, clamped(count, length - a)];
  }`,
};

/** The longest array that compiled code sorts, by insertion. */
export const sortLimit = 256;

/** Stable sorts agree wherever the order is consistent. `before` says whether `item` goes before `other`. */
const sorting = (before: string) => `function () {
  if (this.length > ${sortLimit}) throw 0;
  for (let i = 0; i < this.length; i++) {
    const item = this[i];
    if (typeof item !== 'number' || item !== item) throw 0;
    let at = i;
    for (; at > 0; at--) {
      const other = this[at - 1];
      if (!(${before})) break;
      this[at] = other;
    }
    this[at] = item;
  }
  return this;
}`;

export const sorts = {
  typed: sorting('item < other || (item === 0 && other === 0 && 1 / item < 1 / other)'),
  ascending: sorting('item < other'),
  descending: sorting('item > other'),
};
