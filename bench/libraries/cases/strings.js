// Edit distances.

import { prose } from '../inputs.js';

function twoTexts(length) {
  const texts = [prose(length, 1), prose(length, 2)];
  return () => texts;
}

export const strings = [
  {
    name: 'fastest-levenshtein myers_x',
    input: '5,000 characters each',
    file: 'fastest-levenshtein/esm/mod.js',
    setUp: ({ scope }) => ({ hot: scope.myers_x, args: twoTexts(5000) }),
  },
  {
    name: 'leven leven',
    input: '1,500 characters each',
    file: 'leven/index.js',
    setUp: ({ scope }) => ({ hot: scope.leven, args: twoTexts(1500) }),
  },
  {
    name: 'js-levenshtein levenshtein',
    input: '1,500 characters each',
    file: 'js-levenshtein/index.js',
    beside: '_min',
    setUp: ({ exports }) => ({ hot: exports, args: twoTexts(1500) }),
  },
  {
    name: 'damerau-levenshtein',
    input: '700 characters each',
    file: 'damerau-levenshtein/index.js',
    setUp({ exports }) {
      const text = prose(700);
      const texts = [text, text.slice(0, 697) + 'xyz'];
      return { hot: exports, args: () => texts };
    },
  },
  {
    name: 'jaro-winkler distance',
    input: '3,000 characters each',
    file: 'jaro-winkler/index.js',
    beside: 'extend',
    setUp: ({ exports }) => ({ hot: exports, args: twoTexts(3000) }),
  },
];
