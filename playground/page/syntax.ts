/** Colours for JavaScript, and one loose tokenizer for the assembly languages and the compiler's listings. */
import { javascriptLanguage } from '@codemirror/lang-javascript';
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from '@codemirror/language';
import type { Extension } from '@codemirror/state';
import { tags } from '@lezer/highlight';

const colours = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.keyword, color: 'var(--keyword)' },
    { tag: [tags.number, tags.bool, tags.null], color: 'var(--number)' },
    { tag: [tags.string, tags.special(tags.string)], color: 'var(--string)' },
    { tag: tags.comment, color: 'var(--muted)' },
    { tag: tags.typeName, color: 'var(--string)' },
    { tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.labelName], color: 'var(--name)' },
  ]),
);

const keywords = new Set(
  `for while if else let var const return break continue fn func function loop block end parallel vectorized unrolled
  allocate free assert define phi br ret label load store add sub mul icmp getelementptr static inline struct typedef
  goto module param local result produce consume`.split(/\s+/),
);
const types = /^(?:[iuf]\d+(?:x\d+)?|v128|vec\d|index|bool|void|ptr|float|double|u?int\d*(?:_t)?)$/;

const assembly = (comment: RegExp) =>
  StreamLanguage.define({
    token(stream) {
      if (stream.match(comment)) return 'comment';
      if (stream.match(/^"[^"]*"/)) return 'string';
      if (stream.match(/^[%$@][\w.$]+/)) return 'labelName';
      if (stream.match(/^\d[\w.]*/)) return 'number';
      if (!stream.match(/^\w+/)) stream.next();
      const word = stream.current();
      return keywords.has(word) || /^Op[A-Z]/.test(word) ? 'keyword' : types.test(word) ? 'typeName' : null;
    },
  });

export const javascriptSyntax: Extension = [javascriptLanguage, colours];
export const assemblySyntax: Extension = [assembly(/^;.*/), colours];
/** In a listing, a semicolon may end a statement. */
export const listingSyntax: Extension = [assembly(/^(?:\/\/|;;).*/), colours];
