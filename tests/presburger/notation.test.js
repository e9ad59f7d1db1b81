// Reading and printing isl's notation, and what is said about text that is not in it.

import { expect, test } from 'vitest';
import { parseRelation, parseUnion } from '../../src/presburger/parser.ts';
import { print } from '../../src/presburger/printer.ts';
import { NotationError } from '../../src/presburger/tokens.ts';

test.each([
  ['[n] -> { S[i] -> T[i + 1] : 0 <= i < n }', '[n] -> { S[i0] -> T[o0] : o0 = i0 + 1 and i0 >= 0 and i0 <= n - 1 }'],
  ['{ [i] : exists (e : i = 2e) }', '{ [i0] : 2*floor(i0/2) = i0 }'],
  ['[n] -> { : n > 0 }', '[n] -> { : n >= 1 }'],
  ['{ : }', '{ : true }'],
  ['{ S[i] : 0 < i < 1 }', '{ S[i0] : false }'],
  ['{ S[] } # a comment', '{ S[] }'],
])('%s prints as %s', (text, printed) => expect(print(parseRelation(text))).toBe(printed));

test('bounds with min and max stay one piece', () => {
  expect(parseRelation('[a, b] -> { [i] : max(0, a) <= i < min(b, 9) }').pieces).toHaveLength(1);
});

test.each([
  ['', "column 1: expected '{', found the end"],
  ['{ [i] : i < m }', 'column 13: m is not a parameter, nor a variable of a tuple or of an exists'],
  ['{ [i, j] : i * j = 1 }', 'column 14: a product needs an integer as one of its factors'],
  ['{ [i] : i mod 0 = 1 }', 'column 15: a divisor has to be a positive integer'],
  ['{ [i] : floor(i/i) = 1 }', 'column 17: a divisor has to be a positive integer'],
  ['{ [i] : i }', "column 11: expected a comparison, found '}'"],
  ['{ [i] : i < }', "column 13: expected an expression, found '}'"],
  ['{ [i] : (i < 1 }', "column 16: expected ')', found '}'"],
  ['{ [i] : i < 1.5 }', "column 14: '.' is not part of the notation"],
  ['{ [i', "column 5: expected ']', found the end"],
  ['{ [i] } }', "column 9: expected the end, found '}'"],
  ['{ [[i] -> [j]] }', 'column 4: tuples cannot be nested'],
  ['[n, n] -> { }', 'column 5: there are two parameters named n'],
  ['{ S[i];\n  T[i] }', 'line 2, column 3: this part has other tuples than the first, so it needs a union'],
  ['{ }', 'column 4: there is no tuple to say which space this is in'],
])('%j is refused', (text, message) => expect(() => parseRelation(text)).toThrow(message));

test.each(['(', '-', 'not ', 'exists e : ', '2 * ', 'floor(', 'true implies '])('%j nests only so deep', (opening) => {
  expect(() => parseRelation(`{ [i] : ${opening.repeat(20_000)}i > 0 }`)).toThrow('nesting is deeper than 100 levels');
});

test('long sums and disjunctions are not nesting', () => {
  expect(parseRelation(`{ [i] : ${'i + '.repeat(20_000)}i = 20001 }`).sample()).toEqual([1]);
  expect(parseRelation(`{ [i] : ${'i = 1 or '.repeat(2000)}i = 2 }`).coalesce().pieces).toHaveLength(1);
});

test('text with a character missing is read or refused in good order', () => {
  const text = '[n] -> { S[i, j] -> T[i + 1] : 0 <= i < min(n, 4) and exists (e : j = 2e) or floor(j/3) % 2 = 1; [] }';
  for (let index = 0; index < text.length; index++) {
    try {
      parseUnion(text.slice(0, index) + text.slice(index + 1));
    } catch (error) {
      expect(error).toBeInstanceOf(NotationError);
    }
  }
});
