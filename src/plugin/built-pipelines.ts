/** Builds the pipelines of a module ahead of time, and takes out the statements that defined them. */

import { pipelineData, pipelineType } from '../driver/built/pipeline/printing.ts';
import { snapshotOf, withoutSite, type Snapshot } from '../driver/built/pipeline/versions.ts';
import { Misuse, withSite } from '../driver/pipeline/misuse.ts';
import { settingsOf } from '../driver/pipeline/options.ts';
import { isRecord } from '../js/properties.ts';
import type { Binding } from '../js/scopes.ts';
import { encloses } from '../js/syntax.ts';
import { PipelineError } from '../pipeline/errors.ts';
import { Func } from '../pipeline/funcs/func.ts';
import { builtFormat } from '../runtime/built.ts';
import { Evaluation, Stopped } from './pipeline-evaluation.ts';
import { compiler, isTopLevel, pipelineEntry, Slices, standInFor, type Unit } from './pipeline-slices.ts';
import { followed } from './static-options.ts';
import type { Transformation } from './transformation.ts';

export interface FoundPipeline {
  /** The call of `compile`, or the declaration of an exported func. */
  readonly unit: Unit;
  /** The variables that are to hold it. */
  readonly holders: readonly Binding[];
  /** Undefined if it cannot be built, which has been reported. */
  readonly snapshot: Snapshot | undefined;
}

interface Found {
  readonly pipelines: readonly FoundPipeline[];
  readonly slice: ReadonlySet<Unit>;
  readonly changed: ReadonlySet<Binding>;
}

const glue = 'polyloom/glue/pipeline';

function decline(changes: Transformation, { module, node }: Unit, reason: string, fallbackHelp = ''): void {
  const [message, help = fallbackHelp] = withoutSite(reason).split('\n  help: ');
  const outcome = changes.options.exported ? '' : ', so it is compiled at run time';
  changes.report(module, module.locate(node), `a pipeline cannot be built ahead of time${outcome}: ${message}`, help);
}

export function attempt<Result>(changes: Transformation, unit: Unit, work: () => Result): Result | undefined {
  try {
    return work();
  } catch (thrown) {
    const error = withSite(thrown);
    if (!(error instanceof PipelineError)) throw error;
    decline(changes, unit, error.message);
    return undefined;
  }
}

/** Evaluates the module. Undefined if it has no pipeline to build, or cannot be evaluated. `target` overrides each one's own. */
export function findPipelines(changes: Transformation, slices: Slices, target?: 'wasm'): Found | undefined {
  const { module, options } = changes;
  const calls = (slices.statements.get(module) ?? []).flatMap((it) => it.calls);
  const end = options.exported ? Infinity : (calls.at(-1)?.node.end ?? 0);
  const wanted = slices
    .unitsIn(module)
    .filter((it) => !it.isInert && it.node.start < end && slices.dependsOn(it, [compiler]));
  const slice = slices.sliceOf(module, wanted, Math.max(...wanted.map(({ node }) => node.end)));
  const pipelines: FoundPipeline[] = [];
  const add = (unit: Unit, holders: readonly Binding[], outputs: unknown, given: unknown = {}) => {
    const snapshot = attempt(changes, unit, () => {
      const own = isRecord(given) && { tuning: options.tuning, ...given, ...(target && { target }) };
      const settings = settingsOf(own || given);
      if (settings.profile || settings.trace) throw new Misuse('compile', 'a profile or a trace needs the compiler');
      if (settings.target === 'wasm') return snapshotOf(outputs, settings);
      throw new Misuse('compile', `only WebAssembly can be built, not ${settings.target}`);
    });
    pipelines.push({ unit, holders, snapshot });
  };
  const bindings = [...module.scopes.outermost.values()];
  const evaluation = new Evaluation(slices, slice, (call, outputs, given) => {
    const holders = bindings.filter((it) => {
      const value = module.fixedValueOf(it);
      return value && followed(module, value) === call.node;
    });
    if (call.module === module) add(call, holders, outputs, given);
  });
  try {
    if (wanted.length > 0) evaluation.run(module);
  } catch (error) {
    if (!(error instanceof Stopped)) throw error;
    const help = 'pass such a value as a param, or move this statement below the call of `compile`';
    decline(changes, error.unit, error.message, error.message.startsWith('only a run') ? help : '');
    return undefined;
  }
  for (const binding of bindings.filter((it) => options.exported?.get(module.file)?.has(it.name))) {
    const value = evaluation.valueOf(binding);
    if (value instanceof Func) add(slices.declarers.get(binding) as Unit, [binding], value);
  }
  return { pipelines, slice, changed: evaluation.changed };
}

