// This program is built for the tests, with and without the tag "newer".
package main

type shape interface{ area() int }

type square struct{ side int }

func (s square) area() int { return s.side * s.side }

type tiles map[int]bool

func (t tiles) area() int { return len(t) }

var shapes = map[string]shape{"square": square{2}, "tiles": tiles{}}

func main() {
	for name, s := range shapes {
		println(name, s.area())
	}
}
