// Small modules of LLVM IR, and ways to look at what becomes of them.

import { printScalarEvolution } from '../../src/entries/llvm.ts';
import { Layout } from '../../src/llvm/layout.ts';
import { LoweredFunction } from '../../src/llvm/lower.ts';
import { parseModule } from '../../src/llvm/parse-module.ts';

export const countedLoop = `define void @fill(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 0, ptr %at, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
`;

/** A module whose function `@f` runs `body` and returns. */
export const around = (body, rest = '') =>
  `define void @f(i32 %a, i32 %b, i64 %w, ptr %p, i1 %c) {\n${body}\n  ret void\n}\n${rest}`;

export function lower(text) {
  const module = parseModule(text);
  return new LoweredFunction(module, new Layout(module), module.globals.get('@f'));
}

/** The printed instruction that defines `%x`, and its expression without flags and its unsigned range. */
export function reportOnX(text) {
  const [, instruction, expression, range] = /^ {2}%x = (.*)\n {2}--> {2}(.*?) U: (\S+)/m.exec(
    printScalarEvolution(text),
  );
  return { instruction, expression: expression.replaceAll(/<n\w+>/g, ''), range };
}
