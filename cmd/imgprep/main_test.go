package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/urfave/cli/v2"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"imgprep": main}) }

// The scripts need no daemon. $DATA is the top-level testdata, and `exits N COMMAND` requires an exit code.
func TestScripts(t *testing.T) {
	data, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			own, _, _ := strings.Cut(env.Getenv("PATH"), string(os.PathListSeparator)) // so that no kubeadm is found
			env.Vars = append(env.Vars, "PATH="+own, "DATA="+data, "IMGPREP_CACHE_DIR="+env.WorkDir+"/cache",
				"IMGPREP_SOCKET="+env.WorkDir+"/none.sock", "IMGPREP_MIRROR=registry.k8s.io=http://127.0.0.1:1")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "copytree": copyTree},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit %s, and got %v", args[0], err)
	}
	if args[0] == "2" && !strings.Contains(ts.ReadFile("stderr"), "imgprep: hint: ") {
		ts.Fatalf("the error has no hint")
	}
}

func copyTree(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(args[0])))
}

func TestReferenceIsCurrent(t *testing.T) {
	written, err := os.ReadFile("../../docs/commands.md")
	if err != nil || !strings.HasSuffix(string(written), reference(newApp())) {
		t.Errorf("docs/commands.md is stale; run `make docs` (%v)", err)
	}
}

func TestEveryFlagHasAVariable(t *testing.T) {
	for _, command := range newApp().Commands {
		for _, flag := range command.Flags {
			if documented, ok := flag.(cli.DocGenerationFlag); !ok || len(documented.GetEnvVars()) != 1 {
				t.Errorf("%s --%s", command.Name, flag.Names()[0])
			}
		}
	}
}
