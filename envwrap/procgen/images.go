package procgen

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The library decodes the images of all games before it plays any, and nine tenths of those pixels are backgrounds. So it
// is shown a folder in which a small image stands in for each background that the game never draws.

// imageCount is the number of images among the pinned release's assets.
const imageCount = 1288

// standIn is an image that takes no time to decode.
const standIn = "misc_assets/terrainTile6.png"

// scenery is a set of backgrounds from which some games choose.
type scenery int

const (
	water scenery = iota
	space
	topDown
	platforms
)

// backgrounds lists the folders of backgrounds, each with the sceneries that it is part of.
var backgrounds = map[string][]scenery{
	"water_backgrounds":      {water},
	"space_backgrounds":      {space, platforms},
	"topdown_backgrounds":    {topDown},
	"platform_backgrounds":   {platforms},
	"platform_backgrounds_2": {platforms},
	"kenney/Backgrounds":     {},
}

// checkImages finds missing images, over which the library would exit the process.
func checkImages(assets, runtime string) error {
	count := 0
	_ = fs.WalkDir(os.DirFS(assets), ".", func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Ext(path) == ".png" {
			count++
		}
		return nil // what cannot be read is not counted
	})
	if count < imageCount {
		return fmt.Errorf("%s has %d of Procgen's %d images; delete %s and run `make runtime`", assets, count, imageCount, runtime)
	}
	return nil
}

// linkImages makes a temporary folder of links to the assets, with stand-ins for the backgrounds that are not wanted.
func linkImages(assets string, wanted []scenery) (string, error) {
	var unwanted []string
	for folder, sceneries := range backgrounds {
		if !slices.ContainsFunc(sceneries, func(s scenery) bool { return slices.Contains(wanted, s) }) {
			unwanted = append(unwanted, folder+"/")
		}
	}
	links, err := os.MkdirTemp("", "dqn-procgen-")
	if err != nil {
		return "", err
	}
	err = fs.WalkDir(os.DirFS(assets), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		link := filepath.Join(links, path)
		if !entry.IsDir() {
			if slices.ContainsFunc(unwanted, func(folder string) bool { return strings.HasPrefix(path, folder) }) {
				path = standIn
			}
			return os.Symlink(filepath.Join(assets, path), link)
		}
		if slices.ContainsFunc(unwanted, func(folder string) bool { return strings.HasPrefix(folder, path+"/") }) {
			return os.Mkdir(link, 0o700)
		}
		if err := os.Symlink(filepath.Join(assets, path), link); err != nil {
			return err
		}
		return fs.SkipDir
	})
	if err != nil {
		return "", errors.Join(err, os.RemoveAll(links))
	}
	return links, nil
}
