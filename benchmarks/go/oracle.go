// Prints where go/types says that each name leads, one JSON object a line.
// Usage: go run oracle.go module.go ROOT, with a JSON list of the files on standard input.
package main

import (
	"encoding/json"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"strings"
)

var (
	// The positions of the names that one could ask about: no locals, and no fields of unnamed structs.
	symbols = map[token.Pos]bool{}
	info    = &types.Info{Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{}}
)

func noteSymbols(node ast.Node) bool {
	if spec, ok := node.(*ast.TypeSpec); ok {
		symbols[spec.Name.Pos()] = true
		if record, ok := spec.Type.(*ast.StructType); ok {
			for _, field := range record.Fields.List {
				for _, name := range field.Names {
					symbols[name.Pos()] = true
				}
			}
		}
	}
	return true
}

func targetsOf(name *ast.Ident) any {
	object := info.Uses[name]
	if object == nil {
		return nil
	}
	place := fset.Position(object.Pos())
	path, ours := strings.CutPrefix(place.Filename, root+string(filepath.Separator))
	_, isFunction := object.(*types.Func)
	if !ours || !(isFunction || symbols[object.Pos()] || object.Parent() == object.Pkg().Scope()) {
		return []any{}
	}
	return []any{[]any{filepath.ToSlash(path), place.Line, object.Name(), isFunction}}
}

func main() {
	var paths []string
	if err := json.NewDecoder(os.Stdin).Decode(&paths); err != nil {
		panic(err)
	}
	m := load(info)
	for _, each := range paths {
		m.Import(path.Join(m.name, path.Dir(each)))
	}
	for _, file := range m.files {
		ast.Inspect(file, noteSymbols)
	}
	output := json.NewEncoder(os.Stdout)
	for _, path := range paths {
		if m.files[path] == nil {
			continue // It is for another platform or build tag.
		}
		called := map[ast.Node]bool{}
		ast.Inspect(m.files[path], func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.CallExpr:
				called[node.Fun] = true
			case *ast.SelectorExpr:
				called[node.Sel] = called[node]
			case *ast.Ident:
				if _, defines := info.Defs[node]; !defines || info.Uses[node] != nil {
					line := fset.Position(node.Pos()).Line
					output.Encode(map[string]any{"path": path, "line": line, "name": node.Name, "call": called[node], "targets": targetsOf(node)})
				}
			}
			return true
		})
	}
}
