package e2e_test

import (
	"archive/tar"
	"fmt"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

const (
	variedImage = "quay.io/lab/varied:1"

	// zeroFile keeps the size and the time of $file.
	zeroFile = `cp -p $file time; dd if=/dev/zero of=$file count=1 conv=notrunc; touch -r time $file`

	// describeFiles prints all that a container can tell of the files in its working directory.
	describeFiles = `find . -mindepth 1 -printf '%p %M %U %G %l\n' | sort; find . -type f | sort | xargs sha256sum
		getcap -r .`
)

// findVaried sets $file to the program of variedImage, and $top to the directory of its layer.
func findVaried(store string) string {
	return fmt.Sprintf(`file=$(find %s -path '*/usr/bin/varied'); top=${file%%/usr/*}`, store)
}

// variedWorld has a worker's bundle with variedImage.
func variedWorld(t *testing.T) (*lab.Shell, *lab.Registry) {
	sh, registry := world(t, small)

	// CRI-O refuses a layer that has one path twice, and containerd takes it.
	registry.Put(variedImage, lab.VariedImage(t, tar.Header{Name: "var/replaced", Size: 5, Mode: 0o644}))
	sh.Do(0, "%s,%s --k8s v1.34.3", packWorker, variedImage)
	return sh, registry
}

// filesOfVaried is what a mount of the image shows.
func filesOfVaried(sh *lab.Shell, c *lab.Containerd) string {
	sh.T.Helper()

	shown := sh.Path("files-" + strings.ReplaceAll(c.Dir, "/", "-"))
	lab.Check(sh.T, tryMount(sh, c.Snapshotter, variedImage, "("+describeFiles+") >"+shown))
	collectGarbage(sh)
	return lab.Read(sh.T, shown)
}

// Each damage is done to what the repair of the one before has left.
func TestChangedFilesAreFoundAndMended(t *testing.T) {
	t.Parallel()
	damages := []struct{ script, says string }{
		{script: zeroFile, says: "/usr/bin/varied has other content"},
		{script: `mv $file $file.old`, says: "/usr/bin/varied is lost"},
		{script: `echo >>$file`, says: "/usr/bin/varied has another size"},
		{script: `chmod -x $file`, says: "/usr/bin/varied has another mode"},
		{script: `chown -R 1 $top`, says: "has another owner"},
		{script: `setcap -r $file`, says: "/usr/bin/varied has lost its capabilities"},
		{script: `ln -sf /absent $file`, says: "has lost files"},
		{script: `rm $top/usr/bin/su $top/opt/emptied/new; ` + zeroFile, says: "has lost files"},
		{script: `mkdir -p $top/etc/kept/stray || { rm $top/etc/kept; mkdir $top/etc/kept; }`, says: variedImage},
		{script: `mv $top/opt $top/usr/; touch $top/opt`, says: "/opt is another kind of file"},
	}

	sh, _ := variedWorld(t)
	for _, snapshotter := range []string{"overlayfs", "native"} {
		anyContainerd(t, lab.Containerd2, func(t *testing.T, binary string) {
			sh := sh.In(t)
			c := start(sh, lab.ContainerdOptions{Binary: binary, Snapshotter: snapshotter})
			sh.Do(0, "imgprep load")
			whole := filesOfVaried(sh, c)

			for _, damage := range damages {
				withStorePaths(sh, c).Do(0, "%s; %s", findVaried("$store"), damage.script)
				sh.Do(1, checkBundle).Says("error[image-missing]: "+variedImage, damage.says)

				sh.Do(0, "imgprep load").Says("updated    "+variedImage, "ready:")
				if got := filesOfVaried(sh, c); got != whole {
					t.Fatalf("after %s and a load, the files are\n%s\nwant\n%s", damage.script, got, whole)
				}
			}
		})
	}
}

// What imgprep has not unpacked is read once. From then on, the stamp serves, even without the blobs.
func TestFilesThatCtrUnpacked(t *testing.T) {
	t.Parallel()
	const stamps = "for key in $(ctr snapshots ls | grep -o '^sha256:\\w*'); do ctr snapshots info $key; done"

	sh, _ := variedWorld(t)
	for _, snapshotter := range []string{"overlayfs", "native"} {
		anyContainerd(t, lab.Containerd1, func(t *testing.T, binary string) {
			sh := sh.In(t).Set("CONTAINERD_SNAPSHOTTER", snapshotter)
			c := start(sh, lab.ContainerdOptions{Binary: binary, Snapshotter: snapshotter})
			withStorePaths(sh, c).Do(0, "ctr images import bundle.tar")
			awaitImport(sh, c, "bundle.tar")

			sh.Do(0, "%s; cp --preserve=xattr $file whole; %s", findVaried("$store"), zeroFile)
			sh.Do(1, checkBundle).Says(variedImage + " has a damaged layer")

			sh.Do(0, "%s; cp --preserve=xattr whole $file", findVaried("$store"))
			sh.Do(0, checkBundle).Says("ok:")
			sh.Do(0, stamps).Says("imgprep/stamp")

			sh.Do(0, `grep -rLE '"(schemaVersion|rootfs)"' $blobs | xargs rm`)
			sh.Do(0, checkBundle).Says("ok:")

			sh.Do(0, "%s; %s", findVaried("$store"), zeroFile)
			sh.Do(0, checkBundle).Says("not proved", "no blob to compare it with")
			sh.Do(0, "imgprep load").Says("ready:")
			sh.Do(0, "%s; cmp whole $file", findVaried("$store"))
		})
	}
}

// A copy of the store that drops extended attributes has all the files, and shows those that a layer deleted.
func TestALostOpaqueMarkIsFoundAndMended(t *testing.T) {
	t.Parallel()
	sh, _ := variedWorld(t)
	c := start(sh, lab.ContainerdOptions{Binary: lab.Containerd2, Snapshotter: "overlayfs"})
	sh.Do(0, "imgprep load")

	withStorePaths(sh, c).Do(0, "%s; cd $top/opt; cp -pr emptied copy; rm -r emptied; mv copy emptied",
		findVaried("$store"))
	sh.Do(1, checkBundle).Says("/opt/emptied no longer hides")
	sh.Do(0, "imgprep load").Says("updated    "+variedImage, "ready:")
}

func TestACopiedStoreIsSound(t *testing.T) {
	t.Parallel()
	sh, _ := variedWorld(t)
	c := start(sh, lab.ContainerdOptions{Binary: lab.Containerd2, Snapshotter: "overlayfs"})
	sh.Do(0, "imgprep load")

	c.Kill()
	sh.Do(0, "mv %s %[1]s.old; cp -a %[1]s.old %[1]s", c.Root)
	c.Restart()

	sh.Do(0, checkBundle).Says("ok:")
	sh.Do(0, "imgprep load").Omits("updated")
}
