// Prints a project's definitions, then its errors for each line on standard input.
// Usage: node typescript_checker.js TYPESCRIPT_FOLDER ROOT
const path = require("path");
const ts = require(path.resolve(process.argv[2]));

const root = path.resolve(process.argv[3]);
const relative = (file) => path.relative(root, file.fileName).split(path.sep).join("/");
const declared = ts.readConfigFile(path.join(root, "tsconfig.json"), ts.sys.readFile).config;
const config = ts.parseJsonConfigFileContent(declared, ts.sys, root);
// An unused name breaks nothing, and a base configuration from another package is not installed.
const options = {
  ...{ target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.ESNext, moduleResolution: ts.ModuleResolutionKind.Bundler },
  ...config.options,
  ...{ noEmit: true, skipLibCheck: true, noUnusedLocals: false, noUnusedParameters: false, types: [] },
};

const host = ts.createCompilerHost(options);
const parse = host.getSourceFile;
const parsed = new Map();
host.getSourceFile = (name, ...rest) => {
  if (!parsed.has(name) || (name.startsWith(root) && parsed.get(name)?.text !== host.readFile(name))) {
    parsed.set(name, parse(name, ...rest));
  }
  return parsed.get(name);
};

let program;
function ownFiles() {
  program = ts.createProgram(config.fileNames, options, host, program);
  return program.getSourceFiles().filter((file) => file.fileName.startsWith(root));
}

function definitionsOf(file) {
  const bytes = (at) => Buffer.byteLength(file.text.slice(0, at));
  return file.statements.flatMap((statement) => {
    const members = statement.members ?? statement.type?.members ?? [];
    const variables = statement.declarationList?.declarations ?? [];
    const own = [statement, variables.length === 1 ? variables[0].name : statement.name];
    return [own, ...(ts.isEnumDeclaration(statement) ? [] : members.map((member) => [member, member.name]))]
      .filter(([, name]) => name && (ts.isIdentifier(name) || ts.isPrivateIdentifier(name)))
      .map(([node, name]) => ({
        path: relative(file),
        name: name.text,
        at: bytes(name.getStart(file)),
        start: bytes(node.getStart(file)),
        end: bytes(node.end),
      }));
  });
}

console.log(JSON.stringify(ownFiles().flatMap(definitionsOf)));
require("readline")
  .createInterface({ input: process.stdin })
  .on("line", () => {
    const errors = ownFiles().flatMap((file) =>
      [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map((error) => [
        relative(file),
        error.code,
      ]),
    );
    console.log(JSON.stringify(errors));
  });
