// What `built.js` was built from, when format 1 was current. That file is never built again.
import { kernel } from 'polyloom';

export const sumOfSquares = kernel(
  (values: Float64Array) => {
    const squares = new Float64Array(values.length);
    for (let i = 0; i < values.length; i++) squares[i] = values[i] * values[i];
    let sum = 0;
    for (let i = 0; i < values.length; i++) sum += squares[i];
    return sum;
  },
  { fallback: 'throw' },
);
