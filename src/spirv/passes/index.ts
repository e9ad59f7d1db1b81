/** The flags whose passes work on the module as a whole. */
import { enums } from '../format/grammar.ts';
import { functionFlags } from '../function-passes.ts';
import type { ModulePass } from '../module.ts';
import { compactIds } from './compact-ids.ts';
import {
  eliminateDeadConstants,
  eliminateDeadFunctions,
  eliminateDeadGlobals,
  eliminateDeadVariables,
} from './dead-globals.ts';
import { eliminateDeadInputComponents } from './dead-input-components.ts';
import { eliminateDeadMembers } from './dead-members.ts';
import { removeDuplicates, unifyConstants } from './duplicates.ts';
import { foldSpecConstants } from './fold-spec-constants.ts';
import { removeUnusedInterfaceVariables } from './interface.ts';
import { fixInterpolants, fixStorageClasses } from './legalize.ts';
import { privateToLocal } from './private-to-local.ts';
import { inSequence, legalizeHlsl, optimizeForSize, optimizeForSpeed } from './recipes.ts';
import { graphicsRobustAccess } from './robust-access.ts';
import { freezeSpecConstants, setSpecConstantDefaults } from './spec-constants.ts';
import { stripDebug, stripNonSemantic } from './strip.ts';
import { trimCapabilities } from './trim-capabilities.ts';
import { eliminateUnreadStores } from './unread-variables.ts';
import { wrapOpKill } from './wrap-kill.ts';

function eliminateDeadCode(): ModulePass {
  const inFunctions = functionFlags.get('--eliminate-dead-code-aggressive')!(undefined);
  return inSequence(eliminateDeadFunctions, eliminateUnreadStores, inFunctions, eliminateDeadGlobals);
}

const removeDontInline: ModulePass = ({ functions }) => {
  for (const { definition } of functions) definition.operands[0] &= ~enums.FunctionControl.DontInline;
};

export const moduleFlags = new Map<string, (argument: string | undefined) => ModulePass>([
  ['-O', optimizeForSpeed],
  ['-Os', optimizeForSize],
  ['--legalize-hlsl', legalizeHlsl],
  ['--compact-ids', () => compactIds],
  ['--eliminate-dead-code-aggressive', eliminateDeadCode],
  ['--eliminate-dead-const', () => eliminateDeadConstants],
  ['--eliminate-dead-functions', () => eliminateDeadFunctions],
  ['--eliminate-dead-input-components', () => eliminateDeadInputComponents],
  ['--eliminate-dead-members', () => eliminateDeadMembers],
  ['--eliminate-dead-variables', () => eliminateDeadVariables],
  ['--fix-storage-class', () => fixStorageClasses],
  ['--fold-spec-const-op-composite', () => foldSpecConstants],
  ['--freeze-spec-const', () => freezeSpecConstants],
  ['--graphics-robust-access', () => graphicsRobustAccess],
  ['--interpolate-fixup', () => fixInterpolants],
  ['--private-to-local', () => privateToLocal],
  ['--remove-dont-inline', () => removeDontInline],
  ['--remove-duplicates', () => removeDuplicates],
  ['--remove-unused-interface-variables', () => removeUnusedInterfaceVariables],
  ['--set-spec-const-default-value', setSpecConstantDefaults],
  ['--strip-debug', () => stripDebug],
  ['--strip-nonsemantic', () => stripNonSemantic],
  ['--strip-reflect', () => stripNonSemantic],
  ['--trim-capabilities', () => trimCapabilities],
  ['--unify-const', () => unifyConstants],
  ['--wrap-opkill', () => wrapOpKill],
]);
