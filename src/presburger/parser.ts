// Reads sets and maps in isl's notation, by recursive descent.

import { spend } from './budget.ts';
import { piecesOf, type Formula, type Term } from './formulas.ts';
import { add, fromBigInt, multiply, type Int } from './integers.ts';
import { Relation } from './relation.ts';
import { haveSameTuples, type Tuple } from './space.ts';
import { Tokens, type Token } from './tokens.ts';
import { Union } from './union.ts';

const comparisons = new Set(['<', '<=', '=', '!=', '>=', '>']);

function scale(operand: Term, numerator: Int, denominator: Int = 1): Term {
  if (operand.kind !== 'constant' || denominator !== 1) return { kind: 'scale', operand, numerator, denominator };
  return { kind: 'constant', value: multiply(operand.value, numerator) };
}

const floor = (operand: Term): Term => ({ kind: 'floor', operand });
const ceiling = (operand: Term): Term => scale(floor(scale(operand, -1)), -1);

function compare(left: Term, operator: string, right: Term): Formula {
  if (operator === '<' || operator === '<=' || operator === '=') return { kind: operator, left, right };
  if (operator === '!=') return { kind: 'or', operands: [compare(left, '<', right), compare(right, '<', left)] };
  return compare(right, operator.replace('>', '<'), left);
}

class Parser {
  private readonly tokens: Tokens;
  /** The variables in scope, by number. A tuple entry that is only an expression has an empty name. */
  private scope: string[] = [];

  constructor(text: string) {
    this.tokens = new Tokens(text);
  }

  /** The parts between semicolons, each with its first token. */
  parts(): { relation: Relation; start: Token }[] {
    const { tokens } = this;
    const parameters = tokens.peek().text === '[' ? this.parameters() : [];
    const parts: { relation: Relation; start: Token }[] = [];
    tokens.expect('{');
    while (!tokens.accept('}')) {
      parts.push({ start: tokens.peek(), relation: this.relation(parameters) });
      if (!tokens.accept(';') && tokens.peek().text !== '}') throw tokens.expected("';' or '}'");
    }
    if (tokens.peek().kind !== 'end') throw tokens.expected('the end');
    return parts;
  }

  single(): Relation {
    const parts = this.parts();
    if (parts.length === 0) throw this.tokens.error('there is no tuple to say which space this is in');
    const stranger = parts.find(({ relation }) => !haveSameTuples(relation.space, parts[0].relation.space));
    if (stranger)
      throw this.tokens.error('this part has other tuples than the first, so it needs a union', stranger.start);
    return parts.map(({ relation }) => relation).reduce((first, second) => first.union(second));
  }

  private parameters(): string[] {
    const { tokens } = this;
    const names: string[] = [];
    this.bracketed(() => {
      if (names.includes(tokens.peek().text))
        throw tokens.error(`there are two parameters named ${tokens.peek().text}`);
      names.push(tokens.name());
    });
    tokens.expect('->');
    return names;
  }

  private bracketed(read: () => void): void {
    this.tokens.expect('[');
    if (this.tokens.accept(']')) return;
    this.tokens.separated(',', read);
    this.tokens.expect(']');
  }

  private relation(parameters: readonly string[]): Relation {
    const { tokens } = this;
    this.scope = parameters.slice();
    const operands: Formula[] = [];
    const first = tokens.peek().text === ':' ? undefined : this.tuple(operands);
    const second = first && tokens.accept('->') ? this.tuple(operands) : undefined;
    if (tokens.accept(':') && tokens.peek().text !== '}' && tokens.peek().text !== ';') operands.push(this.formula());
    const space = second ? { parameters, input: first, output: second } : { parameters, output: first };
    return new Relation(space, piecesOf({ kind: 'and', operands }, this.scope.length));
  }

  private tuple(equations: Formula[]): Tuple {
    const { tokens, scope } = this;
    const name = tokens.peek().kind === 'name' ? tokens.name() : '';
    const start = scope.length;
    this.bracketed(() => {
      const { kind, text } = tokens.peek();
      const follower = tokens.peek(1).text;
      if (text === '[' || (kind === 'name' && follower === '[')) throw tokens.error('tuples cannot be nested');
      const isNew = kind === 'name' && !scope.includes(text) && [',', ']', '=', ''].includes(follower);
      this.declare(isNew ? tokens.name() : '', equations);
    });
    return { name, size: scope.length - start };
  }

  /** Binds the next variable, and reads its value if it is given one or has no name. */
  private declare(name: string, equations: Formula[]): void {
    if (name === '' || this.tokens.accept('=')) {
      equations.push(compare({ kind: 'variable', index: this.scope.length }, '=', this.sum()));
    }
    this.scope.push(name);
  }

  private formula(): Formula {
    const { tokens } = this;
    const conjunction = (): Formula => ({ kind: 'and', operands: tokens.separated('and', () => this.literal()) });
    const premise: Formula = { kind: 'or', operands: tokens.separated('or', conjunction) };
    if (!tokens.accept('implies')) return premise;
    return { kind: 'or', operands: [{ kind: 'not', operand: premise }, tokens.nested(() => this.formula())] };
  }

  private literal(): Formula {
    const { tokens } = this;
    if (tokens.accept('true')) return { kind: 'and', operands: [] };
    if (tokens.accept('false')) return { kind: 'or', operands: [] };
    if (tokens.accept('not')) return { kind: 'not', operand: tokens.nested(() => this.literal()) };
    if (tokens.accept('exists')) return tokens.nested(() => this.quantified());
    return this.opensFormula() ? this.parenthesized(() => this.formula()) : this.chain();
  }

