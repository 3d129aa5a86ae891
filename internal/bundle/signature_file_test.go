package bundle

import (
	"slices"
	"testing"
)

func FuzzSplitSignatures(f *testing.F) {
	const one = signatureStart + "\nAAAA\n-----END SSH SIGNATURE-----\n"
	for _, seed := range []string{"", one, one + one, one + "text", signatureStart + "\n" + one} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		signatures, _ := splitSignatures(text)
		again, isAll := splitSignatures(slices.Concat(signatures...))
		if !isAll || !slices.EqualFunc(signatures, again, slices.Equal) {
			t.Errorf("%q gives %q, and then %q", text, signatures, again)
		}
	})
}
