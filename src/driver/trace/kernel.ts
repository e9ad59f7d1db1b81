/** Turns what a traced function reports into events. */

import { typedArrayTag } from '../../js/arrays.ts';
import type { Reporter } from '../../js/tracing.ts';
import type { Tracer } from './events.ts';

const isIndexed = (value: unknown) => typeof value === 'string' || Array.isArray(value) || !!typedArrayTag(value);

export const reporterFor =
  (trace: Tracer): Reporter =>
  ({ statement, line, column, counters: names, array }, values, object) => {
    const around = { statement, line, column, counters: Object.fromEntries(names.map((it, at) => [it, values[at]])) };
    if (array === undefined) return trace({ kind: 'statement', ...around });
    if (!isIndexed(object)) return object;
    const elements = Object(object) as Record<PropertyKey, unknown>;
    const tell = (kind: 'load' | 'store', key: string | symbol, value: unknown) =>
      typeof key === 'string' &&
      String(Number(key)) === key &&
      trace({ kind, ...around, array, index: Number(key), value });
    const handler: ProxyHandler<object> = {
      get(_, key) {
        const value = elements[key];
        tell('load', key, value);
        return value;
      },
      set(_, key, value: unknown) {
        const isDone = Reflect.set(elements, key, value, object);
        // A typed array rounds or wraps what it is given.
        if (isDone) tell('store', key, typedArrayTag(object) ? elements[key] : value);
        return isDone;
      },
    };
    return new Proxy({}, handler);
  };
