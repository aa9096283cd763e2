// Prints a module's definitions, then its errors for each line on standard input.
// Usage: go run checker.go module.go ROOT
package main

import (
	"bufio"
	"encoding/json"
	"go/ast"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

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
	var all []map[string]any
	for _, folder := range folders() {
		for _, file := range parseFolder(folder)[0] {
			all = append(all, definitions(file)...)
		}
	}
	out := json.NewEncoder(os.Stdout)
	out.Encode(all)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		m := load(nil)
		for _, folder := range folders() {
			m.Import(m.name + folder)
		}
		out.Encode(m.errors)
	}
}
