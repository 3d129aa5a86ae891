package bundletest

import "testing"

func TestADeltaIsValidAndLacksItsBase(t *testing.T) {
	base := Spec{Members: []MemberSpec{Member("example.com/a:1", "", "shared")}}
	delta := Spec{Members: []MemberSpec{Member("example.com/a:2", "", "shared", "new")}, Since: &base}

	b := Open(t, Write(t, delta))
	if err := b.Verify(t.Context(), nil); err != nil {
		t.Fatal(err)
	}

	layers := b.Images[0].Variants[0].Layers
	if b.Holds(layers[0].Digest) || !b.Holds(layers[1].Digest) {
		t.Error("the delta should hold just its upper layer")
	}
}
