//go:build !unix

package load

func diskSpace(string) (free, total int64, known bool) { return 0, 0, false }
