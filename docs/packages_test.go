package docs

import (
	"bytes"
	"encoding/json"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/lockstep-bsp/lockstep/"

// supported is a promise to users: a package joins it on purpose, and does not leave.
var supported = []string{
	"bsp", "bsp/bsptest", "bsp/client",
	"bsp/graph", "bsp/graph/algo", "bsp/graph/graphio", "bsp/graph/graphio/parquet", "bsp/graph/inprocess", "bsp/graph/vertex",
	"bsp/storage", "bsp/storage/storagetest", "bsp/streaming", "bsp/wire",
}

func TestTheManualListsTheSupportedPackages(t *testing.T) {
	_, section, _ := strings.Cut(readRepository(t)[".md"]["docs/writing-programs.md"], "\n## Supported packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var listed []string
	for _, cell := range regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(section, -1) {
		listed = append(listed, strings.Split(cell[1], "`, `")...)
	}
	if slices.Sort(listed); !slices.Equal(listed, supported) {
		t.Errorf("the manual lists %q, want %q", listed, supported)
	}
}

func TestEveryOtherPackageSaysThatItIsNotForUsers(t *testing.T) {
	sources := readRepository(t)[".go"]
	header := regexp.MustCompile(`(?m)^((?://.*\n)*)package (\w+)`)
	warns := map[string]bool{}
	for name, text := range sources {
		m := header.FindStringSubmatch(text)
		hidden := strings.Contains(name, "/internal/") || strings.Contains(name, "/testdata/") || strings.HasSuffix(name, "_test.go")
		if !hidden && m[2] != "main" {
			warns[path.Dir(name)] = warns[path.Dir(name)] || strings.Contains(m[1], "not for users")
		}
	}
	for folder, warned := range warns {
		if warned == slices.Contains(supported, folder) {
			t.Errorf("%s must either be supported or say in its doc that it is not for users", folder)
		}
	}
}

func TestSupportedPackagesShowOnlySupportedTypes(t *testing.T) {
	packages := importSupported(t)
	// An internal type that a supported package exports by an alias, such as graph.Key, is that package's own.
	adopted := map[types.Object]bool{}
	for _, p := range packages {
		for _, name := range p.Scope().Names() {
			if alias, ok := p.Scope().Lookup(name).(*types.TypeName); ok && alias.Exported() {
				if named, ok := types.Unalias(alias.Type()).(*types.Named); ok {
					adopted[named.Obj()] = strings.Contains(named.Obj().Pkg().Path(), "/internal/")
				}
			}
		}
	}
	for _, p := range packages {
		for _, name := range p.Scope().Names() {
			if !token.IsExported(name) {
				continue
			}
			reach(p.Scope().Lookup(name).Type(), map[types.Type]bool{}, func(found *types.TypeName) {
				if from := strings.TrimPrefix(found.Pkg().Path(), module); !adopted[found] && !slices.Contains(supported, from) {
					t.Errorf("%s.%s shows %s.%s", p.Name(), name, from, found.Name())
				}
			})
		}
	}
}

// reach visits the types in a signature, and in the exported fields and methods of those that this module exports.
func reach(t types.Type, seen map[types.Type]bool, visit func(*types.TypeName)) {
	if seen[t] {
		return
	}
	seen[t] = true
	var next []types.Type
	switch t := t.(type) {
	case *types.Alias:
		next = append(next, t.Rhs())
	case *types.Named:
		next = slices.Collect(t.TypeArgs().Types())
		if name := t.Obj(); name.Pkg() != nil && name.Exported() && strings.HasPrefix(name.Pkg().Path(), module) {
			visit(name)
			next = append(next, t.Origin().Underlying())
			for method := range types.NewMethodSet(types.NewPointer(t.Origin())).Methods() {
				if method.Obj().Exported() {
					next = append(next, method.Obj().(*types.Func).Origin().Type())
				}
			}
		}
	case *types.TypeParam:
		next = append(next, t.Constraint())
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			next = append(next, v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() {
				next = append(next, field.Type())
			}
		}
	case *types.Interface:
		for method := range t.Methods() {
			next = append(next, method.Type())
		}
	case *types.Map:
		next = append(next, t.Key(), t.Elem())
	case interface{ Elem() types.Type }:
		next = append(next, t.Elem())
	}
	for _, t := range next {
		reach(t, seen, visit)
	}
}

// importSupported has the compiler describe the supported packages.
func importSupported(t *testing.T) (packages []*types.Package) {
	t.Helper()
	readRepository(t) // The test cache watches only the files that this process reads.
	list := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-json=ImportPath,Export")
	for _, folder := range supported {
		list.Args = append(list.Args, module+folder)
	}
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for in := json.NewDecoder(bytes.NewReader(out)); in.More(); {
		var p struct{ ImportPath, Export string }
		if err := in.Decode(&p); err != nil {
			t.Fatal(err)
		}
		files[p.ImportPath] = p.Export
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
	for _, folder := range supported {
		p, err := compiled.Import(module + folder)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	return packages
}
