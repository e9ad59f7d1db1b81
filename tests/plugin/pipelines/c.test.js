// Pipelines as standalone C, beside plain JavaScript.

import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { lacksCompiler } from '../../native/compilers.js';
import { project, writeFiles } from '../project.js';
import { layouts, pointsOf, smoothAt, sources } from './program.js';

const main = `#include <stdio.h>
#include <stdlib.h>
#include "filters.h"

#define EACH(b) for (int y = 0; y < b.dim[1].extent; y++) for (int x = 0; x < b.dim[0].extent; x++)
#define AT(b) ((uint8_t *)b.data)[x * b.dim[0].stride + y * b.dim[1].stride]

static polyloom_buffer plane(polyloom_dimension x, polyloom_dimension y) {
  const int across = x.stride * (x.extent - 1), down = y.stride * (y.extent - 1);
  uint8_t *bytes = (uint8_t *)malloc(abs(across) + abs(down) + 1);
  polyloom_buffer made = {bytes - (across < 0 ? across : 0) - (down < 0 ? down : 0), POLYLOOM_U8, 2, {x, y}};
  return made;
}

int main(void) {
  const polyloom_dimension layouts[][2] = {${layouts.map(([extents, mins, strides]) => `{${extents.map((it, d) => `{${mins[d]}, ${it}, ${strides[d]}}`).join()}}`).join()}};
  for (int at = 0; at < ${layouts.length}; at++) {
    const polyloom_buffer in = plane(layouts[at][0], layouts[at][1]), out = plane(layouts[at][0], layouts[at][1]);
    EACH(in) AT(in) = (((x + in.dim[0].min) * 37ll + (y + in.dim[1].min) * 101ll) % 251 + 251) % 251;
    printf("%d", pipeline_filters_smooth(&in, &out));
    EACH(out) printf(" %d", AT(out));
    printf("\\n");
  }

  float values[4] = {0, 1, 2, 3}, powers[3];
  int64_t counts[3];
  int32_t squares[5];
  const polyloom_buffer line = {values, POLYLOOM_F32, 1, {{0, 4, 1}}}, first = {powers, POLYLOOM_F32, 1, {{0, 3, 1}}},
    second = {counts, POLYLOOM_I64, 1, {{0, 3, 1}}}, five = {squares, POLYLOOM_I32, 1, {{0, 5, 1}}},
    over = {values, POLYLOOM_F32, 1, {{0, 3, 1}}}, still = {powers, POLYLOOM_F32, 1, {{0, 3, 0}}},
    far = {squares, POLYLOOM_I32, 1, {{INT32_MAX - 9, 4, 1}}}, none = {0, POLYLOOM_I32, 1, {{0, 0, 1}}};
  printf("%d", pipeline_filters(&line, -(1ll << 40), 2, 1, &first, &second));
  for (int at = 0; at < 3; at++) printf(" %.3f %lld", powers[at], (long long)counts[at]);
  printf("\\n%d %d %d %d %d %d %d %d\\n",
    pipeline_filters(0, 0, 2, 1, &first, &second), pipeline_filters(&line, 0, 2, 1, &second, &second),
    pipeline_filters(&line, 0, 2, 2, &first, &second), pipeline_filters_squares(&five),
    pipeline_filters(&line, 0, 2, 1, &over, &second), pipeline_filters(&line, 0, 2, 1, &still, &second),
    pipeline_filters_squares(&far), pipeline_filters_squares(&none));
  return 0;
}
`;

test.skipIf(lacksCompiler)(
  'C and C++ programs get what JavaScript gives, and the codes of bad calls',
  { timeout: 300_000 },
  () => {
    const app = project(sources);
    expect(app.polyloom('build', 'filters.ts', '--target', 'c', '-o', 'filters.c')).toMatchObject({
      status: 0,
      stderr: '',
    });
    writeFiles(app.folder, { 'main.c': main });
    const run = (command, ...args) => execFileSync(command, args, { cwd: app.folder, encoding: 'utf8' });
    const compile = (...args) => run('cc', '-Wall', '-Wextra', '-Werror', ...args);
    compile('-O1', '-c', 'filters.c');
    compile('-x', 'c++', '-c', 'main.c');
    compile('main.c', 'filters.o', '-lm', '-o', 'from-c');
    compile('main.o', 'filters.o', '-lm', '-o', 'from-c++');

    const planes = layouts.map(([extents, mins]) =>
      pointsOf(extents, mins).map(([x, y]) => smoothAt(x, y, mins, extents)),
    );
    const pairs = [0, 1, 2].flatMap((at) => [(2 * Math.exp(at + 1)).toFixed(3), at - 2 ** 40]);
    const expected = [...[...planes, pairs].map((it) => `0 ${it.join(' ')}`), '1 1 2 3 4 4 5 0', ''].join('\n');
    expect([run('./from-c'), run('./from-c++')]).toEqual([expected, expected]);
  },
);

test('a module without a pipeline is refused', () => {
  const { status, stderr } = project({ 'a.js': 'export const a = 1;' }).polyloom(
    'build',
    'a.js',
    '-t',
    'c',
    '-o',
    'a.c',
  );
  expect([status, stderr]).toEqual([1, expect.stringContaining('a.js exports no pipeline')]);
});
