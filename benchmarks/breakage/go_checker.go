// Prints a module's definitions, then its errors for each line on standard input. Other modules are left unknown.
// Usage: go run go_checker.go ROOT
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	root     = os.Args[1]
	fset     = token.NewFileSet()
	standard = importer.ForCompiler(fset, "source", nil)
)

// A module as it is at one moment.
type module struct {
	name     string
	packages map[string]*types.Package
	errors   [][2]string
}

func relative(at token.Pos) string {
	path, _ := filepath.Rel(root, fset.Position(at).Filename)
	return filepath.ToSlash(path)
}

func folders() (found []string) {
	filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			return nil
		}
		if name := entry.Name(); name[0] == '.' || name[0] == '_' {
			return filepath.SkipDir
		}
		found = append(found, filepath.ToSlash(strings.TrimPrefix(path, root)))
		return nil
	})
	return
}

// The folder's package with its own tests, and its external tests.
func parseFolder(folder string) (files [2][]*ast.File) {
	found, _ := build.ImportDir(root+folder, 0)
	for i, names := range [2][]string{append(found.GoFiles, found.TestGoFiles...), found.XTestGoFiles} {
		for _, name := range names {
			file, _ := parser.ParseFile(fset, filepath.Join(root+folder, name), nil, parser.SkipObjectResolution)
			files[i] = append(files[i], file)
		}
	}
	return
}

func (m *module) Import(path string) (*types.Package, error) {
	if !strings.HasPrefix(path+"/", m.name+"/") {
		if strings.Contains(strings.Split(path, "/")[0], ".") {
			return nil, errors.New("another module")
		}
		return standard.Import(path)
	}
	if m.packages[path] == nil {
		config := types.Config{Importer: m, Error: func(err error) {
			m.errors = append(m.errors, [2]string{relative(err.(types.Error).Pos), "error"})
		}}
		files := parseFolder(strings.TrimPrefix(path, m.name))
		m.packages[path], _ = config.Check(path, fset, files[0], nil)
		config.Check(path+"_test", fset, files[1], nil)
	}
	return m.packages[path], nil
}

func definitions(file *ast.File) (found []map[string]any) {
	offset := func(at token.Pos) int { return fset.Position(at).Offset }
	add := func(node ast.Node, names ...*ast.Ident) {
		if len(names) == 1 && names[0].Name != "_" {
			found = append(found, map[string]any{"path": relative(node.Pos()), "name": names[0].Name,
				"at": offset(names[0].Pos()), "start": offset(node.Pos()), "end": offset(node.End())})
		}
	}
	addAll := func(fields *ast.FieldList) {
		for _, field := range fields.List {
			add(field, field.Names...)
		}
	}
	for _, declaration := range file.Decls {
		group, isGroup := declaration.(*ast.GenDecl)
		if !isGroup {
			add(declaration, declaration.(*ast.FuncDecl).Name)
			continue
		}
		for _, spec := range group.Specs {
			var whole ast.Node = spec
			if !group.Lparen.IsValid() {
				whole = group
			}
			switch spec := spec.(type) {
			case *ast.ValueSpec:
				add(whole, spec.Names...)
			case *ast.TypeSpec:
				add(whole, spec.Name)
				switch inner := spec.Type.(type) {
				case *ast.StructType:
					addAll(inner.Fields)
				case *ast.InterfaceType:
					addAll(inner.Methods)
				}
			}
		}
	}
	return
}

func main() {
	build.Default.CgoEnabled = false
	manifest, _ := os.ReadFile(filepath.Join(root, "go.mod"))
	name := regexp.MustCompile(`(?m)^module (\S+)`).FindStringSubmatch(string(manifest))[1]
	var all []map[string]any
	for _, folder := range folders() {
		for _, file := range parseFolder(folder)[0] {
			all = append(all, definitions(file)...)
		}
	}
	out := json.NewEncoder(os.Stdout)
	out.Encode(all)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		m := module{name, map[string]*types.Package{}, [][2]string{}}
		for _, folder := range folders() {
			m.Import(name + folder)
		}
		out.Encode(m.errors)
	}
}
