// Type-checks the module at the first argument. Other modules are not downloaded, so what depends on them is unknown.
package main

import (
	"errors"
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
	fset     = token.NewFileSet()
	standard = importer.ForCompiler(fset, "source", nil)
)

func init() { build.Default.CgoEnabled = false }

// A module as it is at one moment.
type module struct {
	name     string
	info     *types.Info
	packages map[string]*types.Package
	files    map[string]*ast.File
	errors   [][2]string
}

func load(info *types.Info) *module {
	manifest, err := os.ReadFile(filepath.Join(root, "go.mod"))
	if err != nil {
		panic(err)
	}
	name := regexp.MustCompile(`(?m)^module\s+(\S+)`).FindSubmatch(manifest)[1]
	return &module{string(name), info, map[string]*types.Package{}, map[string]*ast.File{}, [][2]string{}}
}

func relative(at token.Pos) string {
	path, _ := filepath.Rel(root, fset.Position(at).Filename)
	return filepath.ToSlash(path)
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
		m.packages[path], _ = config.Check(path, fset, files[0], m.info)
		config.Check(path+"_test", fset, files[1], m.info)
		for _, file := range append(files[0], files[1]...) {
			m.files[relative(file.Pos())] = file
		}
	}
	return m.packages[path], nil
}
