// Prints where go/types says that each name leads, one JSON object a line.
// Usage: go run go_oracle.go ROOT, with a JSON list of the files on standard input.
// Other modules are not downloaded, so what depends on them is unknown.
package main

import (
	"encoding/json"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	root     = os.Args[1]
	module   string
	files    = token.NewFileSet()
	standard = importer.ForCompiler(files, "source", nil)
	checked  = map[string]*types.Package{}
	// The positions of the names that one could ask about: no locals, and no fields of unnamed structs.
	symbols = map[token.Pos]bool{}
	parsed  = map[string]*ast.File{}
	info    = &types.Info{Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{}}
)

type project struct{}

func (project) Import(path string) (*types.Package, error) {
	if rest, ours := strings.CutPrefix(path+"/", module+"/"); ours {
		return check(filepath.Join(root, rest)), nil
	}
	if strings.Contains(strings.Split(path, "/")[0], ".") {
		return nil, os.ErrNotExist
	}
	return standard.Import(path)
}

func check(folder string) *types.Package {
	if _, done := checked[folder]; !done {
		checked[folder] = nil
		listed, _ := build.ImportDir(folder, 0)
		checked[folder] = checkFiles(folder, append(listed.GoFiles, listed.TestGoFiles...))
	}
	return checked[folder]
}

func checkFiles(folder string, names []string) *types.Package {
	var trees []*ast.File
	for _, name := range names {
		path := filepath.Join(folder, name)
		if tree, _ := parser.ParseFile(files, path, nil, 0); tree != nil {
			parsed[path], trees = tree, append(trees, tree)
			ast.Inspect(tree, noteSymbols)
		}
	}
	config := types.Config{Importer: project{}, Error: func(error) {}, FakeImportC: true}
	result, _ := config.Check(folder, files, trees, info)
	return result
}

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
	place := files.Position(object.Pos())
	path, ours := strings.CutPrefix(place.Filename, root+string(filepath.Separator))
	_, isFunction := object.(*types.Func)
	if !ours || !(isFunction || symbols[object.Pos()] || object.Parent() == object.Pkg().Scope()) {
		return []any{}
	}
	return []any{[]any{filepath.ToSlash(path), place.Line, object.Name(), isFunction}}
}

func main() {
	build.Default.CgoEnabled = false
	manifest, err := os.ReadFile(filepath.Join(root, "go.mod"))
	if err != nil {
		panic(err)
	}
	module = string(regexp.MustCompile(`(?m)^module\s+(\S+)`).FindSubmatch(manifest)[1])
	var paths []string
	if err := json.NewDecoder(os.Stdin).Decode(&paths); err != nil {
		panic(err)
	}
	output := json.NewEncoder(os.Stdout)
	for _, path := range paths {
		file := filepath.Join(root, path)
		folder := filepath.Dir(file)
		check(folder)
		if listed, _ := build.ImportDir(folder, 0); len(listed.XTestGoFiles) > 0 && parsed[filepath.Join(folder, listed.XTestGoFiles[0])] == nil {
			checkFiles(folder, listed.XTestGoFiles)
		}
		if parsed[file] == nil {
			continue // It is for another platform or build tag.
		}
		called := map[ast.Node]bool{}
		ast.Inspect(parsed[file], func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.CallExpr:
				called[node.Fun] = true
			case *ast.SelectorExpr:
				called[node.Sel] = called[node]
			case *ast.Ident:
				if _, defines := info.Defs[node]; !defines || info.Uses[node] != nil {
					line := files.Position(node.Pos()).Line
					output.Encode(map[string]any{"path": path, "line": line, "name": node.Name, "call": called[node], "targets": targetsOf(node)})
				}
			}
			return true
		})
	}
}
