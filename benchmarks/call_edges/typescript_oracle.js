// Prints where the TypeScript compiler says that each call goes, one JSON object a line.
// Usage: node typescript_oracle.js TYPESCRIPT_FOLDER ROOT, with a JSON list of the files on standard input.
const fs = require("fs");
const path = require("path");
const ts = require(path.resolve(process.argv[2]));

const root = path.resolve(process.argv[3]);
const relative = (file) => path.relative(root, file.fileName).split(path.sep).join("/");
const lineOf = (node) => node.getSourceFile().getLineAndCharacterOfPosition(node.getStart()).line + 1;

function optionsFor(config) {
  const declared = config
    ? ts.parseJsonConfigFileContent(ts.readConfigFile(config, ts.sys.readFile).config, ts.sys, path.dirname(config))
    : { options: { target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.CommonJS } };
  return { ...declared.options, allowJs: true, noEmit: true, traceResolution: false };
}

const isFunction = (node) => node && (ts.isArrowFunction(node) || ts.isFunctionExpression(node));

// A function, method or class, or the variable or property that a function is written into.
function definesCallable(node) {
  if (ts.isPropertyAccessExpression(node)) return ts.isBinaryExpression(node.parent) && isFunction(node.parent.right);
  if (ts.isParameter(node)) return false;
  return ts.isClassLike(node) || (ts.isFunctionLike(node) && !ts.isAccessor(node)) || isFunction(node.initializer);
}

function targetsOf(checker, call, name) {
  let symbol = checker.getSymbolAtLocation(name);
  if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  let found = (symbol?.declarations ?? []).filter(definesCallable);
  if (!found.length) {
    // Reached through another name, as in `const string = ZodString.create`.
    const declared = checker.getResolvedSignature(call)?.declaration;
    const holder = declared && (declared.name ? declared : declared.parent);
    if (holder?.name && definesCallable(holder)) found = [holder];
  }
  return found
    .filter((node) => node.name && !/^\.\.|node_modules/.test(relative(node.getSourceFile())))
    .map((node) => [relative(node.getSourceFile()), lineOf(node.name), node.name.getText()]);
}

const byConfig = new Map();
for (const file of JSON.parse(fs.readFileSync(0, "utf8"))) {
  const found = ts.findConfigFile(path.dirname(path.join(root, file)), ts.sys.fileExists);
  const config = found?.startsWith(root) ? found : "";
  byConfig.set(config, [...(byConfig.get(config) ?? []), path.join(root, file)]);
}

for (const [config, files] of byConfig) {
  const program = ts.createProgram(files, optionsFor(config));
  const checker = program.getTypeChecker();
  for (const file of files.map((name) => program.getSourceFile(name)).filter(Boolean)) {
    const visit = (node) => {
      if (ts.isCallExpression(node) || ts.isNewExpression(node)) {
        const name = ts.isPropertyAccessExpression(node.expression) ? node.expression.name : node.expression;
        if (ts.isIdentifier(name) || ts.isPrivateIdentifier(name)) {
          const targets = targetsOf(checker, node, name);
          console.log(JSON.stringify({ path: relative(file), line: lineOf(name), name: name.text, targets }));
        }
      }
      ts.forEachChild(node, visit);
    };
    visit(file);
  }
}
