/** Reads and prints numbers as LLVM does. */

import type { Location } from '../core/diagnostics.ts';
import { IrError } from './errors.ts';
import type { IrType, Operand } from './syntax.ts';

export function integer(type: IrType & { readonly bits: number }, raw: bigint, at: Location): Operand {
  const value = BigInt.asIntN(type.bits, raw);
  return { kind: 'int', type, value, at, text: type.bits === 1 ? String(value !== 0n) : String(value) };
}

/** In decimal if six digits give the number back, and otherwise as the bits of a double. */
function floatLiteral(type: IrType, text: string, at: Location): Operand {
  const view = new DataView(new ArrayBuffer(8));
  if (text.startsWith('0x')) view.setBigUint64(0, BigInt(text));
  else view.setFloat64(0, Number(text));
  const value = view.getFloat64(0);
  const short =
    (Object.is(value, -0) ? '-' : '') +
    value
      .toExponential(5)
      .replace(/e([-+])(\d+)/, (_, sign: string, digits: string) => `0e${sign}${digits.padStart(2, '0')}`);
  const isExact = Number.isFinite(value) && Number(short) === value;
  return {
    kind: 'float',
    type,
    value,
    at,
    text: isExact ? short : `0x${view.getBigUint64(0).toString(16).toUpperCase()}`,
  };
}

export function numberLiteral(type: IrType, text: string, at: Location): Operand {
  if (type.kind === 'int' && /^(?:-?\d+|[us]0x[\dA-Fa-f]+)$/.test(text))
    return integer(type, BigInt(text.replace(/^[us]/, '')), at);
  if (type.kind !== 'float' || !/\.|^f?0x/.test(text))
    throw new IrError(at, `${text} is not a constant of type ${type.text}`);
  const isPlain = (type.bits === 32 || type.bits === 64) && /^(?:0x[\dA-Fa-f]+|[^x]+)$/.test(text);
  return isPlain ? floatLiteral(type, text, at) : { kind: 'other', type, text, at };
}

export function zeroOf(type: IrType, at: Location): Operand {
  if (type.kind === 'int') return integer(type, 0n, at);
  if (type.kind === 'float') return numberLiteral(type, '0.0', at);
  return { kind: 'other', type, at, text: type.kind === 'pointer' ? 'null' : 'zeroinitializer' };
}
