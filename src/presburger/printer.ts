// Writes sets and maps in isl's notation.

import { absolute, negate, type Int } from './integers.ts';
import type { Piece } from './piece.ts';
import type { Relation } from './relation.ts';
import { lastColumn, negated, sequence, type Row } from './rows.ts';
import { allParameters, sizeOf } from './space.ts';
import type { Union } from './union.ts';

function printExpression(row: Row, names: readonly string[]): string {
  const terms: [Int, string][] = row.slice(1).map((factor, index) => [factor, names[index]]);
  const text = [...terms, [row[0], ''] as const]
    .filter(([factor]) => factor !== 0)
    .map(([factor, name]) => {
      const size = absolute(factor);
      const product = size === 1 && name !== '' ? name : `${size}${name.startsWith('floor(') ? '*' : ''}${name}`;
      return `${factor < 0 ? '-' : '+'} ${product}`;
    })
    .join(' ');
  return text === '' ? '0' : text.replace(/^\+ /, '').replace(/^- /, '-');
}

/** The last variable stands alone on the left, so that a constraint reads as a bound on it. */
function printConstraint(given: Row, isEquality: boolean, names: readonly string[]): string {
  const column = lastColumn(given);
  const isLower = given[column] > 0;
  const row = isLower ? negated(given) : given;
  const left = row.map((entry, index) => (index === column ? negate(entry) : 0));
  const operator = isEquality ? '=' : isLower ? '>=' : '<=';
  return `${printExpression(left, names)} ${operator} ${printExpression(row.with(column, 0), names)}`;
}

function printPiece({ visible, divisions, constraints }: Piece, variables: readonly string[], prefix: string): string {
  // Nested divisions get names, since spelling them out could double the text at each level.
  const areNested = divisions.some(({ numerator }) => numerator.length > visible + 1);
  const names = variables.slice();
  const definitions = divisions.map(({ numerator, denominator }, index) => {
    const top = printExpression(numerator, names);
    const quotient = `floor(${top.includes(' ') ? `(${top})` : top}/${denominator})`;
    names.push(areNested ? `${prefix}${index}` : quotient);
    return `${prefix}${index} = ${quotient}`;
  });
  const inOrder = (rows: readonly Row[]) => rows.toSorted((a, b) => lastColumn(a) - lastColumn(b));
  const conjunction = [
    ...inOrder(constraints.equalities).map((row) => printConstraint(row, true, names)),
    ...inOrder(constraints.inequalities).map((row) => printConstraint(row, false, names)),
  ].join(' and ');
  if (conjunction === '') return 'true';
  return areNested ? `exists (${definitions.join(', ')} : ${conjunction})` : conjunction;
}

function printMember({ space, pieces }: Relation, names?: readonly string[]): string {
  const { parameters, input, output } = space;
  const unused = (prefix: string): string =>
    parameters.some((name) => name.replace(/\d+$/, '') === prefix) ? unused(`${prefix}_`) : prefix;
  const numbered = (prefix: string, count: number) => sequence(0, count).map((index) => `${unused(prefix)}${index}`);
  const inputs = names?.slice(0, sizeOf(input)) ?? numbered('i', sizeOf(input));
  const outputs = names?.slice(sizeOf(input)) ?? numbered(input ? 'o' : 'i', sizeOf(output));
  const source = input ? `${input.name}[${inputs.join(', ')}] -> ` : '';
  const tuples = output ? `${source}${output.name}[${outputs.join(', ')}] ` : '';
  const disjuncts = pieces.map((piece) => printPiece(piece, [...parameters, ...inputs, ...outputs], unused('e')));
  if (output && disjuncts.includes('true')) return tuples;
  const formula = disjuncts.length > 1 ? disjuncts.map((text) => `(${text})`).join(' or ') : (disjuncts[0] ?? 'false');
  return `${tuples}: ${formula} `;
}

/** `names` are for the variables of a relation's tuples, the input's first. */
export function print(value: Relation | Union, names?: readonly string[]): string {
  const members = 'members' in value ? value.members : [value];
  const parameters = allParameters(members.map(({ space }) => space));
  const body = members.map((member) => printMember(member.withParameters(parameters), names).trimEnd()).join('; ');
  return `${parameters.length > 0 ? `[${parameters.join(', ')}] -> ` : ''}{ ${body}${body && ' '}}`;
}
