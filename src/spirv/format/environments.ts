/** The target environments of SPIRV-Tools, each with the latest version of SPIR-V that it takes. */

const minorVersions = new Map<string, number>([
  ...[0, 1, 2, 3, 4, 5, 6].map((minor) => [`spv1.${minor}`, minor] as const),
  ...[0, 3, 5, 6, 6].map((minor, vulkan) => [`vulkan1.${vulkan}`, minor] as const),
  ['vulkan1.1spv1.4', 4],
  ...['1.2', '2.0', '2.1', '2.2'].flatMap((opencl) =>
    ['', 'embedded'].map((profile) => [`opencl${opencl}${profile}`, opencl === '2.2' ? 2 : 0] as const),
  ),
  ...[0, 1, 2, 3, 5].map((opengl) => [`opengl4.${opengl}`, 0] as const),
]);

/** As a header spells it. */
export function versionOfEnvironment(name: string): number | undefined {
  const minor = minorVersions.get(name);
  return minor === undefined ? undefined : 0x10000 | (minor << 8);
}
