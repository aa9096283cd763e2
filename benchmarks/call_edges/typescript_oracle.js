// Prints where the TypeScript compiler says that each name leads, one JSON object a line.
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

const isTopLevel = (node) => ts.isSourceFile(node.parent) || ts.isModuleBlock(node.parent);

function holderOf(literal) {
  let holder = literal.parent;
  while (ts.isAsExpression(holder) || ts.isSatisfiesExpression(holder) || ts.isIntersectionTypeNode(holder) ||
         ts.isUnionTypeNode(holder) || ts.isParenthesizedTypeNode(holder)) holder = holder.parent;
  return holder;
}

// What has a name that one could ask about: no local, parameter or member of a type without a name.
function isSymbol(node) {
  if (definesCallable(node)) return true;
  if (ts.isBindingElement(node)) return isSymbol(ts.walkUpBindingElementsAndPatterns(node));
  if (ts.isVariableDeclaration(node)) return ts.isVariableStatement(node.parent.parent) && isTopLevel(node.parent.parent);
  if (ts.isParameter(node)) return ts.isParameterPropertyDeclaration(node, node.parent);
  if (ts.isPropertyAccessExpression(node)) return node.expression.kind === ts.SyntaxKind.ThisKeyword;
  if (ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node) || ts.isEnumDeclaration(node)) return true;
  if (ts.isTypeParameterDeclaration(node) || !node.parent) return false;
  if (ts.isTypeLiteralNode(node.parent)) return ts.isTypeAliasDeclaration(holderOf(node.parent));
  if (ts.isObjectLiteralExpression(node.parent)) {
    const holder = holderOf(node.parent);
    return ts.isVariableDeclaration(holder) && isSymbol(holder);
  }
  return ts.isClassLike(node.parent) || ts.isInterfaceDeclaration(node.parent) || ts.isEnumDeclaration(node.parent);
}

function symbolOf(checker, name) {
  const parent = name.parent;
  if (ts.isShorthandPropertyAssignment(parent)) return checker.getShorthandAssignmentValueSymbol(parent);
  if (ts.isBindingElement(parent) && ts.isObjectBindingPattern(parent.parent) && name === (parent.propertyName ?? parent.name)) {
    return checker.getTypeAtLocation(parent.parent).getProperty(name.text);
  }
  return checker.getSymbolAtLocation(name);
}

function targetsOf(checker, call, name) {
  let symbol = symbolOf(checker, name);
  if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  if (!symbol?.declarations?.length) return null;
  // A local variable and a type of one name are one symbol to the compiler.
  const isLocal = !ts.isPartOfTypeNode(name) && symbol.valueDeclaration && ts.isVariableDeclaration(symbol.valueDeclaration) && !isSymbol(symbol.valueDeclaration);
  const found = isLocal ? [] : symbol.declarations.filter(isSymbol);
  if (call && !found.some(definesCallable)) {
    // Reached through another name, as in `const string = ZodString.create`.
    const declared = checker.getResolvedSignature(call)?.declaration;
    const holder = declared && (declared.name ? declared : declared.parent);
    if (holder?.name && definesCallable(holder)) found.push(holder);
  }
  return found
    .filter((node) => node.name && !/^\.\.|node_modules/.test(relative(node.getSourceFile())))
    .map((node) => [relative(node.getSourceFile()), lineOf(node.name), node.name.getText(), Boolean(definesCallable(node))]);
}

function callOf(name) {
  const callee = ts.isPropertyAccessExpression(name.parent) && name.parent.name === name ? name.parent : name;
  const call = callee.parent;
  return (ts.isCallExpression(call) || ts.isNewExpression(call)) && call.expression === callee ? call : undefined;
}

// Declarations are no uses. Keys and attributes are, but the compiler does not say of what.
function roleOf(name) {
  const parent = name.parent;
  if (ts.isJsxClosingElement(parent)) return "none";
  if (ts.isImportSpecifier(parent) || ts.isExportSpecifier(parent)) return name === (parent.propertyName ?? parent.name) ? "use" : "none";
  if (ts.isBindingElement(parent) && ts.isObjectBindingPattern(parent.parent)) return parent.propertyName && name === parent.name ? "none" : "use";
  if (parent.name !== name || ts.isPropertyAccessExpression(parent) || ts.isShorthandPropertyAssignment(parent) || ts.isImportClause(parent)) return "use";
  return ts.isPropertyAssignment(parent) || ts.isJsxAttribute(parent) ? "key" : "none";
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
      const role = ts.isIdentifier(node) || ts.isPrivateIdentifier(node) ? roleOf(node) : "none";
      if (role !== "none") {
        const call = callOf(node);
        const targets = role === "use" ? targetsOf(checker, call, node) : null;
        const site = { path: relative(file), line: lineOf(node), name: node.text, call: Boolean(call), targets };
        console.log(JSON.stringify(site));
        // A shorthand is a key as well as a variable.
        if (ts.isShorthandPropertyAssignment(node.parent)) console.log(JSON.stringify({ ...site, targets: null }));
      }
      ts.forEachChild(node, visit);
    };
    visit(file);
  }
}
