package procgen

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/dqn/dqn/internal/host"
)

// loaded is what this process has loaded.
var loaded = loader{libraries: map[scenery]*library{}}

// loader loads the library, which can load images only once. Most processes play one game, so the first copy has only that
// game's scenery. A second copy, if one is needed, has all the others.
type loader struct {
	mutex     sync.Mutex
	libraries map[scenery]*library
}

func (l *loader) libraryFor(needed scenery) (*library, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if found := l.libraries[needed]; found != nil {
		return found, nil
	}
	wanted, again := []scenery{needed}, len(l.libraries) > 0
	if again {
		wanted = nil
		for _, s := range []scenery{water, space, topDown, platforms} {
			if l.libraries[s] == nil {
				wanted = append(wanted, s)
			}
		}
	}
	found, err := loadLibrary(wanted, again)
	if err != nil {
		return nil, err
	}
	for _, s := range wanted {
		l.libraries[s] = found
	}
	return found, nil
}

// loadLibrary loads the library and its images. The system loads one file only once, so it takes a copy to load it again.
func loadLibrary(wanted []scenery, again bool) (*library, error) {
	runtime, err := host.Dir()
	if err != nil {
		return nil, err
	}
	data := filepath.Join(runtime, "procgen", "data")
	assets, path := filepath.Join(data, "assets"), filepath.Join(data, "prebuilt", "libenv.so")
	if err := checkImages(assets, runtime); err != nil {
		return nil, err
	}
	if again {
		if path, err = copyToMemory(path); err != nil {
			return nil, fmt.Errorf("cannot load Procgen for a second game: %w", err)
		}
	}
	opened, err := openLibrary(path)
	if err != nil {
		return nil, err
	}
	if links, err := linkImages(assets, wanted); err == nil { // without a temporary folder, all the images are loaded
		defer os.RemoveAll(links)
		assets = links
	}
	anyGame := Config{Game: "bigfish", Mode: "easy"}
	opened.newInstance(append(anyGame.options(0), textOption("resource_root", assets+"/"))).close()
	return opened, nil
}