function replace({ module, output, removed }: Transformation, { node }: Unit, text: string): void {
  output.overwrite(node.start, node.end, text);
  for (const { references } of module.imports.keys())
    for (const it of references) if (encloses(node, it.node)) removed.add(it.node);
}

/** A module that only defined a part of the pipeline would bring the compiler along. */
function dropImports(
  changes: Transformation,
  slices: Slices,
  { slice }: Found,
  needsCompiler: (unit: Unit) => boolean,
) {
  const { module, removed, output } = changes;
  for (const node of module.parsed.program.body) {
    const other = node.type === 'ImportDeclaration' && slices.moduleFor(String(node.source.value), module);
    const units = other ? [...slices.importedFrom(other)].flatMap((it) => slices.unitsIn(it)) : [];
    if (node.type !== 'ImportDeclaration' || !units.some((it) => slice.has(it) && needsCompiler(it))) continue;
    const isUsed = node.specifiers.some(({ local }) => {
      const binding = module.scopes.bindingOf(local);
      return module.exportOf(binding) || binding.references.some((it) => it.reads && !removed.has(it.node));
    });
    const hasEffect = units.some(
      (it) => !it.isInert && !slice.has(it) && it.declares.length === 0 && !needsCompiler(it),
    );
    if (!isUsed && !hasEffect) output.overwrite(node.start, node.end, ';');
    else
      changes.report(
        module,
        module.locate(node),
        'the compiler is shipped all the same, since this module defines a part of a pipeline and has other uses',
        'give those a module of their own',
      );
  }
}

/** Puts `texts` in place of the exported funcs. If anything else needs a definition at run time, all of them stay. */
function dropDefinitions(changes: Transformation, slices: Slices, found: Found, texts: ReadonlyMap<unknown, string>) {
  const { module, options, types } = changes;
  const roots = [compiler, ...found.changed];
  const needsCompiler = (unit: Unit) => slices.dependsOn(unit, roots);
  const definitions = (slices.statements.get(module) ?? []).filter(needsCompiler);
  const isExported = (binding: Binding) => module.exportOf(binding) !== undefined;
  const obstacle = definitions.find(
    (unit) =>
      unit.calls.length > 0 ||
      !(unit.isInert || found.slice.has(unit)) ||
      (!options.exported && unit.declares.some(isExported)) ||
      [...slices.reachOf(unit)].some((it) => found.changed.has(it) && !module.isOutermost(it)),
  );
  if (obstacle) {
    const message = 'this needs the compiler at run time, since it uses or exports a part of a pipeline';
    return changes.report(module, module.locate(obstacle.node), message, 'move it to another module');
  }
  for (const unit of definitions) {
    const text = standInFor(unit, (binding) => {
      if (texts.has(binding) || !isExported(binding)) return texts.get(binding);
      const name = module.exportOf(binding) as string;
      if (options.exported?.get(module.file)?.has(binding.name)) {
        const message = `\`${name}\` needs the compiler, so in the built module it is a function that throws`;
        changes.report(module, module.locate(unit.node), message, 'do not export it from this module');
        types.set(binding.name, '() => never');
      }
      return `/* @__PURE__ */ ${changes.imported(glue, 'needsCompiler')}(${JSON.stringify(name)})`;
    });
    replace(changes, unit, `${text};`);
  }
  if (!options.exported) dropImports(changes, slices, found, needsCompiler);
}

/** It follows all imports before it has an effect. */
export function buildPipelines(changes: Transformation): void {
  const { module, options } = changes;
  const calls = module.callsOf(pipelineEntry, 'compile');
  const isWanted = options.exported ?? calls.some((it) => isTopLevel(module, it));
  const slices = isWanted && !changes.isCommonJs ? new Slices(module, changes.modules) : undefined;
  for (const call of options.isCompilerBarred ? calls.filter((it) => !isTopLevel(module, it)) : [])
    changes.report(
      module,
      module.locate(call),
      'a pipeline cannot be built ahead of time: only a run can tell what this call is given',
      'call `compile` at the top level of the module, and pass what varies as params',
    );
  const found = slices && findPipelines(changes, slices);
  if (!found) return;
  const texts = new Map<Binding | Unit, string>();
  for (const { unit, holders, snapshot } of found.pipelines) {
    const data = snapshot && attempt(changes, unit, () => pipelineData(snapshot));
    if (!data) continue;
    const text = `/* @__PURE__ */ ${changes.imported(glue, 'builtPipeline')}(${builtFormat}, ${changes.unchecked(JSON.stringify(data))})`;
    for (const { name } of holders) changes.types.set(name, pipelineType(snapshot));
    const isCall = unit.node.type === 'CallExpression';
    if (isCall) replace(changes, unit, text);
    texts.set(isCall ? unit : holders[0], text);
  }
  if (texts.size === found.pipelines.length) dropDefinitions(changes, slices, found, texts);
}
