package filediff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func apply(ctx context.Context, patch, old []byte, size int) ([]byte, error) {
	var out bytes.Buffer
	err := Apply(ctx, &out, patch, section(old), int64(size))
	return out.Bytes(), err
}

// roundTrip returns a patch that it has seen to give newer.
func roundTrip(t testing.TB, old, newer []byte) []byte {
	t.Helper()
	patch, err := Make(t.Context(), old, newer)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := apply(t.Context(), patch, old, len(newer)); err != nil || !bytes.Equal(got, newer) {
		t.Fatalf("a patch of kind %d does not give the new file: %v", patch[0], err)
	}
	if len(patch) > len(newer)+1 {
		t.Fatalf("a patch of %d bytes for a file of %d", len(patch), len(newer))
	}
	return patch
}

func random(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func numbered(from, to int) (text []byte) {
	for i := from; i < to; i++ {
		text = fmt.Appendf(text, "line %d has %d\n", i, i*i)
	}
	return text
}

type example struct {
	name       string
	old, newer []byte
	kind       byte
	maxSize    int
}

// smallExamples has each kind of patch.
func smallExamples() []example {
	return []example{
		{"empty", numbered(0, 9), nil, kindStored, 1},
		{"random", nil, random(1, 100), kindStored, 101},
		{"same", numbered(0, 9), numbered(0, 9), kindSame, 1},
		{"new text", nil, numbered(0, 100), kindCompressed, 700},
		{"changed text", numbered(0, 100), numbered(2, 101), kindGeneric, 100},
		{"amd64", synthesize(elfAMD64, 20, 0), synthesize(elfAMD64, 20, 32), kindGo, 400},
		{"arm64", synthesize(elfARM64, 20, 0), synthesize(elfARM64, 20, 32), kindGo, 400},
	}
}

func TestMakeChoosesTheKind(t *testing.T) {
	noise, program := random(1, 1<<20), synthesize(elfAMD64, 2000, 0)
	marker := []byte{0x9a, 0xd6, 0x62, 0xc1}

	for _, e := range append(smallExamples(), []example{
		{"unrelated noise", random(2, 1<<20), noise, kindStored, 1<<20 + 1},
		{"moved noise", noise, slices.Concat(noise[1<<19:], noise[:1<<19]), kindGeneric, 100},
		{"noise after new noise", noise, slices.Concat(random(2, 100_000), noise), kindGeneric, 100_100},
		{"many calls that move", program, synthesize(elfAMD64, 2000, 64), kindGo, 500},
		{"many arm64 calls", synthesize(elfARM64, 2000, 0), synthesize(elfARM64, 2000, 64), kindGo, 500},
		{"a program from nothing", nil, program, kindGo, 12_000},
		{"a program from text", numbered(0, 100), program, kindGo, 12_000},
		{"a program with noise", program, slices.Concat(program, noise[:50_000]), kindGo, 50_600},
		{"a program with a marker's bytes", program, slices.Concat(program, marker, marker), kindGo, 500},
		{"half a program", program, program[:len(program)/2], kindGeneric, 100},
	}...) {
		t.Run(e.name, func(t *testing.T) {
			patch := roundTrip(t, e.old, e.newer)
			if patch[0] != e.kind || len(patch) > e.maxSize {
				t.Errorf("kind %d in %d bytes, want kind %d in at most %d", patch[0], len(patch), e.kind, e.maxSize)
			}
			if again := roundTrip(t, e.old, e.newer); !bytes.Equal(again, patch) {
				t.Error("a second patch differs")
			}
		})
	}
}

func build(t *testing.T, arch string, flags ...string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "program")
	args := slices.Concat([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", path}, flags)
	command := exec.CommandContext(t.Context(), "go", append(args, "./testdata/program")...)
	command.Env = append(os.Environ(), "GOOS=linux", "GOARCH="+arch, "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	program, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// A new release of Go that fails here needs goprog.Locate to follow it.
func TestProgramsOfThisToolchainAreUnderstood(t *testing.T) {
	patch := roundTrip(t, build(t, runtime.GOARCH), build(t, runtime.GOARCH, "-tags=newer"))
	if patch[0] != kindGo || len(patch) > 3000 {
		t.Errorf("a patch of kind %d in %d bytes", patch[0], len(patch))
	}
}

func TestApplyRefusesWhatDoesNotFit(t *testing.T) {
	for _, e := range smallExamples() {
		patch, size := roundTrip(t, e.old, e.newer), len(e.newer)
		for name, wrong := range map[string]struct {
			patch []byte
			size  int
		}{
			"a smaller size":  {patch, size - 1},
			"a larger size":   {patch, size + 1},
			"too large":       {patch, MaxSize + 1},
			"a cut patch":     {patch[:len(patch)-1], size},
			"a longer patch":  {append(slices.Clone(patch), 1), size},
			"an unknown kind": {append([]byte{kindGo + 1}, patch[1:]...), size},
		} {
			got, err := apply(t.Context(), wrong.patch, e.old, wrong.size)
			if err == nil || len(got) > max(wrong.size, 0) {
				t.Errorf("%s, %s: wrote %d bytes, with error %v", e.name, name, len(got), err)
			}
		}
	}
}

func TestInterruption(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, e := range smallExamples() {
		if _, err := Make(ctx, e.old, e.newer); !errors.Is(err, context.Canceled) {
			t.Errorf("making %s: %v", e.name, err)
		}
		if _, err := apply(ctx, roundTrip(t, e.old, e.newer), e.old, len(e.newer)); !errors.Is(err, context.Canceled) {
			t.Errorf("applying %s: %v", e.name, err)
		}
	}
}

func FuzzApply(f *testing.F) {
	for _, e := range smallExamples() {
		f.Add(roundTrip(f, e.old, e.newer), e.old, uint16(len(e.newer)))
	}
	f.Fuzz(func(t *testing.T, patch, old []byte, size uint16) {
		got, err := apply(t.Context(), patch, old, int(size))
		if len(got) > int(size) || err == nil && len(got) != int(size) {
			t.Errorf("wrote %d bytes of %d, with error %v", len(got), size, err)
		}
	})
}

func FuzzRoundTrip(f *testing.F) {
	for _, e := range smallExamples() {
		f.Add(e.old, e.newer)
	}
	f.Fuzz(func(t *testing.T, old, newer []byte) { roundTrip(t, old, newer) })
}

func TestAnUnrelatedOldFileDoesNoHarm(t *testing.T) {
	words := func(seed byte) (text []byte) {
		for _, word := range random(seed, 30_000) {
			text = fmt.Appendln(text, "symbol", word%40)
		}
		return text
	}

	if with, without := roundTrip(t, words(1), words(2)), roundTrip(t, nil, words(2)); len(with) > len(without) {
		t.Errorf("the patch has %d bytes, and with no old file %d", len(with), len(without))
	}
}
