// `npm run bench:scev-scaling -- [shape]`: times `printScalarEvolution` on functions of 10,000 and 100,000 instructions.
// Linear time gives 10.

import { printScalarEvolution } from 'polyloom/llvm';

/** Each gives the five instructions of one link in a chain, which takes `%v<k>` and defines `%v<k + 1>`. */
const shapes = {
  straight: (k) => `
    %a${k} = add i32 %v${k}, %n
    %b${k} = mul i32 %a${k}, 3
    %c${k} = xor i32 %b${k}, %n
    %d${k} = lshr i32 %c${k}, 1
    %v${k + 1} = add i32 %d${k}, ${k}
    `,
  loops: (k) => `
    br label %loop${k}
  loop${k}:
    %i${k} = phi i32 [ %v${k}, %${k === 0 ? 'entry' : `done${k - 1}`} ], [ %v${k + 1}, %loop${k} ]
    %v${k + 1} = add nsw i32 %i${k}, 1
    %c${k} = icmp slt i32 %v${k + 1}, %n
    br i1 %c${k}, label %loop${k}, label %done${k}
  done${k}:`,
};

function time(shape, size) {
  const body = Array.from({ length: size / 5 }, (_, k) => shape(k)).join('');
  const text = `define void @f(i32 %v0, i32 %n) {\nentry:${body}\n  ret void\n}\n`;
  const start = performance.now();
  printScalarEvolution(text);
  return performance.now() - start;
}

const size = 10_000;
for (const [name, shape] of Object.entries(shapes)) {
  if (!name.includes(process.argv[2] ?? '')) continue;
  time(shape, size);
  const [small, large] = [time(shape, size), time(shape, size * 10)];
  console.log(
    `${name.padEnd(10)} from ${size} instructions: ${small.toFixed(0)} ms, ${large.toFixed(0)} ms, ratio ${(large / small).toFixed(1)}`,
  );
}
