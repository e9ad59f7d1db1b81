// A loader that has webpack read TypeScript.

module.exports = (code) => require('esbuild').transformSync(code, { loader: 'ts' }).code;
