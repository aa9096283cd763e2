// Prints where javac says that each name leads, one JSON object a line.
// Usage: java JavaOracle.java ROOT, with a JSON list of the files on standard input.
// Libraries are not on the class path, so what depends on them is unknown.
import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.file.*;
import java.util.*;
import java.util.regex.Pattern;
import javax.lang.model.element.*;
import javax.lang.model.type.TypeKind;
import javax.tools.*;

public class JavaOracle {
  static Path root;
  static Trees trees;

  public static void main(String[] arguments) throws Exception {
    root = Path.of(arguments[0]);
    var asked = new HashSet<String>();
    Pattern.compile("\"([^\"]+)\"").matcher(new String(System.in.readAllBytes())).results().forEach(each -> asked.add(each.group(1)));
    var sources = Files.walk(root).filter(each -> each.toString().endsWith(".java") && !each.endsWith("module-info.java")).toList();
    var compiler = ToolProvider.getSystemJavaCompiler();
    var files = compiler.getStandardFileManager(null, null, null);
    var options = List.of("-proc:none", "-XDshould-stop.ifError=ATTR", "-Xmaxerrs", "1000000");
    var task = (JavacTask) compiler.getTask(null, files, problem -> {}, options, null, files.getJavaFileObjectsFromPaths(sources));
    trees = Trees.instance(task);
    var units = task.parse();
    task.analyze();
    for (var unit : units) {
      if (asked.contains(pathOf(unit))) new Names().scan(unit, null);
    }
  }

  static String pathOf(CompilationUnitTree unit) {
    return root.relativize(Path.of(unit.getSourceFile().toUri())).toString().replace('\\', '/');
  }

  static class Names extends TreePathScanner<Void, Void> {
    final Map<Element, String> known = new HashMap<>();

    @Override public Void visitIdentifier(IdentifierTree node, Void none) {
      print(node, node.getName());
      return null;
    }

    @Override public Void visitMemberSelect(MemberSelectTree node, Void none) {
      print(node, node.getIdentifier());
      return super.visitMemberSelect(node, none);
    }

    @Override public Void visitMemberReference(MemberReferenceTree node, Void none) {
      print(node, node.getName());
      return super.visitMemberReference(node, none);
    }

    void print(Tree node, Name name) {
      var unit = getCurrentPath().getCompilationUnit();
      long end = trees.getSourcePositions().getEndPosition(unit, node);
      if (end < 0 || Set.of("this", "super", "class", "<init>").contains(name.toString())) return;
      boolean isCall = getCurrentPath().getParentPath().getLeaf() instanceof MethodInvocationTree call && call.getMethodSelect() == node;
      var targets = known.computeIfAbsent(trees.getElement(getCurrentPath()), Names::targetsOf);
      System.out.println("{\"path\": \"" + pathOf(unit) + "\", \"line\": " + unit.getLineMap().getLineNumber(end - 1)
          + ", \"name\": \"" + name + "\", \"call\": " + isCall + ", \"targets\": " + targets + "}");
    }

    static String targetsOf(Element element) {
      if (element == null || element.asType().getKind() == TypeKind.ERROR) return "null";
      var kind = element.getKind();
      boolean isSymbol = kind.isClass() || kind.isInterface() || kind.isField() || kind == ElementKind.METHOD;
      var declared = isSymbol ? trees.getPath(element) : null;
      if (declared == null) return "[]";
      var unit = declared.getCompilationUnit();
      long end = trees.getSourcePositions().getEndPosition(unit, declared.getLeaf());
      if (end < 0) return "[]";
      return "[[\"" + pathOf(unit) + "\", " + unit.getLineMap().getLineNumber(end - 1) + ", \"" + element.getSimpleName()
          + "\", " + (kind == ElementKind.METHOD) + "]]";
    }
  }
}
