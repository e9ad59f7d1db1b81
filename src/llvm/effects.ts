/** What an instruction may do to memory and to control, from its keywords and from the attributes of calls. */

import {
  noAttributes,
  words,
  type Attributes,
  type Call,
  type Computation,
  type IrFunction,
  type Module,
} from './syntax.ts';

export type Effects = 'none' | 'reads' | 'writes';

/** LLVM knows the attributes of an intrinsic whatever its declaration says. */
const pureIntrinsics = new Set(
  words(`abs smin smax umin umax scmp ucmp ctpop ctlz cttz bswap bitreverse fshl fshr sadd uadd ssub usub smul umul sshl ushl
    sqrt fabs fma fmuladd floor ceil trunc round roundeven rint nearbyint copysign minnum maxnum minimum maximum pow powi exp
    exp2 log log2 log10 sin cos fptosi fptoui expect is objectsize ptrmask vscale vector dbg donothing ssa`),
);
const returningIntrinsics = new Set(
  words(
    'assume lifetime invariant launder strip memcpy memmove memset prefetch sideeffect stacksave stackrestore masked',
  ),
);

/** `umax.i32` for a call of `@llvm.umax.i32`, and '' for anything that is no intrinsic. */
export const intrinsicOf = ({ call }: Computation): string =>
  call?.callee.text.startsWith('@llvm.') ? call.callee.text.slice('@llvm.'.length) : '';

export const familyOf = (intrinsic: string): string => intrinsic.split('.', 1)[0];

export const isPureIntrinsic = (intrinsic: string): boolean => pureIntrinsics.has(familyOf(intrinsic));

export function expandGroups(module: Module, attributes: Attributes): Attributes {
  if (attributes.size === 0) return attributes;
  const parts = [...attributes].map((entry): Attributes =>
    entry[0][0] === '#' ? (module.groups.get(entry[0]) ?? noAttributes) : new Map([entry]),
  );
  return parts.length === 1 ? parts[0] : new Map(parts.flatMap((part) => [...part]));
}

function calleeOf(module: Module, { callee }: Call): IrFunction | undefined {
  const global = module.globals.get(callee.text);
  return global?.kind === 'function' ? global : undefined;
}

const merged = (own: Attributes, declared = noAttributes): Attributes =>
  declared.size === 0 ? own : new Map([...declared, ...own]);

export const resultAttributes = (module: Module, call: Call): Attributes =>
  merged(call.result, calleeOf(module, call)?.prefix);

export const argumentAttributes = (module: Module, call: Call): Attributes[] =>
  call.parameters.map((own, at) => merged(own, calleeOf(module, call)?.parameters[at]?.attributes));

function memoryEffects(attributes: Attributes): Effects {
  const memory = attributes.get('memory');
  if (attributes.has('readnone') || (memory && !/read|write/.test(memory))) return 'none';
  return attributes.has('readonly') || (memory && !memory.includes('write')) ? 'reads' : 'writes';
}

export interface Behaviour {
  readonly effects: Effects;
  readonly mayNotReturn: boolean;
}

function behaviourOfCall(module: Module, computation: Computation, call: Call): Behaviour {
  const intrinsic = intrinsicOf(computation);
  if (isPureIntrinsic(intrinsic)) return { effects: 'none', mayNotReturn: false };
  if (returningIntrinsics.has(familyOf(intrinsic)) || intrinsic.startsWith('experimental.noalias'))
    return { effects: 'writes', mayNotReturn: false };
  const both = [call.attributes, calleeOf(module, call)?.attributes ?? noAttributes].map((it) =>
    expandGroups(module, it),
  );
  const has = (name: string) => both.some((attributes) => attributes.has(name));
  const limits = both.map(memoryEffects);
  const effects = limits.includes('none') ? 'none' : limits.includes('reads') ? 'reads' : 'writes';
  // An invoke unwinds along an edge of its own.
  return { effects, mayNotReturn: !has('willreturn') || !(has('nounwind') || computation.opcode === 'invoke') };
}

export function behaviourOf(module: Module, computation: Computation): Behaviour {
  const { opcode, flags, call, text } = computation;
  if (call) return behaviourOfCall(module, computation, call);
  if (opcode === 'store') return { effects: 'writes', mayNotReturn: flags.includes('volatile') };
  if (opcode === 'load') {
    const isOrdered = flags.includes('volatile') || (flags.includes('atomic') && !text.endsWith('unordered'));
    return { effects: isOrdered ? 'writes' : 'reads', mayNotReturn: false };
  }
  return {
    effects: ['fence', 'cmpxchg', 'atomicrmw', 'va_arg', 'catchpad'].includes(opcode) ? 'writes' : 'none',
    mayNotReturn: false,
  };
}
