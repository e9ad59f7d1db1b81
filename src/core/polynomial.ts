/** Polynomials with integer coefficients over opaque atoms: the normal form in which indexes cancel and compare. */

export interface Atom {
  readonly id: number;
}

export interface Term<A extends Atom> {
  readonly coefficient: bigint;
  /** Sorted by id. An atom appears once for each power. */
  readonly factors: readonly A[];
}

const keyOf = (factors: readonly Atom[]) =>
  factors.length === 1 ? String(factors[0].id) : factors.map((factor) => factor.id).join();

export class Polynomial<A extends Atom> {
  private readonly byKey: ReadonlyMap<string, Term<A>>;

  /** For its user to keep the polynomial's usual form in, as an atom would be. */
  form: A | undefined = undefined;
  private listed: readonly Term<A>[] | undefined = undefined;

  private constructor(byKey: ReadonlyMap<string, Term<A>>) {
    this.byKey = byKey;
  }

  static of<A extends Atom>(terms: Iterable<Term<A>>): Polynomial<A> {
    const byKey = new Map<string, Term<A>>();
    for (const term of terms) accumulate(byKey, keyOf(term.factors), term.coefficient, term.factors);
    return new Polynomial(byKey);
  }

  static constant<A extends Atom>(value: bigint | number): Polynomial<A> {
    return Polynomial.of<A>([{ coefficient: BigInt(value), factors: [] }]);
  }

  static atom<A extends Atom>(atom: A): Polynomial<A> {
    return Polynomial.of([{ coefficient: 1n, factors: [atom] }]);
  }

  get terms(): readonly Term<A>[] {
    return (this.listed ??= [...this.byKey.values()]);
  }

  get size(): number {
    return this.byKey.size;
  }

  get constantTerm(): bigint {
    return this.byKey.get('')?.coefficient ?? 0n;
  }

  /** Its value, if it has no atoms. */
  get value(): bigint | undefined {
    return this.byKey.size === (this.byKey.has('') ? 1 : 0) ? this.constantTerm : undefined;
  }

  get atoms(): A[] {
    const atoms = new Set<A>();
    for (const term of this.byKey.values()) for (const factor of term.factors) atoms.add(factor);
    return [...atoms];
  }

  /** Equal for equal polynomials, and only for those. */
  get key(): string {
    return Array.from(this.byKey, ([key, term]) => `${key}*${term.coefficient}`)
      .toSorted()
      .join('+');
  }

  plus(other: Polynomial<A> | bigint, scale = 1n): Polynomial<A> {
    const byKey = new Map(this.byKey);
    if (typeof other === 'bigint') accumulate(byKey, '', other * scale, []);
    else for (const [key, term] of other.byKey) accumulate(byKey, key, term.coefficient * scale, term.factors);
    return new Polynomial(byKey);
  }

  minus(other: Polynomial<A> | bigint): Polynomial<A> {
    return this.plus(other, -1n);
  }

  times(other: Polynomial<A> | bigint): Polynomial<A> {
    if (typeof other === 'bigint') return new Polynomial<A>(new Map()).plus(this, other);
    const products = this.terms.flatMap((a) =>
      other.terms.map((b) => ({
        coefficient: a.coefficient * b.coefficient,
        factors: [...a.factors, ...b.factors].toSorted((p, q) => p.id - q.id),
      })),
    );
    return Polynomial.of(products);
  }

  filter(keep: (term: Term<A>) => boolean): Polynomial<A> {
    return new Polynomial(new Map([...this.byKey].filter(([, term]) => keep(term))));
  }

  /** `this = quotient * divisor + remainder`, where no term of the remainder is a multiple of the divisor. */
  divide(divisor: Term<A>): { quotient: Polynomial<A>; remainder: Polynomial<A> } {
    const quotient: Term<A>[] = [];
    const remainder = this.filter((term) => {
      if (term.coefficient % divisor.coefficient !== 0n) return true;
      const factors = [...term.factors];
      for (const factor of divisor.factors) {
        const at = factors.indexOf(factor);
        if (at < 0) return true;
        factors.splice(at, 1);
      }
      quotient.push({ coefficient: term.coefficient / divisor.coefficient, factors });
      return false;
    });
    return { quotient: Polynomial.of(quotient), remainder };
  }

  /** `this = coefficient * atom + rest`. The coefficient holds the atom too if it has a higher power. */
  split(atom: A): { coefficient: Polynomial<A>; rest: Polynomial<A> } {
    const { quotient, remainder } = this.divide({ coefficient: 1n, factors: [atom] });
    return { coefficient: quotient, rest: remainder };
  }

  /** Replaces each atom for which `replacement` gives a polynomial. */
  substitute(replacement: (atom: A) => Polynomial<A> | undefined): Polynomial<A> {
    let sum = Polynomial.constant<A>(0);
    for (const { coefficient, factors } of this.byKey.values()) {
      let product = Polynomial.constant<A>(coefficient);
      for (const factor of factors) product = product.times(replacement(factor) ?? Polynomial.atom(factor));
      sum = sum.plus(product);
    }
    return sum;
  }
}

function accumulate<A extends Atom>(byKey: Map<string, Term<A>>, key: string, by: bigint, factors: readonly A[]): void {
  const coefficient = (byKey.get(key)?.coefficient ?? 0n) + by;
  if (coefficient === 0n) byKey.delete(key);
  else byKey.set(key, { coefficient, factors });
}
