/** What the parser makes of a module of LLVM IR. Every `text` is what LLVM would print for the thing. */

import type { Location } from '../core/diagnostics.ts';

export type IrType = { readonly text: string } & (
  | { readonly kind: 'int' | 'float'; readonly bits: number }
  | { readonly kind: 'pointer'; readonly addressSpace: number }
  | { readonly kind: 'array' | 'vector'; readonly count: bigint; readonly element: IrType; readonly scalable: boolean }
  | { readonly kind: 'struct'; readonly fields: readonly IrType[]; readonly packed: boolean }
  | { readonly kind: 'function'; readonly result: IrType; readonly variadic: boolean }
  | { readonly kind: 'named'; readonly at: Location }
  | { readonly kind: 'other' }
);

export const intType = (bits: number): IrType => ({ kind: 'int', bits, text: `i${bits}` });
export const voidType: IrType = { kind: 'other', text: 'void' };
export const labelType: IrType = { kind: 'other', text: 'label' };

export function pointerType(addressSpace = 0): IrType {
  return { kind: 'pointer', addressSpace, text: addressSpace === 0 ? 'ptr' : `ptr addrspace(${addressSpace})` };
}

export function vectorType(count: bigint, element: IrType, scalable: boolean): IrType {
  return {
    kind: 'vector',
    count,
    element,
    scalable,
    text: `<${scalable ? 'vscale x ' : ''}${count} x ${element.text}>`,
  };
}

export function structType(fields: readonly IrType[], packed = false): IrType {
  const text = fields.length === 0 ? '{}' : `{ ${fields.map((field) => field.text).join(', ')} }`;
  return { kind: 'struct', fields, packed, text: packed ? `<${text}>` : text };
}

/** From each name to what follows it, such as `(8)` for `dereferenceable`. A group such as `#0` counts as a name. */
export type Attributes = ReadonlyMap<string, string>;
export const noAttributes: Attributes = new Map();

/** From a kind such as `!range` to the key of a node. */
export type Attachments = ReadonlyMap<string, string>;

export type Operand = { readonly type: IrType; readonly text: string; readonly at: Location } & (
  | { readonly kind: 'local' | 'global' | 'other' }
  | { readonly kind: 'metadata'; readonly node: string | undefined }
  | { readonly kind: 'int'; readonly value: bigint }
  | { readonly kind: 'float'; readonly value: number }
  | { readonly kind: 'expression'; readonly expression: Computation }
);

export const typed = (operand: Operand): string => `${operand.type.text} ${operand.text}`;

export interface Call {
  readonly callee: Operand;
  readonly result: Attributes;
  readonly parameters: readonly Attributes[];
  readonly attributes: Attributes;
  /** The text that follows the function attributes. */
  readonly tail: string;
}

/** An instruction or a constant expression. */
export interface Computation {
  readonly opcode: string;
  /** Keywords such as `nsw` and `volatile`, and the predicate of a comparison. */
  readonly flags: readonly string[];
  /** Of the result. For `extractvalue` it is that of the aggregate, whose fields may not be defined yet. */
  readonly type: IrType;
  /** For a call, the arguments and then the operands of its bundles. */
  readonly operands: readonly Operand[];
  /** Up to the alignment, the function attributes or the attachments. */
  readonly text: string;
  /** The successors of a terminator, or the incoming blocks of a phi. */
  readonly labels?: readonly Operand[];
  /** What `alloca` allocates or `getelementptr` steps over. */
  readonly element?: IrType;
  readonly indices?: readonly number[];
  readonly call?: Call;
}

export interface Statement extends Computation {
  name: string | undefined;
  readonly at: Location;
  readonly align: number | undefined;
  readonly attachments: Attachments;
  /** The nodes that the debug records before it mention. */
  readonly records: readonly string[];
}

export interface BasicBlock {
  readonly name: string;
  readonly at: Location;
  /** The last one is the terminator. */
  readonly statements: readonly Statement[];
}

export interface Argument {
  readonly name: string;
  readonly type: IrType;
  readonly attributes: Attributes;
  readonly at: Location;
}

interface GlobalBase {
  readonly name: string;
  /** Linkage, visibility and the like. For a function, also the attributes of its result. */
  readonly prefix: Attributes;
  readonly attachments: Attachments;
  readonly align: number | undefined;
}

export interface Variable extends GlobalBase {
  readonly kind: 'variable' | 'alias';
  readonly type: IrType;
}

export interface IrFunction extends GlobalBase {
  readonly kind: 'function';
  readonly parameters: readonly Argument[];
  readonly attributes: Attributes;
  /** Empty for a declaration. */
  readonly blocks: readonly BasicBlock[];
}

export interface MetadataNode {
  /** The elements of a tuple. A specialized node such as `!DILocation` has none. */
  readonly elements: readonly Operand[];
  readonly references: readonly string[];
  /** LLVM writes a `!DIExpression` where it is used, and gives it no number. */
  readonly isUnnumbered?: boolean;
}

export interface Module {
  dataLayout?: { readonly text: string; readonly at: Location };
  triple?: string;
  /** A type that is declared `opaque` has kind `other`. */
  readonly types: Map<string, IrType>;
  readonly globals: Map<string, Variable | IrFunction>;
  readonly groups: Map<string, Attributes>;
  /** By `!7` or `!llvm.ident`. A node that is written inline gets a key of its own. */
  readonly metadata: Map<string, MetadataNode>;
}

export const words = (text: string): string[] => text.trim().split(/\s+/);

export const terminators = words(
  'ret br switch indirectbr invoke resume unreachable cleanupret catchret catchswitch callbr',
);
export const binaryOpcodes = words('add fadd sub fsub mul fmul udiv sdiv fdiv urem srem frem shl lshr ashr and or xor');
export const castOpcodes = words(
  'trunc zext sext fptoui fptosi uitofp sitofp fptrunc fpext ptrtoint ptrtoaddr inttoptr bitcast addrspacecast',
);

/** Numbered in LLVM's order, which decides how unknown values are sorted. */
export const opcodes: ReadonlyMap<string, number> = new Map(
  [
    ...terminators,
    'fneg',
    ...binaryOpcodes,
    ...words('alloca load store getelementptr fence cmpxchg atomicrmw'),
    ...castOpcodes,
    ...words('cleanuppad catchpad icmp fcmp phi call select va_arg extractelement insertelement shufflevector'),
    ...words('extractvalue insertvalue landingpad freeze'),
  ].map((opcode, number) => [opcode, number]),
);
