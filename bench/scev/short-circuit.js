// Loops whose exit tests are joined by `select`, `and` and `or`, written as formulas and turned into LLVM IR.

import { parseExpressionAt } from 'acorn';

// A letter stands for a test of the counter against that argument. `&&` and `||` become `select`, and `&` and `|` the
// plain instructions. A loop goes on while a conjunction holds, and ends when a disjunction does. A comma separates
// exiting blocks. `w` is 64 bits wide, `n` has 8 bits, `u` and `v` are `noundef`, and a number is a constant bound.
const formulas = `
  a && b; b && a; a || b; a & b; a | b; a && a; a && 100; 100 && a; a || 7; a && u; u && a; u && v; a && w; n && a; w || n;
  a && b && c; a && (b && c); a || b || c; a || (b || c); a && b && a; a && (b && a); a && (b & c); (a & b) && c;
  a & (b && c); (a && b) & c; a || (b | c); (a | b) || c; a && (a & b); (a & b) && a; a || (b | a); n && a && w; a && 9 && b;
  a && b && c && d; (a && b) && (c && d); (a && b) & (c && d); (a & b) && (c & d); (a || b) | (c || d); (a | b) || (c | d);
  (a && b) && (b && a); (a && b) & (a && c); a && (b & (c && a)); (a & b) && (b & c); a || (b | (a || c)); a && u && b && v;
  a && b && c && d && e; a || (b || (c || (d || e))); a && (b & c) && (d & e); (a && b && c) & (d && e); a & b & c & d & e;
  a && b && ((c && a) & d); (a | b) || (c | (d || a)); a && b && ((e && d && a) & c & d);
  a, b; a, b, c; a && b, c; a, b || c; a && b, b && c; a & b, c && a, d; a || b, c | d, e; n, a && w`;

const widths = { w: 64, n: 8 };
const parameters = 'i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 noundef %u, i32 noundef %v, i64 %w, i8 %n';

function exitingBlock(formula, block, next) {
  const lines = [];
  const exitsOnTrue = formula.operator?.[0] === '|';
  const define = (text) => `%t${block}.${lines.push(`  %t${block}.${lines.length + 1} = ${text}`)}`;
  const emit = (node) => {
    if (!node.operator) {
      const bits = widths[node.name] ?? 32;
      return define(
        `icmp ${exitsOnTrue ? 'uge' : 'ult'} i${bits} %i${bits}, ${node.name ? `%${node.name}` : node.value}`,
      );
    }
    const [left, right] = [emit(node.left), emit(node.right)];
    if (node.operator === '&&') return define(`select i1 ${left}, i1 ${right}, i1 false`);
    if (node.operator === '||') return define(`select i1 ${left}, i1 true, i1 ${right}`);
    return define(`${node.operator === '&' ? 'and' : 'or'} i1 ${left}, ${right}`);
  };
  const condition = emit(formula);
  return [...lines, `  br i1 ${condition}, label ${exitsOnTrue ? `%exit, label %${next}` : `%${next}, label %exit`}`];
}

function functionOf(formula, number) {
  const tree = parseExpressionAt(formula, 0, { ecmaVersion: 2020 });
  const tests = tree.expressions ?? [tree];
  const labels = tests.map((_, at) => (at === 0 ? 'loop' : `test${at}`));
  const counters = [32, ...Object.entries(widths).flatMap(([name, bits]) => (formula.includes(name) ? bits : []))];
  const lines = [
    `define void @exits${number}(${parameters}) {`,
    'entry:',
    '  br label %loop',
    'loop:',
    ...counters.map((bits) => `  %i${bits} = phi i${bits} [ 0, %entry ], [ %next${bits}, %${labels.at(-1)} ]`),
    ...counters.map((bits) => `  %next${bits} = add i${bits} %i${bits}, 1`),
    ...tests.flatMap((test, at) => [
      ...(at > 0 ? [`${labels[at]}:`] : []),
      ...exitingBlock(test, at, labels[at + 1] ?? 'loop'),
    ]),
    'exit:',
    '  ret void',
    '}',
  ];
  return { formula, text: lines.join('\n') };
}

export const shortCircuitFunctions = formulas.split(';').map((formula, at) => functionOf(formula.trim(), at));
