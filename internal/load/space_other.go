//go:build !unix

package load

func measureDisk(string) (measured disk, known bool) { return disk{}, false }
