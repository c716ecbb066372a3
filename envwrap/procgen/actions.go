package procgen

// actionNames are in the order of the actions' numbers. What the six keys do depends on the game.
var actionNames = []string{
	"left and down", "left", "left and up", "down", "nothing", "up", "right and down", "right", "right and up",
	"key D", "key A", "key W", "key S", "key Q", "key E",
}

// ActionName says what an action presses. It is the same in every game.
func ActionName(action int) string { return actionNames[action] }
