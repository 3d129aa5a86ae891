package serve

import (
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
)

// This file decides which of a directory's files are served. That follows from the files alone, and not from the order
// in which they came, so a restart changes nothing.

// state is what is served between two changes. A request keeps the state in which it began.
type state struct {
	bundles  *bundle.Set
	registry http.Handler
	// files are kept open until the last of the users, which are the directory and the requests, has gone.
	files []*file
	users atomic.Int64
}

func (s *state) release() {
	if s.users.Add(-1) == 0 {
		for _, f := range s.files {
			f.release()
		}
	}
}

// choose takes open files, the oldest first. Of two that conflict, the older is served.
func choose(files []*file, found copies) (served *bundle.Set, refused map[*file]error, err error) {
	refused = map[*file]error{}
	var sound []*file
	for _, f := range files {
		if refused[f] = f.damage(found); refused[f] == nil {
			sound = append(sound, f)
		}
	}

	for {
		var given []lock.Given
		var bundles []*bundle.Bundle
		for _, f := range sound {
			given, bundles = append(given, lock.Given{File: f.Path, Lock: f.bundle.Lock}), append(bundles, f.bundle)
		}

		_, err := lock.Merge(given)
		conflict, isConflict := errors.AsType[*lock.ConflictError](err)
		if !isConflict {
			served, err = bundle.NewSet(bundles...)
			return served, refused, err
		}

		place := func(path string) int { return slices.IndexFunc(sound, func(f *file) bool { return f.Path == path }) }
		newer := max(place(conflict.First), place(conflict.Second))
		refused[sound[newer]] = err
		sound = slices.Delete(sound, newer, newer+1)
	}
}
