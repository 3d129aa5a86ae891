package lock

import (
	"bytes"
	"os"
	"testing"
)

func fixture(t testing.TB, name string) []byte {
	data, err := os.ReadFile("../../testdata/format1/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func FuzzLock(f *testing.F) {
	f.Add(fixture(f, FileName))
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := Parse("f", data)
		if err != nil {
			return
		}
		written, err := l.Marshal()
		if err != nil {
			t.Fatal(err)
		}
		if again, err := Parse("f", written); err != nil || !Diff(l.Outline(), again.Outline()).Empty() {
			t.Errorf("what was read cannot be written and read again: %v", err)
		}
	})
}

func TestLockIsWrittenAsItWasRead(t *testing.T) {
	data := fixture(t, FileName)
	l, err := Parse("f", bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	if written, err := l.Marshal(); err != nil || !bytes.Equal(written, data) {
		t.Errorf("%v\n%s", err, written)
	}
}
