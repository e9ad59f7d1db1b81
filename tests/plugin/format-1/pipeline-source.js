// pipeline.js is what `polyloom build` made of this when the format was new. It is never built again.

import { compile, func, i32, input, vars } from 'polyloom/pipeline';

const [x] = vars('x');
const values = input('values', i32, 1);

export const differences = compile(func('differences', [x], values.at(x.add(1)).sub(values.at(x))));
