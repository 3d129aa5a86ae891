package lock

import "testing"

func FuzzFacts(f *testing.F) {
	f.Add([]byte("role: worker\nimages:\n- {name: a, platforms: [{arch: amd64}], onlyOn: [a, 'b,c']}\n- {name: a}\n"))
	f.Add([]byte("a: &x [*x]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		found, err := factsOf(text)
		if err == nil && len(found.differences(found)) > 0 {
			t.Errorf("%q differs from itself", text)
		}
	})
}