  /** Whether the next token is a parenthesis around a formula, and not around a term. */
  private opensFormula(): boolean {
    for (let ahead = 0, depth = 0; ; ahead++) {
      const { kind, text } = this.tokens.peek(ahead);
      depth += text === '(' ? 1 : text === ')' ? -1 : 0;
      if (depth <= 0 || kind === 'end') return false;
      if (comparisons.has(text) || text === 'true' || text === 'false') return true;
    }
  }

  private parenthesized<T>(read: () => T): T {
    this.tokens.expect('(');
    const result = this.tokens.nested(read);
    this.tokens.expect(')');
    return result;
  }

  private quantified(): Formula {
    const { tokens, scope } = this;
    const isEnclosed = tokens.accept('(');
    const operands: Formula[] = [];
    const count = tokens.separated(',', () => this.declare(tokens.name(), operands)).length;
    tokens.expect(':');
    operands.push(this.formula());
    if (isEnclosed) tokens.expect(')');
    scope.length -= count;
    return { kind: 'exists', count, operand: { kind: 'and', operands } };
  }

  /** `0 <= i, j < n` compares each term of a list with each of the next. */
  private chain(): Formula {
    const { tokens } = this;
    const operands: Formula[] = [];
    let lefts = tokens.separated(',', () => this.sum());
    if (!comparisons.has(tokens.peek().text)) throw tokens.expected('a comparison');
    while (comparisons.has(tokens.peek().text)) {
      const operator = tokens.next().text;
      const rights = tokens.separated(',', () => this.sum());
      spend(lefts.length * rights.length);
      for (const left of lefts) for (const right of rights) operands.push(compare(left, operator, right));
      lefts = rights;
    }
    return { kind: 'and', operands };
  }

  private sum(): Term {
    const { tokens } = this;
    const operands = [this.product()];
    while (tokens.peek().text === '-' || tokens.accept('+')) operands.push(this.product());
    if (!operands.every((term) => term.kind === 'constant')) {
      return operands.length === 1 ? operands[0] : { kind: 'sum', operands };
    }
    return { kind: 'constant', value: operands.reduce<Int>((total, { value }) => add(total, value), 0) };
  }

  /** As in isl, a sign or a leading number applies to all that follows: `2i mod 3` is `2 * (i mod 3)`. */
  private product(): Term {
    const { tokens } = this;
    if (tokens.accept('-'))
      return scale(
        tokens.nested(() => this.product()),
        -1,
      );
    const isNumber = tokens.peek().kind === 'number';
    const first = this.primary();
    if (first.kind === 'constant' && (tokens.accept('*') || (isNumber && tokens.peek().kind === 'name'))) {
      return scale(
        tokens.nested(() => this.product()),
        first.value,
      );
    }
    return this.suffixed(first);
  }

  private suffixed(operand: Term): Term {
    const { tokens } = this;
    const operator = tokens.peek();
    if (!tokens.accept('*') && !tokens.accept('/') && !tokens.accept('mod')) return operand;
    return tokens.nested(() => {
      if (operator.text === '/') return this.suffixed(scale(operand, 1, this.divisor()));
      if (operator.text === 'mod') return this.suffixed({ kind: 'modulo', operand, modulus: this.divisor() });
      const factor = tokens.accept('-') ? scale(this.primary(), -1) : this.primary();
      if (factor.kind !== 'constant') throw tokens.error('a product needs an integer as one of its factors', operator);
      return this.suffixed(scale(operand, factor.value));
    });
  }

  private divisor(): Int {
    const start = this.tokens.peek();
    const term = start.text === '-' ? undefined : this.primary();
    if (term?.kind === 'constant' && term.value > 0) return term.value;
    throw this.tokens.error('a divisor has to be a positive integer', start);
  }

  private primary(): Term {
    const { tokens } = this;
    const { kind, text } = tokens.peek();
    if (kind === 'number') return { kind: 'constant', value: fromBigInt(BigInt(tokens.next().text)) };
    if (kind === 'name') {
      const index = this.scope.lastIndexOf(text);
      if (index < 0) throw tokens.error(`${text} is not a parameter, nor a variable of a tuple or of an exists`);
      tokens.next();
      return { kind: 'variable', index };
    }
    if (text === '(') return this.parenthesized(() => this.sum());
    if (text === 'min' || text === 'max') {
      tokens.next();
      return { kind: text, operands: this.parenthesized(() => tokens.separated(',', () => this.sum())) };
    }
    if (!['floor', 'ceil', 'floord', 'ceild'].includes(text)) throw tokens.expected('an expression');
    tokens.next();
    const quotient = this.parenthesized(() => {
      const operand = this.sum();
      if (!text.endsWith('d')) return operand;
      tokens.expect(',');
      return scale(operand, 1, this.divisor());
    });
    return text.startsWith('floor') ? floor(quotient) : ceiling(quotient);
  }
}

/** A set or map in one space. It throws a `NotationError`. */
export function parseRelation(text: string): Relation {
  return new Parser(text).single();
}

/** Sets or maps in any number of spaces. It throws a `NotationError`. */
export function parseUnion(text: string): Union {
  return new Union(new Parser(text).parts().map(({ relation }) => relation));
}
