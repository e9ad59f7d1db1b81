/**
 * Settles what becomes of JavaScript's f64 in a kernel. What is the same for all threads is computed by the host, and
 * what integers can compute exactly they do. The rest is left to f32, which takes fast math.
 */

import { WhollyDeclined, type Location } from '../../core/diagnostics.ts';
import { fitsSigned, isSingle } from '../../core/ranges.ts';
import { f32, f64, i32, index, type Buffer, type Type } from '../../core/types.ts';
import { convert, expressionMapper, nodesOf, operationOf, toWidth, variable, variableFinder } from '../expressions.ts';
import type { Body, Expr, Local, Statement, Variable } from '../ir.ts';
import { simplify } from '../passes/simplify.ts';
import { boundIn, expressionsOf, mapExpressions, mapStatements, nodesIn, statementsIn } from '../traversal.ts';
import { withFractions } from './fractions.ts';

/** Integers might pass 2^53, where JavaScript rounds them. Knowing more about the data may show that they do not. */
export class TooWide extends WhollyDeclined {}

const isFloat = (e: Expr) => e.type.kind === 'float';
const keepsWhole = new Set([
  'fadd',
  'fsub',
  'fmul',
  'fneg',
  'fabs',
  'frem',
  'fmin',
  'fmax',
  'lesser',
  'greater',
  'select',
]);

/** The first statement that needs all the digits of a float which is made of integers alone, and too long for f32. */
function widestIn(body: Body): Statement | undefined {
  const all = statementsIn(body);
  const reads = new Map<Expr, Local>(all.flatMap((s) => (s.kind === 'read' ? [[s.variable, s.local]] : [])));
  const mixed = new Set<Local>();
  let known = new Map<Expr, boolean>();
  const compute = (e: Expr): boolean => {
    if (e.kind === 'variable' && reads.has(e)) return !mixed.has(reads.get(e) as Local);
    if (e.kind !== 'operation') return e.range.step >= 1;
    return e.operation === 'fromInteger' || (keepsWhole.has(e.operation) && e.operands.filter(isFloat).every(isWhole));
  };
  const isWhole = (e: Expr): boolean => known.get(e) ?? (known.set(e, compute(e)).get(e) as boolean);
  for (let size = -1; size < mixed.size; known = new Map()) {
    size = mixed.size;
    for (const s of all) if (s.kind === 'assign' && !isWhole(s.value)) mixed.add(s.local);
  }
  const isWide = (e: Expr) => e.type === f64 && e.kind !== 'constant' && !isSingle(e.range) && isWhole(e);
  const needsDigits = (e: Expr) => ['toInt32', 'toInteger', 'frem', 'feq'].includes(operationOf(e) ?? '');
  return all.find(
    (s) =>
      (s.kind === 'assign' && !mixed.has(s.local) && s.value.kind === 'operation' && isWide(s.value)) ||
      [...nodesOf(expressionsOf(s))].some((e) => needsDigits(e) && e.operands.some(isWide)),
  );
}

export class DeviceNumbers {
  /** By twin. */
  readonly originals = new Map<Buffer, Buffer>();
  private readonly written: ReadonlySet<Buffer>;
  private readonly doubles: ReadonlySet<Buffer>;
  private readonly fastMath: boolean;

  /** `doubles` are the buffers of f64 that may have no twin. */
  constructor(written: ReadonlySet<Buffer>, doubles: ReadonlySet<Buffer>, fastMath: boolean) {
    this.written = written;
    this.doubles = doubles;
    this.fastMath = fastMath;
  }

  /** What stands for a buffer on the device. */
  twinOf(buffer: Buffer, element: Type = f32): Buffer {
    if (buffer.element !== f64) return buffer;
    for (const [twin, original] of this.originals) if (original === buffer && twin.element === element) return twin;
    const twin = { name: buffer.name, element };
    this.originals.set(twin, buffer);
    return twin;
  }

  /** `ids` are the variables of block and thread. What the host is to compute is appended to `host`. */
  convert(given: Body, ids: readonly Variable[], host: Statement[], at: Location): Body {
    const retyped = simplify(mapStatements(given, (s) => this.retyped(s, at)));
    const body = simplify(hoisted(withFractions(retyped), ids, host));
    const placeOf = ({ location }: Statement) => (location.line > 0 ? location : at);
    const wide = widestIn(body);
    if (wide) {
      const message = 'its integers may pass 2^53, or be infinite or -0, so only f64 gives what JavaScript gives';
      throw new TooWide(placeOf(wide), message, 'multiply with `Math.imul`, and keep sums in range with `| 0`');
    }
    const inexact = statementsIn(body).find((s) => [...nodesOf(expressionsOf(s))].some(isFloat));
    if (inexact && !this.fastMath) {
      const message = "it computes with floats, which a GPU rounds in its own way, so it needs `math: 'fast'`";
      throw new WhollyDeclined(placeOf(inexact), message, "pass the option `math: 'fast'`, or compute with integers");
    }
    return body;
  }

  private retyped(s: Statement, at: Location): Statement | Body {
    if (!('buffer' in s) || s.buffer.element !== f64) return s;
    if (this.doubles.has(s.buffer)) {
      const message = `\`${s.buffer.name}\` holds f64, which GPUs lack`;
      throw new WhollyDeclined(
        s.location.line > 0 ? s.location : at,
        message,
        "use a Float32Array, with `math: 'fast'`",
      );
    }
    if (s.kind === 'store') return { ...s, buffer: this.twinOf(s.buffer), value: toWidth(s.value, 32) };
    if (s.kind !== 'load') return { ...s, buffer: this.twinOf(s.buffer) };
    const { name, range } = s.variable;
    const isWhole =
      !this.written.has(s.buffer) && range.step >= 1 && !range.nan && !range.negativeZero && fitsSigned(range, 32);
    const loaded = isWhole ? variable(name, i32, range) : variable(name, f32);
    const value = isWhole ? convert('fromInteger', f64, convert('sext', index, loaded)) : toWidth(loaded, 64);
    return [
      { ...s, buffer: this.twinOf(s.buffer, loaded.type), variable: loaded },
      { kind: 'let', variable: s.variable, value, location: s.location },
    ];
  }
}

/** Makes a parameter of each largest expression that has a float in it and is the same for all threads. */
function hoisted(body: Body, ids: readonly Variable[], host: Statement[]): Body {
  const inside = new Set([...boundIn(body), ...ids]);
  const varies = variableFinder((it) => inside.has(it));
  const withFloats = new Set<Expr>();
  for (const e of [...nodesIn(body)].toSorted((a, b) => a.id - b.id))
    if (isFloat(e) || e.operands.some((it) => withFloats.has(it))) withFloats.add(e);
  const hoist = expressionMapper((e, descend) => {
    if (e.kind !== 'operation' || !withFloats.has(e)) return e;
    if (varies(e)) return descend();
    const parameter = variable('uniform', e.type, e.range);
    host.push({ kind: 'let', variable: parameter, value: e, location: body[0].location });
    return parameter;
  });
  return mapStatements(body, (s) => mapExpressions(s, hoist));
}
