package envwrap

// Remote is an [Env] that another process plays, perhaps along with others. [Vector.Step] tells all such games their
// actions before it waits for any. So the processes work side by side, and each is woken once in a vector step.
type Remote interface {
	Env
	// Announce promises that the next call, apart from Send, is the step that takes this action.
	Announce(Action)
	// Send passes on what this game, and any that share its process, have announced. It does not wait.
	Send()
}
