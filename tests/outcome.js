// Runs a function on a private copy of its arguments, and finds the first difference between two such runs.

const isArray = (value) => ArrayBuffer.isView(value);
const isObject = (value) => typeof value === 'object' && value !== null;

export const ordinaryBytes = (length) => new Uint8Array(length);

/** A deep copy in which views keep their overlap and their alignment, and objects keep their prototypes. */
export function copyValues(root, newBytes = ordinaryBytes) {
  const copies = new Map();
  const once = (key, make) => copies.get(key) ?? copies.set(key, make()).get(key);

  function copyView(view) {
    const bytes = once(view.buffer, () => {
      const store = newBytes(view.buffer.byteLength);
      store.set(new Uint8Array(view.buffer));
      return store;
    });
    const place = [bytes.buffer, bytes.byteOffset + view.byteOffset, view.length ?? view.byteLength];
    return Buffer.isBuffer(view) ? Buffer.from(...place) : new view.constructor(...place);
  }

  function copy(value) {
    if (!isObject(value)) return value;
    if (isArray(value)) return once(value, () => copyView(value));
    if (copies.has(value)) return copies.get(value);
    const result = once(value, () =>
      Array.isArray(value) ? Object.assign([], { length: value.length }) : Object.create(Object.getPrototypeOf(value)),
    );
    for (const [key, entry] of Object.entries(value)) result[key] = copy(entry);
    return result;
  }

  return copy(root);
}

/** What a call leaves behind: `this`, the arguments, and what it returned or threw. */
export function outcome(fn, args, { self, newBytes } = {}) {
  const state = copyValues({ self, args }, newBytes);
  try {
    return { returned: fn.apply(state.self, state.args), ...state };
  } catch (error) {
    return { error, ...state };
  }
}

const { CompileError, LinkError, RuntimeError } = WebAssembly;
const crashTypes = [TypeError, RangeError, ReferenceError, SyntaxError, CompileError, LinkError, RuntimeError];

/** Whether a kernel under `fallback: 'throw'` declined to run, as opposed to a crash of the compiler or its code. */
export function isRefusal(error) {
  const crashed = (link) =>
    link instanceof Error &&
    (crashTypes.some((Type) => link instanceof Type) || /internal ?error/i.test(String(link)) || crashed(link.cause));
  return error instanceof Error && !crashed(error);
}

const bytesOf = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

const show = (value) => (Object.is(value, -0) ? '-0' : typeof value === 'string' ? `'${value}'` : String(value));

/** Describes the first difference, or returns undefined. Any NaN equals NaN, and -0 differs from 0. */
export function firstDifference(expected, actual, path = '') {
  if (Object.is(expected, actual)) return undefined;
  const mismatch = (wanted, got) => `${path} should be ${show(wanted)} but is ${show(got)}`;
  if (!isObject(expected) || !isObject(actual)) return mismatch(expected, actual);
  if (expected instanceof Error) return String(expected) === String(actual) ? undefined : mismatch(expected, actual);
  if (expected.constructor !== actual.constructor)
    return mismatch(expected.constructor?.name, actual.constructor?.name);

  if (expected instanceof DataView) return firstDifference(bytesOf(expected), bytesOf(actual), path);
  if (Array.isArray(expected) && expected.length !== actual.length)
    return firstDifference(expected.length, actual.length, `${path}.length`);
  if (isArray(expected)) {
    if (expected.length !== actual.length) return firstDifference(expected.length, actual.length, `${path}.length`);
    const index = expected.findIndex((value, i) => !Object.is(value, actual[i]));
    return index < 0 ? undefined : firstDifference(expected[index], actual[index], `${path}[${index}]`);
  }
  for (const key of new Set([...Object.keys(actual), ...Object.keys(expected)])) {
    const inner = Array.isArray(expected) ? `${path}[${key}]` : path ? `${path}.${key}` : key;
    if (key in expected !== key in actual) return `${inner} should be ${key in expected ? 'there' : 'missing'}`;
    const difference = firstDifference(expected[key], actual[key], inner);
    if (difference) return difference;
  }
  return undefined;
}
