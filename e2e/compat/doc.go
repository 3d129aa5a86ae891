// Package compat holds today's imgprep to its releases. It has only tests.
//
// What a release does is recorded in testdata/COMMIT, and what it writes is kept in the top-level
// testdata/format1/COMMIT. Today's build is compared with those files, which needs no git history,
// root or daemon. Where the history is there, the release is also built, to prove that the files are
// its own, and to read what today's build writes.
//
// After adding a release or a scenario, record again:
//
//	go test ./e2e/compat -run TestRecords -update
//
// Only a release's own binary writes the records, so -update cannot hide a change in today's build.
package compat
