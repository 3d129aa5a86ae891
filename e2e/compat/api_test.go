package compat

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"path"
	"strings"
	"testing"
)

const (
	apiRecord = "go-api.tsv"
	module    = "github.com/imgprep/imgprep"
)

var publicPackages = []string{module + "/cache", module + "/manifests", module + "/resolver"}

func TestGoAPIStays(t *testing.T) {
	current := readAPI(t, today(t))

	eachRelease(t, func(t *testing.T, r *release) {
		for _, loss := range readFacts(t, r.record(apiRecord)).lostIn(current) {
			t.Error(loss)
		}
	})
}

func TestRecordsOfTheGoAPI(t *testing.T) {
	eachRelease(t, func(t *testing.T, r *release) {
		checkRecord(t, r.record(apiRecord), readAPI(t, r.build(t)).marshal())
	})
}

// readAPI lists the exported names of the public packages, from the compiler's export data.
func readAPI(t *testing.T, b build) facts {
	openExportData := func(importPath string) (io.ReadCloser, error) {
		file, err := runTool(b.source, "go", "list", "-export", "-f", "{{.Export}}", importPath)
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", openExportData)

	api := facts{}
	for _, importPath := range publicPackages {
		pkg, err := packages.Import(importPath)
		check(t, err)

		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				addObject(api, path.Base(importPath)+"."+name, pkg.Scope().Lookup(name))
			}
		}
	}
	return api
}

func addObject(api facts, name string, object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		api[name] = []string{"const " + typeString(object.Type()), "= " + object.Val().ExactString()}
	case *types.Var:
		api[name] = []string{"var " + typeString(object.Type())}
	case *types.Func:
		api[name] = []string{typeString(object.Type())}
	case *types.TypeName:
		addType(api, name, object.Type())
		addMethods(api, name, object.Type())
	}
}

func addType(api facts, name string, declared types.Type) {
	structure, isStruct := declared.Underlying().(*types.Struct)
	if !isStruct {
		api[name] = []string{"type " + typeString(declared.Underlying())}
		return
	}

	api[name] = []string{"type struct"}
	hasPrivateFields := false
	for field := range structure.Fields() {
		if field.Exported() {
			api[name+"."+field.Name()] = []string{"field " + typeString(field.Type())}
		} else {
			hasPrivateFields = true
		}
	}

	// Callers compare plain data with ==, and use it as keys. A handle, such as a Cache, is used by pointer.
	if types.Comparable(declared) && !hasPrivateFields {
		api[name] = append(api[name], "comparable")
	}
}

func addMethods(api facts, name string, declared types.Type) {
	for method := range types.NewMethodSet(types.NewPointer(declared)).Methods() {
		if method.Obj().Exported() {
			api[name+"."+method.Obj().Name()] = []string{typeString(method.Type())}
		}
	}

	for method := range types.NewMethodSet(declared).Methods() {
		if method.Obj().Exported() {
			key := name + "." + method.Obj().Name()
			api[key] = append(api[key], "on a value")
		}
	}
}

// typeString leaves out the names of parameters, which no caller can depend on.
func typeString(typ types.Type) string {
	signature, isFunction := typ.(*types.Signature)
	if !isFunction {
		return strings.ReplaceAll(types.TypeString(typ, nil), module+"/", "")
	}

	parameters := typeList(signature.Params())
	if signature.Variadic() {
		parameters += "..."
	}
	return fmt.Sprintf("func(%s) (%s)", parameters, typeList(signature.Results()))
}

func typeList(tuple *types.Tuple) string {
	var list []string
	for v := range tuple.Variables() {
		list = append(list, typeString(v.Type()))
	}
	return strings.Join(list, ", ")
}
