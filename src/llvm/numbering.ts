/**
 * Prints an instruction as LLVM does, which numbers unnamed values, metadata nodes and attribute groups afresh: first
 * what the module as a whole mentions, then what the one function does.
 */

import { expandGroups, isPureIntrinsic } from './effects.ts';
import type { Layout } from './layout.ts';
import { isNumbered } from './lexer.ts';
import { isDebugCall } from './lower.ts';
import { words, type Attachments, type Attributes, type IrFunction, type Module, type Statement } from './syntax.ts';

const attachmentOrder =
  words(`!dbg !tbaa !prof !fpmath !range !tbaa.struct !invariant.load !alias.scope !noalias !nontemporal
  !llvm.mem.parallel_loop_access !nonnull !dereferenceable !dereferenceable_or_null !make.implicit !unpredictable
  !invariant.group !align !llvm.loop !type !section_prefix !absolute_symbol !associated !callees !irr_loop
  !llvm.access.group !callback !llvm.preserve.access.index !vcall_visibility !noundef !annotation !nosanitize`);

const rankOf = (kind: string) =>
  attachmentOrder.includes(kind) ? attachmentOrder.indexOf(kind) : attachmentOrder.length;

/** Numbers that go on from those of the module. */
class Slots {
  private readonly own = new Map<string, number>();
  private readonly outer: Slots | undefined;

  constructor(outer?: Slots) {
    this.outer = outer;
  }

  get(key: string): number | undefined {
    return this.outer?.get(key) ?? this.own.get(key);
  }

  /** False if it has a number already. */
  add(key: string): boolean {
    if (this.get(key) !== undefined) return false;
    this.own.set(key, this.own.size + (this.outer?.own.size ?? 0));
    return true;
  }
}

export class ModuleNumbering {
  private readonly module: Module;
  private readonly layout: Layout;
  private readonly nodes = new Slots();
  private readonly groups = new Slots();
  private readonly groupKeys = new Map<Attributes, string>();
  /** LLVM drops debug information that does not state today's version. */
  private readonly keepsDebugInfo: boolean;

  constructor(module: Module, layout: Layout) {
    this.module = module;
    this.layout = layout;
    const flags = (module.metadata.get('!llvm.module.flags')?.references ?? []).map(
      (key) => module.metadata.get(key)?.elements ?? [],
    );
    this.keepsDebugInfo = flags.some(
      ([, name, version]) => name?.text === '!"Debug Info Version"' && version?.text === '3',
    );
    for (const global of module.globals.values()) {
      if (global.kind !== 'function')
        this.addNodes(
          this.nodes,
          this.inOrder(global.attachments).map(([, node]) => node),
        );
      else if (
        isPureIntrinsic(global.name.replace(/^@llvm\./, '')) &&
        !global.attributes.keys().next().value?.startsWith('#')
      )
        this.groups.add('pure');
      else if (!global.name.startsWith('@llvm.dbg.')) this.addGroup(this.groups, global.attributes);
    }
    for (const [name, { references }] of module.metadata) {
      if (/^![^\d<]/.test(name) && (this.keepsDebugInfo || !name.startsWith('!llvm.dbg.')))
        this.addNodes(this.nodes, references);
    }
  }

  /** Functions that give the printed form of a local's name, and of an instruction. */
  within(fn: IrFunction): {
    readonly rename: (name: string) => string;
    readonly print: (statement: Statement) => string;
  } {
    const [nodes, groups, locals] = [new Slots(this.nodes), new Slots(this.groups), new Slots()];
    const addLocal = (name = '') => isNumbered(name) && locals.add(name);
    const attached = (attachments: Attachments) => this.inOrder(attachments).map(([, node]) => node);
    for (const { name } of fn.parameters) addLocal(name);
    this.addNodes(nodes, attached(fn.attachments));
    for (const block of fn.blocks) {
      addLocal(block.name);
      for (const statement of block.statements) {
        const { name, call, records, operands, attachments } = statement;
        addLocal(name);
        if (isDebugCall(statement) && !this.keepsDebugInfo) continue;
        if (call && !isDebugCall(statement)) this.addGroup(groups, call.attributes);
        const mentioned = operands.flatMap((it) => (it.kind === 'metadata' && it.node ? it.node : []));
        this.addNodes(nodes, [...(this.keepsDebugInfo ? records : []), ...mentioned, ...attached(attachments)]);
      }
    }
    const rename = (name: string) => {
      const slot = (name[0] === '%' ? locals : nodes).get(name);
      return slot === undefined ? name : `${name[0]}${slot}`;
    };
    const print = (statement: Statement) => {
      const { name, text, call, attachments } = statement;
      const group = call && groups.get(this.keyOf(call.attributes));
      const tail = this.inOrder(attachments).map(([kind, node]) => `, ${kind} ${node}`);
      const whole = `${name} = ${text}${group === undefined ? '' : ` #${group}`}${call?.tail ?? ''}${this.alignmentText(statement)}${tail.join('')}`;
      return whole.replaceAll(/"[^"]*"|[%!]\d+|!<\d+>/g, (it) => (this.module.types.has(it) ? it : rename(it)));
    };
    return { rename, print };
  }

  private alignmentText({ opcode, align, type, element }: Statement): string {
    if (opcode !== 'load' && opcode !== 'alloca' && opcode !== 'atomicrmw') return '';
    const shape = align ? undefined : this.layout.shapeOf(element ?? type);
    const implied = opcode === 'alloca' ? shape?.preferredAlign : opcode === 'load' ? shape?.align : shape?.size;
    const space =
      opcode === 'alloca' && type.kind === 'pointer' && type.addressSpace ? `, addrspace(${type.addressSpace})` : '';
    return `, align ${align ?? implied ?? 1}${space}`;
  }

  private inOrder(attachments: Attachments): [string, string][] {
    return [...attachments]
      .filter(([kind]) => this.keepsDebugInfo || kind !== '!dbg')
      .toSorted(([a], [b]) => rankOf(a) - rankOf(b));
  }

  private keyOf(attributes: Attributes): string {
    const all = expandGroups(this.module, attributes);
    let key = this.groupKeys.get(all);
    if (key === undefined)
      this.groupKeys.set(
        all,
        (key = [...all]
          .map((entry) => entry.join(''))
          .toSorted()
          .join(' ')),
      );
    return key;
  }

  private addGroup(slots: Slots, attributes: Attributes): void {
    const key = this.keyOf(attributes);
    if (key) slots.add(key);
  }

  private addNodes(slots: Slots, roots: readonly string[]): void {
    const stack = roots.toReversed();
    for (let key = stack.pop(); key !== undefined; key = stack.pop()) {
      const node = this.module.metadata.get(key);
      if (node && !node.isUnnumbered && slots.add(key))
        for (const next of node.references.toReversed()) stack.push(next);
    }
  }
}
