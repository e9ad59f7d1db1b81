// Random formulas, each as text in isl's notation and as a predicate on BigInts that shares no code with the library.

import { randomRow, times, valueAt } from './enumeration.js';

export const [low, high] = [-2, 3];

const floorDivide = (a, b) => (a - (((a % b) + b) % b)) / b;
const pick = (random, choices) => choices[random(0, choices.length - 1)];

function affine(random, names, isHuge) {
  const row = randomRow(random, names.length, isHuge);
  const terms = names.flatMap((name, index) =>
    row[index + 1] === 0 ? [] : `${row[index + 1]}${pick(random, ['', '*'])}${name}`,
  );
  return { text: [...terms, row[0]].join(' + ').replaceAll('+ -', '- '), value: (point) => valueAt(row, point) };
}

function term(random, names, isHuge) {
  const inner = affine(random, names, isHuge);
  const divisor = isHuge ? (1n << 52n) + BigInt(random(1, 9)) : BigInt(random(2, 4));
  const quotient = (point) => floorDivide(inner.value(point), divisor);
  switch (random(0, 9)) {
    case 0:
      return { text: `floor((${inner.text})/${divisor})`, value: quotient };
    case 1:
      return {
        text: `(${inner.text}) mod ${divisor}`,
        value: (point) => inner.value(point) - divisor * quotient(point),
      };
    case 2: {
      const other = affine(random, names, isHuge);
      const name = pick(random, ['min', 'max']);
      const value = (point) =>
        (inner.value(point) < other.value(point) === (name === 'min') ? inner : other).value(point);
      return { text: `${name}(${inner.text}, ${other.text})`, value };
    }
    default:
      return inner;
  }
}

const comparisons = [
  ['>=', (a, b) => a >= b],
  ['>=', (a, b) => a >= b],
  ['>', (a, b) => a > b],
  ['<=', (a, b) => a <= b],
  ['<', (a, b) => a < b],
  ['=', (a, b) => a === b],
  ['!=', (a, b) => a !== b],
];

/** A formula over `names`, whose points are lists of their values. */
export function randomFormula(random, names, depth, isHuge = false) {
  const shape = depth === 0 ? 'comparison' : pick(random, ['and', 'and', 'or', 'or', 'not', 'exists']);
  if (shape === 'comparison') {
    const left = term(random, names, isHuge);
    const [operator, compare] = pick(random, comparisons);
    const right = random(0, 2);
    return { text: `${left.text} ${operator} ${right}`, holds: (point) => compare(left.value(point), BigInt(right)) };
  }
  if (shape === 'exists' && !isHuge) {
    const name = `e${names.length}`;
    const parts = times(2, () => randomFormula(random, [...names, name], 0));
    return {
      text: `(exists (${name} : -3 <= ${name} <= 3 and ${parts[0].text} and ${parts[1].text}))`,
      holds: (point) => times(7, (step) => [...point, step - 3]).some((all) => parts.every(({ holds }) => holds(all))),
    };
  }
  const [first, second] = times(2, () => randomFormula(random, names, depth - 1, isHuge));
  if (shape === 'not') return { text: `(not (${first.text}))`, holds: (point) => !first.holds(point) };
  if (shape === 'or') {
    return { text: `(${first.text} or ${second.text})`, holds: (point) => first.holds(point) || second.holds(point) };
  }
  return { text: `${first.text} and ${second.text}`, holds: (point) => first.holds(point) && second.holds(point) };
}

/** A relation like `[n] -> { A[i] -> A[j] }`, within the cube from `low` to `high`. */
export function randomRelation(random, tuples, isHuge = false) {
  const names = ['n', ...tuples.match(/[a-z]/g)];
  const { text, holds } = randomFormula(random, names, isHuge ? 1 : random(2, 3), isHuge);
  return {
    text: `[n] -> { ${tuples} : ${low} <= ${names.join(', ')} <= ${high} and ${text} }`,
    holds: (point) => point.every((x) => x >= low && x <= high) && holds(point),
  };
}
