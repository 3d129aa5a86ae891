//go:build newer

package main

type box struct{ width, height int }

func (b *box) area() int { return b.width * b.height }

func init() { shapes["box"] = &box{2, 3} }
