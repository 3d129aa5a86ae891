package lab

import "testing"

// If the ports were released, some of 500 would almost surely repeat.
func TestFreeAddressesStayReserved(t *testing.T) {
	seen := map[string]bool{}
	for range 500 {
		address := FreeAddress(t)
		if seen[address] {
			t.Fatalf("%s was given out twice", address)
		}
		seen[address] = true
	}
}
