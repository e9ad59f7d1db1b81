/** Removes and replaces ids throughout a module, and leaves nothing that refers to them. */
import { op } from '../format/grammar.ts';
import {
  forEachIdOperand,
  instructionsOf,
  instructionsOfFunction,
  operandContext,
  type OperandContext,
  sizeOfString,
} from '../format/operands.ts';
import { freshId, type Id, type Instruction, type Module, type PassOptions } from '../module.ts';
import { debugOp, debugSets, descriptiveSets } from './debug-info.ts';
import { instruction as make } from './declarations.ts';

export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** Filters the declarations and everything in and between functions. */
export function keepInstructions(module: Module, keep: (instruction: Instruction) => boolean): void {
  module.globals = module.globals.filter(keep);
  module.trailer = module.trailer.filter(keep);
  for (const function_ of module.functions) {
    function_.before = function_.before.filter(keep);
    function_.header = function_.header.filter(keep);
    for (const block of function_.blocks) block.instructions = block.instructions.filter(keep);
  }
}

const startOfInterface = ({ operands }: Instruction) => 2 + sizeOfString(operands, 2);

export const interfaceOf = (entryPoint: Instruction): Id[] => entryPoint.operands.slice(startOfInterface(entryPoint));

export function keepInInterface(entryPoint: Instruction, keep: (variable: Id) => boolean): void {
  const start = startOfInterface(entryPoint);
  entryPoint.operands = entryPoint.operands.filter((id, at) => at < start || keep(id));
}

/** Takes the ids out of each group's targets, and adds to `gone` the groups that are left with none. */
function shrinkGroups(module: Module, gone: Set<Id>): void {
  const groups = module.annotations.filter(({ opcode }) => opcode === op.DecorationGroup);
  if (groups.length === 0) return;
  const applied = new Set<Id>();
  module.annotations = module.annotations.filter((annotation) => {
    const { opcode, operands } = annotation;
    if (opcode !== op.GroupDecorate && opcode !== op.GroupMemberDecorate) return true;
    const targetAt = (at: number) => operands[opcode === op.GroupMemberDecorate && at % 2 === 0 ? at - 1 : at];
    annotation.operands = operands.filter((_, at) => at === 0 || !gone.has(targetAt(at)));
    if (annotation.operands.length > 1) applied.add(operands[0]);
    return annotation.operands.length > 1;
  });
  for (const { result } of groups) if (!applied.has(result)) gone.add(result);
}

function removeAnnotations(module: Module, ids: Iterable<Id>): void {
  const gone = new Set(ids);
  shrinkGroups(module, gone);
  module.annotations = module.annotations.filter(({ result, operands }) => !gone.has(result || operands[0]));
  const isName = (opcode: number) => opcode === op.Name || opcode === op.MemberName;
  module.debug = module.debug.filter(({ opcode, operands }) => !(isName(opcode) && gone.has(operands[0])));
}

/** Removes the functions among `dead`, and adds to it all that they define. */
function removeFunctions(module: Module, dead: Set<Id>): void {
  let stranded: Instruction[] = [];
  module.functions = module.functions.filter((function_) => {
    if (!dead.has(function_.definition.result)) {
      if (stranded.length > 0) function_.before = stranded.concat(function_.before);
      stranded = [];
      return true;
    }
    for (const between of function_.before) if (between.result !== 0) stranded.push(between);
    for (const { result } of instructionsOfFunction({ ...function_, before: [] })) if (result !== 0) dead.add(result);
    for (const { label } of function_.blocks) dead.add(label);
    return false;
  });
  module.trailer = stranded.concat(module.trailer);
}

/** The operand of a debug instruction that may say that its subject was optimized away. */
const optionalSubject = new Map<number, number>([
  [debugOp.GlobalVariable, 9],
  [debugOp.Function, 11],
]);

/** Makes descriptions of dead ids say so where they can, and otherwise adds them to `dead`. */
function retireDescriptions(module: Module, dead: Set<Id>, options: PassOptions): void {
  const descriptive = descriptiveSets(module);
  if (descriptive.ids.size === 0) return;
  const [debug, context] = [debugSets(module), operandContext(module)];
  const users = new Map<Id, Instruction[]>();
  const orphans: Instruction[] = [];
  const descriptions = instructionsOf(module).filter((it) => descriptive.has(it) && !dead.has(it.result));
  for (const description of descriptions) {
    const { operands } = description;
    const subject = debug.has(description) ? optionalSubject.get(operands[1]) : undefined;
    const visit = (at: number) => {
      if (at === subject && dead.has(operands[at])) orphans.push(description);
      else append(users, operands[at], description);
    };
    forEachIdOperand(description, visit, context);
  }
  for (const id of dead) for (const { result } of users.get(id) ?? []) dead.add(result);
  const nones = new Map<Id, Id>();
  for (const { operands, type } of orphans) {
    const set = operands[0];
    if (!nones.has(set)) {
      // It has to stand before its users, which an existing one need not do.
      const { globals } = module;
      const found = globals.findIndex((global) => debug.has(global) && global.operands[0] === set);
      const first = found < 0 ? globals.length : found;
      if (found < 0 || !debug.has(globals[first], debugOp.InfoNone))
        globals.splice(first, 0, make(op.ExtInst, type, freshId(module, options), [set, debugOp.InfoNone]));
      nones.set(set, globals[first].result);
    }
    operands[optionalSubject.get(operands[1])!] = nones.get(set)!;
  }
}

/**
 * Removes definitions that no remaining code uses, with their names, decorations and places in interfaces, and the
 * non-semantic instructions that depend on them.
 */
export function removeDefinitions(module: Module, ids: Iterable<Id>, options: PassOptions): void {
  const dead = new Set(ids);
  if (dead.size === 0) return;
  removeFunctions(module, dead);
  retireDescriptions(module, dead, options);
  keepInstructions(module, ({ opcode, result, operands }) =>
    opcode === op.TypeForwardPointer ? !dead.has(operands[0]) : result === 0 || !dead.has(result),
  );
  module.imports = module.imports.filter(({ result }) => !dead.has(result));
  module.debug = module.debug.filter(({ result }) => !dead.has(result));
  removeAnnotations(module, dead);
  module.annotations = module.annotations.filter(
    ({ opcode, operands }) => opcode !== op.DecorateId || !operands.slice(2).some((id) => dead.has(id)),
  );
  for (const entryPoint of module.entryPoints) keepInInterface(entryPoint, (id) => !dead.has(id));
}

/** Replaces the instruction's type and the ids among its operands. */
export function substitute(instruction: Instruction, replace: (id: Id) => Id, context: OperandContext): void {
  const { operands } = instruction;
  if (instruction.type !== 0) instruction.type = replace(instruction.type);
  forEachIdOperand(instruction, (at) => (operands[at] = replace(operands[at])), context);
}

/** Removes each declaration or import that is a key, and has its users use the value instead. */
export function mergeDeclarations(module: Module, replacements: ReadonlyMap<Id, Id>): void {
  if (replacements.size === 0) return;
  const context = operandContext(module);
  const stays = ({ result }: Instruction) => !replacements.has(result);
  module.globals = module.globals.filter(stays);
  module.imports = module.imports.filter(stays);
  removeAnnotations(module, replacements.keys());
  const replace = (id: Id) => replacements.get(id) ?? id;
  for (const instruction of instructionsOf(module)) substitute(instruction, replace, context);
}
