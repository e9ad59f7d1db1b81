// Compares everything that two instances of a package hold, bit for bit, except that any NaN counts as NaN.

import { inspect } from 'node:util';
import { bytesOf, isArray } from '../contender.js';

const isObject = (value) => typeof value === 'object' && value !== null;
const show = (value) => inspect(value, { depth: -1, maxStringLength: 40 });

function differenceInElements(expected, actual) {
  if (bytesOf(expected).equals(bytesOf(actual))) return undefined;
  if (expected instanceof DataView) return differenceInElements(bytesOf(expected), bytesOf(actual));
  if (expected.length !== actual.length) return `.length is ${actual.length}, not ${expected.length}`;
  const at = expected.findIndex((value, i) => !Object.is(value, actual[i]));
  return at < 0 ? undefined : `[${at}]${difference(expected[at], actual[at])}`;
}

function differenceInProperties(expected, actual, twins) {
  if (Array.isArray(expected)) {
    if (expected.length !== actual.length) return `.length is ${actual.length}, not ${expected.length}`;
    for (let i = 0; i < expected.length; i++) {
      const found = i in expected === i in actual ? difference(expected[i], actual[i], twins) : ' is a hole in one';
      if (found) return `[${i}]${found}`;
    }
    return undefined;
  }
  const [keys, actualKeys] = [Object.keys(expected), Object.keys(actual)];
  if (keys.join() !== actualKeys.join()) return ` has the keys ${actualKeys.join()}, not ${keys.join()}`;
  for (const key of keys) {
    const found = difference(expected[key], actual[key], twins);
    if (found) return `.${key}${found}`;
  }
  return undefined;
}

/**
 * The first difference, in words that follow the value's name, or undefined. What is one object on the expected side has
 * to be one on the other. Each instance has functions and classes of its own, so those go by name.
 */
export function difference(expected, actual, twins = new Map()) {
  if (typeof expected === 'function' && typeof actual === 'function') {
    return difference(expected.name, actual.name, twins);
  }
  if (!isObject(expected) || !isObject(actual)) {
    return Object.is(expected, actual) ? undefined : ` is ${show(actual)}, not ${show(expected)}`;
  }
  if (twins.has(expected)) return twins.get(expected) === actual ? undefined : ' is a copy';
  twins.set(expected, actual);
  const [kind, actualKind] = [expected, actual].map((it) => Object.getPrototypeOf(it)?.constructor?.name);
  if (kind !== actualKind) return ` is a ${actualKind}, not a ${kind}`;
  if (expected instanceof ArrayBuffer) return differenceInElements(new Uint8Array(expected), new Uint8Array(actual));
  return isArray(expected) ? differenceInElements(expected, actual) : differenceInProperties(expected, actual, twins);
}
